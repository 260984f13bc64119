"""Stations by rules: the one that the sentence words, else the one that its surroundings point to."""

from collections.abc import Sequence

from hilum.tasks import Fields
from hilum.tasks.nodes.phrases import read
from hilum.tasks.nodes.targets import Target, annotate_nodes
from hilum.terminology.stations import NOT_A_NODE
from hilum.text.document import Document
from hilum.text.parse import parse

GUESSED = "A measured lymph node has no stated place; its station is the usual group for the region examined."

_USUAL_GROUPS = {"abdomen": "Retroperitoneal", "pelvis": "Pelvic", "chest": "Mediastinal", "spine": "Retroperitoneal"}
_CONTEXT = 300
"""How many characters back an earlier node sentence may end and still be the one referred to."""


class NodeRules:
    name = "nodes-rules"

    def annotate(self, documents: Sequence[Document]) -> list[Fields]:
        return annotate_nodes(documents, pick_stations)


def pick_stations(targets: Sequence[Target]) -> list[str]:
    stations = []
    last: tuple[Target, str] | None = None
    for target in targets:
        station = target.worded or _referred_to(target, last) or _by_heading(target) or usual_group(target.document)
        if station != NOT_A_NODE and target.node.assertion != "absent":
            last = (target, station)
        stations.append(station)
    return stations


def usual_group(document: Document) -> str:
    """A guess for a node with no place, which the record's warnings own up to."""
    if GUESSED not in document.warnings:
        document.warnings.append(GUESSED)
    regions = document.exam.regions
    return _USUAL_GROUPS.get(regions[0], "Non-abdominal") if regions else "Retroperitoneal"


def _referred_to(target: Target, last: tuple[Target, str] | None) -> str | None:
    """The station just spoken of, for "The largest measures 2 cm"."""
    if last is None or last[0].document is not target.document:
        return None
    earlier, sentence = last[0].sentence, target.sentence
    same_part = (earlier.section, earlier.heading) == (sentence.section, sentence.heading)
    return last[1] if same_part and sentence.start - earlier.end < _CONTEXT else None


def _by_heading(target: Target) -> str | None:
    """The station that the subheading points to, as "Pancreas" does."""
    return next((place.station for place in read(parse(target.sentence.heading)).places), None)
