"""Which OBX segments of an order still stand, by their status in OBX-11.

The standard lets a correction replace everything with the same OBX-3 and OBX-4. But many senders give all the lines
of a report the same pair and mark only the changed line, so a line goes only when it is plainly the one meant.
"""

from collections.abc import Sequence

from msgspec import Struct

DELETED = ("D", "W")
_PRECEDENCE = {"P": 0, "R": 0, "S": 0, "C": 2}  # any other status, such as F, is 1


class Line(Struct, frozen=True, gc=False):
    """The text of one OBX or NTE, with OBX-1, OBX-3, OBX-4 and OBX-11."""

    number: str
    code: str
    sub_id: str
    status: str
    text: str


Placed = list[tuple[int, Line]]


def current(lines: Sequence[Line]) -> list[Line]:
    """The lines that are neither deleted nor replaced. A correction takes the place of what it corrects."""
    if len({line.status for line in lines}) == 1:
        return [] if lines[0].status in DELETED else list(lines)
    observations: dict[tuple[str, str], Placed] = {}
    for place, line in enumerate(lines):
        observations.setdefault((line.code, line.sub_id), []).append((place, line))
    standing = [placed for versions in observations.values() for placed in _corrected(_undeleted(versions))]
    return [line for _, line in sorted(standing, key=lambda placed: placed[0])]


def _undeleted(lines: Placed) -> Placed:
    """A deletion takes with it an earlier line of its number or its text; a blank one at the end takes them all."""
    if lines[-1][1].status in DELETED and not lines[-1][1].text:
        return []
    kept: Placed = []
    numbers, texts = set(), set()
    for place, line in reversed(lines):
        if line.status in DELETED:
            numbers.add(line.number)
            texts.add(line.text)
        elif not (line.number and line.number in numbers) and line.text not in texts:
            kept.append((place, line))
    return kept[::-1]


def _corrected(lines: Placed) -> Placed:
    """Newer lines replace those of their own numbers; or all older ones, if they are as many or have a sub-id."""
    best = max((_PRECEDENCE.get(line.status, 1) for _, line in lines), default=1)
    newer = [(place, line) for place, line in lines if _PRECEDENCE.get(line.status, 1) == best]
    older = [(place, line) for place, line in lines if _PRECEDENCE.get(line.status, 1) < best]
    if not older:
        return lines
    numbers = {line.number for _, line in newer}
    replaced = {line.number: place for place, line in older if line.number and line.number in numbers}
    if older[-1][0] < newer[0][0] and (len(newer) >= len(older) or (newer[0][1].sub_id and not replaced)):
        return [(older[0][0], line) for _, line in newer]
    kept = [(place, line) for place, line in older if line.number not in replaced]
    return kept + [(replaced.get(line.number, place), line) for place, line in newer]
