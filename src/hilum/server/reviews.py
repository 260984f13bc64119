"""A reviewer's work on one report, and the two records made of it: the corrected one, and gold."""

from collections.abc import Collection, Sequence
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from hilum.io.page.facts import Fact, status
from hilum.io.read.images import stated_view
from hilum.records import FORMAT_VERSION, Analysis, Assertion, Finding, Impression, Node, Report, Size
from hilum.tasks.nodes.attributes import axes
from hilum.terminology.stations import group_of, station_names
from hilum.text.measurements import Measurement, find_measurements
from hilum.text.parse import Parse

Task = Literal["labels", "findings", "nodes", "impression"]


class Answers(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A task's whole answer as the reviewer left it. A task that was neither changed nor accepted is None."""

    labels: dict[str, Assertion] | None = None
    findings: Sequence[Finding] | None = None
    nodes: Sequence[Node] | None = None
    impression: str | None = None

    @property
    def tasks(self) -> list[str]:
        return [task for task in self.__struct_fields__ if getattr(self, task) is not None]


class Review(Struct, frozen=True, forbid_unknown_fields=True):
    """Only the tasks in `accepted` are gold. Each needs its whole answer in `answers`, even if nothing was changed."""

    version: int
    answers: Answers = Answers()
    accepted: frozenset[Task] = frozenset()
    reviewer: str = ""
    time: str = ""


UNREVIEWED = Review(0)


def corrected(record: Analysis, review: Review) -> Analysis:
    """The record with the review's answers. Its `models` says "review" for an accepted task."""
    fields = _fields(review.answers, review.answers.tasks)
    if not fields:
        return record
    models = {task: "review" if task in review.accepted else "partly corrected" for task in fields}
    if (labels := review.answers.labels) is not None:
        kept = {name for name, assertion in labels.items() if (record.labels or {}).get(name) == assertion}
        fields["evidence"] = [item for item in record.evidence or () if item.label in kept]
    if "impression" in fields and (draft := record.impression):
        is_same = draft.text == review.answers.impression
        fields["impression"] = (
            draft if is_same else replace(fields["impression"], report_problems=draft.report_problems)
        )
    return replace(record, **fields, models=record.models | models)


def gold(report: Report | Analysis, review: Review, is_sampled: bool = False) -> Analysis:
    """The accepted tasks alone. The input's columns go a level down, where none can be taken for a label."""
    about = {"reviewer": review.reviewer, "time": review.time, "random_sample": is_sampled}
    carried = {"view": stated_view(report.metadata), "input": report.metadata}
    return Analysis(
        report.id,
        report.text,
        **_fields(review.answers, review.accepted),
        image=report.image,
        patient_id=report.patient_id,
        date=report.date,
        modality=report.modality,
        metadata={"review": about} | {name: value for name, value in carried.items() if value},
        format_version=FORMAT_VERSION,
    )


def review_facts(review: Review) -> list[Fact]:
    """For the filters, and one for each accepted task, for the queues."""
    states = ["reviewed" if review.accepted else "unreviewed", *(f"accepted {task}" for task in review.accepted)]
    return list(map(status, states + ["unaccepted"] * bool(set(review.answers.tasks) - review.accepted)))


def completed(answers: Answers, text: str) -> Answers:
    """In the text's order, with what follows from the reviewer's choices: a station's group, a size's millimetres."""
    findings, nodes = answers.findings, answers.nodes
    if findings:
        findings = sorted((replace(f, size=_sized(f.size, text)) for f in findings), key=lambda f: f.trigger.start)
    if nodes:
        nodes = sorted((_placed(node, text) for node in nodes), key=lambda node: node.start)
    return replace(answers, findings=findings, nodes=nodes)


def _fields(answers: Answers, tasks: Collection[str]) -> dict[str, Any]:
    fields = {task: getattr(answers, task) for task in tasks}
    return fields | ({"impression": Impression(fields["impression"])} if "impression" in fields else {})


def _sized(size: Size | None, text: str) -> Size | None:
    if size and not size.mm and (found := _measurement(text[size.start : size.end])):
        return replace(size, mm=found.mm)
    return size


def _placed(node: Node, text: str) -> Node:
    if not (node.long_axis_mm or node.short_axis_mm) and (found := _measurement(text[node.start : node.end])):
        long_axis, short_axis = axes(found)
        node = replace(node, long_axis_mm=long_axis, short_axis_mm=short_axis)
    return replace(node, group=group_of(node.station)) if node.station in station_names() else node


def _measurement(words: str) -> Measurement | None:
    return next(iter(find_measurements(Parse(words[:200]))), None)
