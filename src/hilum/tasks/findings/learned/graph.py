"""A sentence's findings as mSpERT sees them: entities with subtypes, and links from triggers to their arguments."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, get_args

from msgspec.structs import replace

from hilum.metrics.spans import Located
from hilum.nn.network import Labels
from hilum.records import Anatomy, Assertion, Category, Finding, FindingType, IndicationKind, Trend
from hilum.tasks.findings.describe import size_in
from hilum.tasks.findings.learned.words import Words, argument_words, overlap, place
from hilum.tasks.findings.rules import Mention, describe_mentions
from hilum.terminology.anatomy import CATEGORIES
from hilum.text.document import Document
from hilum.text.measurements import find_measurements
from hilum.text.sentences import Sentence

NONE = "none"
TRIGGERS = get_args(FindingType)
ATTRIBUTES = {"assertion": get_args(Assertion), "trend": get_args(Trend), "kind": get_args(IndicationKind)}
"""Fields of a finding that are subtypes of its trigger."""


class Entity(NamedTuple):
    words: Words
    classes: dict[str, str]
    """By head: "entity" is a trigger's type or an argument's field, and the others are subtypes."""

    @property
    def role(self) -> str:
        return "trigger" if self.classes["entity"] in TRIGGERS else self.classes["entity"]


class Graph(NamedTuple):
    entities: list[Entity]
    links: list[tuple[int, int]]
    """From a trigger to an argument, as indices of `entities`."""

    def possible_links(self) -> list[tuple[int, int]]:
        triggers = [index for index, entity in enumerate(self.entities) if entity.role == "trigger"]
        return [(a, b) for a in triggers for b, entity in enumerate(self.entities) if entity.role != "trigger"]


def graph_labels(findings: Sequence[Finding]) -> Labels:
    """An entity type for each kind of argument that the findings mark, and a head for each attribute."""
    roles = sorted({role for finding in findings for role, _ in _arguments(finding)})
    labels = {"entity": [NONE, *TRIGGERS, *roles]}
    for name, values in ATTRIBUTES.items():
        if name == "assertion" or any(getattr(finding, name) for finding in findings):
            labels[name] = [NONE, *values]
    if "anatomy" in roles:
        for level in ("parent", "child"):
            labels[level] = [NONE, *sorted({getattr(pair, level) for pair in CATEGORIES.values()})]
    return labels


def to_graph(
    document: Document, sentence: Sentence, findings: Sequence[tuple[Words, Finding]], roles: list[str]
) -> Graph:
    graph = Graph([], [])

    def add(entity: Entity) -> int:
        if entity not in graph.entities:
            graph.entities.append(entity)
        return graph.entities.index(entity)

    for trigger, finding in findings:
        attributes = {name: getattr(finding, name) or NONE for name in ATTRIBUTES}
        head = add(Entity(trigger, {"entity": finding.type} | attributes))
        for role, span in _arguments(finding):
            if role in roles and (words := argument_words(document, sentence, span)):
                category = {"parent": span.parent, "child": span.child} if isinstance(span, Anatomy) else {}
                graph.links.append((head, add(Entity(words, {"entity": role} | category))))
    return graph


def _arguments(finding: Finding) -> Iterator[tuple[str, Located]]:
    yield from (("anatomy", place) for place in finding.anatomy)
    yield from (("characteristics", span) for span in finding.characteristics)
    yield from ((role, span) for role, span in (("size", finding.size), ("count", finding.count)) if span)


def to_findings(document: Document, graphs: Mapping[str, Graph], labels: Labels) -> list[Finding]:
    """The findings in the graphs of a report's sentences. The rules add whatever the training data did not mark."""
    mentions, learned = [], {}
    for sentence in document.sentences:
        entities, links = graphs.get(sentence.parse.text, ([], []))
        for index, entity in enumerate(entities):
            if entity.role == "trigger":
                arguments = sorted((entities[tail] for head, tail in links if head == index), key=lambda e: e.words)
                places = [
                    place(sentence, e.words, Category(e.classes["parent"], e.classes["child"]))
                    for e in arguments
                    if e.role == "anatomy"
                ]
                span = sentence.span(*entity.words)
                kind: Any = entity.classes["entity"]
                mentions.append(Mention(span.start, span.end, kind, places if "parent" in labels else None))
                learned[span.start] = _learned_fields(sentence, entity, arguments, labels["entity"])
    return [_merged(finding, learned[finding.trigger.start]) for finding in describe_mentions(document, mentions)]


def _learned_fields(sentence: Sentence, trigger: Entity, arguments: list[Entity], roles: list[str]) -> dict[str, Any]:
    fields: dict[str, Any] = {
        name: None if value == NONE else value for name, value in trigger.classes.items() if name in ATTRIBUTES
    }
    spans = {role: [sentence.span(*e.words) for e in arguments if e.role == role] for role in roles}
    if "characteristics" in spans:
        fields["characteristics"] = spans["characteristics"]
    if "count" in spans:
        fields["count"] = next(iter(spans["count"]), None)
    if "size" in spans:
        marked = [e.words for e in arguments if e.role == "size"]
        sizes = (m for m in find_measurements(sentence.parse) if any(overlap((m.first, m.stop), w) for w in marked))
        fields["size"] = size_in(sentence, next((size for size in sizes if size.mm), None))
    return fields


def _merged(by_rules: Finding, learned: dict[str, Any]) -> Finding:
    """Gold data marks size and trend for lesions alone, so other findings keep the rules' unless the model has one."""
    if by_rules.type != "Lesion":
        learned = {name: value for name, value in learned.items() if value or name not in ("size", "trend")}
    cue = by_rules.cue if learned["assertion"] == by_rules.assertion else None
    return replace(by_rules, cue=cue, **learned)
