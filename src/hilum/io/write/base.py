"""What every output format offers.

Writing has two steps. `encode` turns a batch of records into bytes wherever the batch was analysed, and the bytes
are appended to a spool file. `finish` turns the whole spool into the output files. So any format can be resumed by
cutting its spool back to the last saved batch.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, structs

from hilum.records import CHEXPERT_CLASSES, Analysis, Anatomy, Category, Evidence, Finding

TASKS = ("labels", "findings", "nodes", "impression", "xray")


class Layout(Struct, frozen=True):
    """What an output holds."""

    tasks: tuple[str, ...]
    own_classes: tuple[str, ...] = ()
    """The user's classes, beyond CheXpert's."""
    text: bool = True


class Format:
    """A format whose spool is the output itself. Others override `finish`."""

    streams = True
    """Whether the spool is the output, so that it can go to a pipe."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout

    def encode(self, records: Sequence[Analysis], first_row: int) -> bytes:
        """The spool's bytes for `records`, of which the first is report number `first_row`, counted from 1."""
        raise NotImplementedError

    def finish(self, spool: Path, path: Path) -> None:
        """Write the output at `path`, and its companions beside it. The spool stays unless it is the output."""
        spool.replace(path)

    def companions(self, path: Path) -> list[Path]:
        """The further files that an output at `path` may have."""
        return []


def layout_of(records: Iterable[Analysis], text: bool = True) -> Layout:
    """The layout that holds all that is in `records`."""
    tasks: set[str] = set()
    classes: set[str] = set()
    for record in records:
        tasks.update(task for task in TASKS if getattr(record, task) is not None)
        classes.update(record.labels or ())
    return Layout(tuple(task for task in TASKS if task in tasks), tuple(sorted(classes - {*CHEXPERT_CLASSES})), text)


def evidence_by_label(record: Analysis) -> dict[str, list[Evidence]]:
    mentions: dict[str, list[Evidence]] = {}
    for evidence in record.evidence or ():
        mentions.setdefault(evidence.label, []).append(evidence)
    return mentions


def places_of(finding: Finding) -> Sequence[Anatomy | Category]:
    """The places that a finding names, or else the one that it implies."""
    if finding.anatomy or not finding.implied_anatomy:
        return finding.anatomy
    return [finding.implied_anatomy]


to_json = msgspec.json.Encoder(enc_hook=str, decimal_format="number").encode


def well_formed(value: Any) -> Any:
    """`value` with "?" for each lone surrogate, which file names can hold and UTF-8 cannot."""
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    if isinstance(value, Struct):
        return type(value)(*map(well_formed, structs.astuple(value)))
    if isinstance(value, dict):
        return {well_formed(key): well_formed(item) for key, item in value.items()}
    return [well_formed(item) for item in value] if isinstance(value, list | tuple) else value
