"""The choice of sentences and the rule-based baseline of Peng et al. (2020), for comparison."""

import re
from collections.abc import Sequence

from hilum.tasks import Fields
from hilum.tasks.nodes.rules import pick_stations
from hilum.tasks.nodes.targets import Target, annotate_nodes
from hilum.terminology.node_words import find_terms
from hilum.terminology.stations import NOT_A_NODE
from hilum.text.document import Document
from hilum.text.sentences import Sentence

_LYMPH_NODE = re.compile(r"lymph\s*node", re.IGNORECASE)


class PaperSentenceRules:
    """The rules, on the paper's sentences alone."""

    name = "nodes-paper-sentences"

    def annotate(self, documents: Sequence[Document]) -> list[Fields]:
        return annotate_nodes(documents, pick_stations, paper_sentences)


class NearestKeyword:
    """The paper's baseline: each span takes the station whose name stands nearest to it in the sentence."""

    name = "nodes-nearest-keyword"

    def annotate(self, documents: Sequence[Document]) -> list[Fields]:
        return annotate_nodes(documents, lambda targets: [_nearest_keyword(target) for target in targets])


def paper_sentences(document: Document) -> list[Sentence]:
    """Section 3.3.1: the "Lymph node" subsection if there is one, else the findings that say "lymph node"."""
    findings = [sentence for sentence in document.sentences if sentence.section == "findings"]
    subsection = [sentence for sentence in findings if _LYMPH_NODE.search(sentence.heading)]
    return subsection or [sentence for sentence in findings if _LYMPH_NODE.search(sentence.parse.text)]


def _nearest_keyword(target: Target) -> str:
    """Distance is in characters, and a tie goes to the earlier name. With no name in the sentence it is no node."""
    sentence, node = target.sentence, target.node
    names = [
        (sentence.span(first, stop), term.value)
        for first, stop, term in find_terms(sentence.parse.words)
        if term.role == "name"
    ]
    nearest = min(names, key=lambda name: max(name[0].start - node.end, node.start - name[0].end), default=None)
    return nearest[1] if nearest else NOT_A_NODE
