"""What one passage teaches: the questions of each pipeline, and the subtasks of multitask training (section 4.2)."""

from collections.abc import Collection, Iterator, Sequence

from hilum.records import Category, Finding
from hilum.tasks.findings.generative.events import Event, Passage, Placed, Site
from hilum.tasks.findings.generative.pipelines import Pipeline
from hilum.tasks.findings.generative.prompts import Question, Task
from hilum.terminology.anatomy import CATEGORIES

Lesson = tuple[Question, Sequence[Event]]
"""A question, and the events that answer it."""

_STEPS: dict[Pipeline, tuple[Task, ...]] = {
    "three-step": ("triggers", "anatomy", "category"),
    "two-step": ("triggers", "anatomy"),
    "one-step": ("events",),
    "normaliser": ("category",),
}
_SUBTASKS: tuple[Task, ...] = ("triggers", "type", "spans", "anatomy", "category")

_STRAY = "An anatomy span lies outside its trigger's sentence or has no valid category, and is not learned."


def events_in(placed: Placed, findings: Sequence[Finding], warnings: list[str]) -> list[Event]:
    """Findings of the report, as events of the passage."""
    at, size = placed.start, len(placed.passage.text)
    events = []
    for finding in sorted(findings, key=lambda finding: finding.trigger.start):
        if 0 <= finding.trigger.start - at < size:
            sites = [
                Site((place.start - at, place.end - at), Category(place.parent, place.child))
                for place in finding.anatomy
                if at <= place.start and place.end <= at + size and f"{place.parent}/{place.child}" in CATEGORIES
            ]
            if len(sites) < len(finding.anatomy):
                warnings.append(_STRAY)
            trigger = finding.trigger.start - at, min(finding.trigger.end - at, size)
            events.append(Event(trigger, finding.type, sorted(sites, key=lambda site: site.span)))
    return events


def pipeline_lessons(passage: Passage, events: Sequence[Event], pipelines: Collection[Pipeline]) -> Iterator[Lesson]:
    if "blocks" in pipelines:
        yield from _lessons("events", passage, events, blocks=True)
    for task in dict.fromkeys(task for pipeline in pipelines for task in _STEPS.get(pipeline, ())):
        yield from _lessons(task, passage, events, blocks=False)


def subtask_lessons(passage: Passage, events: Sequence[Event]) -> Iterator[Lesson]:
    for task in _SUBTASKS:
        yield from _lessons(task, passage, events, blocks=True)


def _lessons(task: Task, passage: Passage, events: Sequence[Event], blocks: bool) -> list[Lesson]:
    if task in ("triggers", "events"):
        return [(Question(task, passage, blocks=blocks), events)]
    if task == "category":
        owners = {site: event._replace(sites=[site]) for event in events for site in event.sites}
        return [(Question(task, passage, site.span, blocks), [event]) for site, event in owners.items()]
    return [(Question(task, passage, event.trigger, blocks), [event]) for event in events]
