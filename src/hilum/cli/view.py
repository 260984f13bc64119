"""The terminal view: each report with its evidence highlighted, and what every task made of it."""

import io
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.rule import Rule
from rich.table import Table
from rich.text import Text

from hilum.io.write import Format, Layout
from hilum.io.write.base import places_of
from hilum.records import Analysis, Finding, Impression, Node, Span

COLOURS = {"present": "bold red", "possible": "bold yellow", "absent": "green"}
CUE = "italic underline"
DETAIL = "cyan"
MAX_WIDTH = 120
MAX_SHOWN = 20_000
"""Characters of a report, beyond which highlighting would take too long to be worth reading."""
MAX_ROWS = 200
NARROW = 26
"""A column of up to this many characters is never wrapped, so that a class or a station stays whole."""

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class View(Format):
    def __init__(self, layout: Layout, terminal: bool) -> None:
        super().__init__(layout)
        self.terminal = terminal
        self.width = min(shutil.get_terminal_size((100, 24)).columns, MAX_WIDTH)

    def encode(self, records: Sequence[Analysis], first_row: int) -> bytes:
        page = io.StringIO()
        console = Console(file=page, width=self.width, force_terminal=self.terminal)
        for record in records:
            for part in _parts(record):
                console.print(part)
            console.print()
        return re.sub(r"(?<! ) +\n", "\n", page.getvalue()).encode()


def plain(text: str, style: str = "") -> Text:
    """`text` as it stands, never as markup. Each control character is replaced by one other, so offsets hold."""
    return Text(_CONTROL.sub(lambda found: " " if found[0] == "\r" else "\ufffd", text), style)


def _parts(record: Analysis) -> Iterator[RenderableType]:
    yield Rule(plain(record.id, "bold"), align="left", style="dim")
    if record.text.strip():
        yield _highlighted(record)
    if record.error:
        yield plain(f"Failed ({record.error.code}): {record.error.message}", "bold red")
    if record.labels is not None:
        yield from _block("Labels", _labels(record))
    if record.findings is not None:
        yield from _block("Findings", map(_finding, record.findings))
    if record.nodes is not None:
        yield from _block("Lymph nodes", map(_node, record.nodes))
    if record.impression is not None:
        yield from _block("Drafted impression", _impression(record.impression))
    if record.xray is not None:
        yield from _block("X-ray", _xray(record))
    for warning in record.warnings:
        yield plain(f"Warning: {warning}", "yellow")


def _highlighted(record: Analysis) -> Text:
    text = plain(record.text[:MAX_SHOWN])
    for finding in record.findings or ():
        for detail in (*finding.anatomy, *([finding.size] if finding.size else ())):
            text.stylize(DETAIL, detail.start, detail.end)
    marks: list[tuple[Span | Node, str, Span | None]] = [(node, node.assertion, None) for node in record.nodes or ()]
    marks += [(finding.trigger, finding.assertion, finding.cue) for finding in record.findings or ()]
    marks += [(evidence.mention, evidence.assertion, evidence.cue) for evidence in record.evidence or ()]
    for span, assertion, cue in marks:
        text.stylize(COLOURS[assertion], span.start, span.end)
        if cue:
            text.stylize(CUE, cue.start, cue.end)
    text.rstrip()
    if len(record.text) > MAX_SHOWN:
        text.append(f"\n[{len(record.text) - MAX_SHOWN:,} more characters were analysed but are not shown]", "dim")
    return text


def _block(title: str, rows: Iterable[Sequence[Text]]) -> Iterator[RenderableType]:
    listed = list(rows)
    yield Text.assemble("\n", (title, "bold"), ("" if listed else "  none", "dim"))
    if listed:
        table = Table.grid(padding=(0, 2))
        for cells in zip(*listed[:MAX_ROWS], strict=True):
            table.add_column(overflow="fold", no_wrap=max(map(len, cells)) <= NARROW)
        for row in listed[:MAX_ROWS]:
            table.add_row(*row)
        yield Padding(table, (0, 0, 0, 2), expand=False)
    if len(listed) > MAX_ROWS:
        yield Text(f"  [{len(listed) - MAX_ROWS:,} more: write the results to a file with -o]", "dim")


def _labels(record: Analysis) -> Iterator[Sequence[Text]]:
    for label, assertion in sorted((record.labels or {}).items(), key=lambda item: list(COLOURS).index(item[1])):
        reasons = [
            f"{evidence.mention.text} ({evidence.cue.text})" if evidence.cue else evidence.mention.text
            for evidence in record.evidence or ()
            if (evidence.label, evidence.assertion) == (label, assertion) and evidence.mention.text
        ]
        style = "bold green" if label == "No Finding" else COLOURS[assertion]
        yield plain(assertion, style), plain(label), _details(*list(dict.fromkeys(reasons))[:5])


def _xray(record: Analysis) -> Iterator[Sequence[Text]]:
    called, disagreements = record.called(), record.disagreements()
    for label, probability in sorted((record.xray or {}).items(), key=lambda item: (item[0] not in called, -item[1])):
        style = "dim" if label not in called else "bold green" if label == "No Finding" else COLOURS["present"]
        cells = f"{probability:6.1%}", label, "called" * (label in called)
        yield *(plain(cell, style) for cell in cells), plain(disagreements.get(label, ""), "yellow")


def _finding(finding: Finding) -> Sequence[Text]:
    return (
        plain(finding.assertion, COLOURS[finding.assertion]),
        plain(" ".join((finding.trigger.text or "").split())),
        _details(
            finding.type.replace("_", " ").lower(),
            *dict.fromkeys(
                place.parent if place.child == "Undetermined" else place.child for place in places_of(finding)
            ),
            finding.side,
            _millimetres(finding.size.mm) if finding.size else None,
            f"was {_millimetres(finding.prior_size.mm)}" if finding.prior_size else None,
            finding.trend,
            None if finding.suv_max is None else f"SUV {finding.suv_max:g}",
        ),
    )


def _node(node: Node) -> Sequence[Text]:
    size = _millimetres([axis for axis in (node.long_axis_mm, node.short_axis_mm) if axis is not None])
    details = _details(node.group if node.group != node.station else None, node.side, size, node.trend)
    return plain(node.assertion, COLOURS[node.assertion]), plain(node.station), details


def _impression(impression: Impression) -> Iterator[Sequence[Text]]:
    if impression.text:
        yield [plain(impression.text)]
    for where, problems in (("draft", impression.problems), ("report's own impression", impression.report_problems)):
        for problem in problems:
            quotes = _details(*(span.text for span in (problem.in_findings, problem.in_impression) if span))
            message = plain(f"Check the {where}: {problem.message or problem.kind}", "yellow")
            yield [Text.assemble(message, " (", quotes, ")") if quotes else message]


def _details(*parts: str | None) -> Text:
    return plain(" ".join(", ".join(filter(None, parts)).split()), "dim")


def _millimetres(dimensions: Sequence[float]) -> str:
    return f"{' x '.join(f'{mm:g}' for mm in dimensions)} mm" if dimensions else ""
