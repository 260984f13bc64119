"""Text without a header of its own: a title, or findings that simply follow the history or the technique."""

import re
from collections.abc import Iterator
from itertools import pairwise

from hilum.records import Section

_OBSERVATION = re.compile(
    r"(?i)\b(?:there (?:is|are|has been)(?! (?:a )?(?:clinical|concern|history))|"
    r"(?:is|are|appears?|remains?)\s+(?:\w+\s+){0,2}?(?:clear|normal|unremarkable|seen|noted|present|identified|"
    r"enlarged|stable|unchanged|intact|demonstrated|evident|within|in place|patent|dilated|observed|visible)|"
    r"no (?:\w+ ){0,2}?(?:evidence|acute|focal|pleural|effusion|pneumothorax|consolidation|fracture|abnormalit\w+)|"
    r"(?:shows?|demonstrates?|reveals?|terminates?|projects?)\b|normal (?:heart|cardi\w+|chest|study)|"
    r"(?:clear|normal) lungs|lungs? (?:\w+ )?clear|heart size|as compared to|in comparison (?:to|with))"
)
_SHOWS = re.compile(r"(?i)[^.\n]{0,80}(?<! to) (?:shows?|demonstrates?|reveals?)\b")
_TECHNICAL = re.compile(
    r"(?i)\b(?:obtained|performed|acquired|acquisition|contrast|sequences?|axial|coronal|sagittal|dose|dlp|protocol|"
    r"re(?:construct|format)\w+|administ\w+|inject\w+|slices?|weighted|ml|mgy|mbq|mci|glucose|consent|procedure)\b"
)
_ABOUT_THE_EXAM = re.compile(
    rf"{_TECHNICAL.pattern}|\d[/:.-]\d|___|\b(?:none|n/?a|prior|previous|compar\w+|available|dated?|views?|films?|"
    r"radiographs?|x-?rays?|xr|cxr|ct|mri?|pet|ultrasound|scan\w*|stud(?:y|ies)|exam\w*|imag\w+|ap|pa|lateral|frontal|"
    r"portable|supine|erect|upright|technique|report|patient|motion|artifacts?|limited|xxxx|correlat\w+)\b"
)
_HISTORY = re.compile(
    r"(?i)\b(?:\d+ ?-?(?:y(?:ea)?rs?[ -]old|y/?o|[mf] with)|history|hx|concern for|question|rule out|eval\w*|"
    r"follow.?up)\b"
)
_HOW_IT_WAS_DONE = re.compile(r"(?i)(?:the )?(?:exam\w*|study|scan) (?:was )?(?:performed|conducted|acquired)")
_MODALITY = re.compile(r"(?i)\b(?:ct|mri?|pet|xr|cxr|x-?ray|radiographs?|ultrasound|scan|views?|pa|ap|report)\b")
_STATEMENT = re.compile(
    r"(?i)\b(?:no|normal|is|are|showing|with(?! (?:and|contrast|iv\b|intravenous))|the$)\b|[.:] +\w"
)
_BREAK = re.compile(r"(?:(?<=[a-z\d)_][.?!])|(?<=[A-Z]{2}[.?!]))\s+|[\r\n]\s*")
_SUBHEADING = re.compile(r"[A-Z][\w ,/&()-]{2,60}:")
_NEXT_PAGE = re.compile(r"(?i)page (\d+) of (?!\1\b)\d+[^\n]*\n\s*")
_LATER_ITEM = re.compile(r"[2-9][.)] ")
_INTERRUPTIONS = ("signature", "recommendation", "communication")
_FRONT_MATTER = ("exam", "indication", "comparison", "technique", "administrative")


def assign_unheaded(text: str, sections: list[Section]) -> list[Section]:
    """Name the opening stretch, which comes with the name "", and free observations that another section swallowed."""
    names = [section.name for section in sections]
    findings_at = names.index("findings") if "findings" in names else -1
    impression_at = names.index("impression") if "impression" in names else len(names)
    is_unheaded = findings_at < 0 and impression_at == len(names)
    placed: list[Section] = []
    for index, (section, following) in enumerate(zip(sections, [*names[1:], ""], strict=False)):
        name, previous = section.name, placed[-1].name if placed else ""
        if name == "":
            placed += _opening(text, section, names[1:])
        elif name == "banner":
            title = Section("exam", section.start, section.end)
            placed += [title] if findings_at > index else _under_banner(text, title, is_unheaded)
        elif name in ("diagnosis", "comment"):
            # Ahead of the findings, these belong to the order.
            usual = "impression" if name == "diagnosis" else name
            ordered = index < findings_at and index < impression_at
            placed.append(Section("indication" if ordered else usual, section.start, section.end))
        elif name in _INTERRUPTIONS:
            resumed = previous if previous in ("impression", "addendum") else "findings"
            placed += _split(text, section, _resumption(text, section, previous), resumed)
        elif name in _FRONT_MATTER and (previous == "findings" or (findings_at < 0 and following not in _FRONT_MATTER)):
            last_chance = is_unheaded and previous != "findings"
            placed += _split(text, section, _findings_start(text, section, last_chance))
        else:
            placed.append(section)
    return placed


def _opening(text: str, section: Section, later: list[str]) -> list[Section]:
    """A title, findings, or a title and then findings."""
    start, end = section.start, section.end
    if "findings" in later or not set(later).isdisjoint(_FRONT_MATTER):
        is_label = text[end - 1] != "." or _ABOUT_THE_EXAM.search(text, start, end)
        opening = text[start:end]
        is_history = "findings" in later and _HISTORY.search(opening) and not _MODALITY.search(opening)
        if (is_label or is_history) and not _OBSERVATION.search(text, start, end):
            return [Section("indication" if is_history else "exam", start, end)]
    line_end = text.find("\n", start, min(start + 100, end))
    if line_end > 0 and _is_title(text[start:line_end].rstrip()):
        return _split(text, Section("exam", start, end), end - len(text[line_end:end].lstrip()))
    return [Section("findings", start, end)]


def _under_banner(text: str, title: Section, last_chance: bool) -> list[Section]:
    """What follows "FINAL REPORT": a title and front matter, or at once the findings."""
    line = text[title.start : title.end].partition("\n")[0].strip()
    is_title = line.isupper() or _ABOUT_THE_EXAM.search(line) or _HISTORY.search(line) or not line.endswith(".")
    has_title = is_title and not _OBSERVATION.search(line)
    return _split(text, title, _findings_start(text, title, last_chance) if has_title else title.start)


def _is_title(line: str) -> bool:
    is_brief = line.isupper() or len(line.split()) <= 7
    return is_brief and bool(_MODALITY.search(line)) and not (_STATEMENT.search(line) or _OBSERVATION.search(line))


def _stretches(text: str, section: Section) -> Iterator[tuple[int, int, int]]:
    """Each line or sentence after the section's first: its start, its end, and the line breaks before it."""
    gaps = [*(gap.span() for gap in _BREAK.finditer(text, section.start, section.end)), (section.end, section.end)]
    for (gap_start, start), (end, _) in pairwise(gaps):
        yield start, end, text.count("\n", gap_start, start) or text.count("\r", gap_start, start)


def _resumption(text: str, section: Section, previous: str) -> int:
    """Where the report goes on after a footer, a name or a line of advice, or the section's end."""
    if page := _NEXT_PAGE.search(text, section.start, section.end):
        return page.end()
    is_advice = section.name != "signature"
    for start, end, breaks in _stretches(text, section):
        if not breaks or text[start].islower():
            continue
        next_organ = is_advice and previous == "findings" and _SUBHEADING.match(text, start, end)
        next_item = is_advice and text[section.start].isalpha() and _LATER_ITEM.match(text, start)
        if next_organ or next_item or _OBSERVATION.search(text, start, end):
            return start
    return section.end


def _findings_start(text: str, section: Section, last_chance: bool) -> int:
    """Where findings begin inside a section of front matter, or its end.

    With `last_chance`, the report has no other observations, so a new line is more likely to hold them.
    """
    if last_chance and section.name in ("exam", "technique") and _SHOWS.match(text, section.start, section.end):
        return section.start
    stretches = [(a, b, breaks) for a, b, breaks in _stretches(text, section) if breaks > 1 or not text[a].islower()]
    observations = [start for start, end, _ in stretches if _OBSERVATION.search(text, start, end)]
    for start, end, breaks in stretches:
        observes = start in observations[:1]
        if section.name == "indication":
            closed = text[max(start - 8, 0) : start].rstrip().endswith((".", "?"))
            opens = (
                breaks > 1
                or (observes and (breaks or last_chance or len(observations) > 1))
                or (breaks and ((last_chance and closed) or _SUBHEADING.match(text, start, end)))
                or (observations and _HOW_IT_WAS_DONE.match(text, start, end))
            )
        elif breaks > 1:
            opens = section.name != "technique" or start in observations[:3] or not _TECHNICAL.search(text, start, end)
        elif _ABOUT_THE_EXAM.search(text, start, end):
            opens = start in observations[:3] and (breaks or last_chance)
        else:
            opens = observes or section.name == "comparison" or (breaks and last_chance)
        if opens:
            return start
    return section.end


def _split(text: str, section: Section, at: int, name: str = "findings") -> list[Section]:
    if at in (section.start, section.end):
        return [section if at == section.end else Section(name, at, section.end)]
    end = section.start + len(text[section.start : at].rstrip())
    return [Section(section.name, section.start, end), Section(name, at, section.end)]
