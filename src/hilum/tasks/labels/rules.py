"""CheXpert's labels by rules."""

from collections.abc import Sequence

from msgspec.structs import replace

from hilum.records import Assertion, Evidence
from hilum.tasks import Fields
from hilum.tasks.labels.mentions import Mention, find_mentions
from hilum.tasks.labels.places import is_about_chest
from hilum.tasks.labels.terms import LabelTerms, label_terms
from hilum.terminology.conditions import conditions
from hilum.text.assertion import assess
from hilum.text.carried import CarriedCue, carried_cues
from hilum.text.document import Document
from hilum.text.memo import once
from hilum.text.parse import Parse

NO_FINDING = "No Finding"

_RANK = {"absent": 0, "possible": 1, "present": 2}
_DEVICES = "Support Devices"
_UNRECOGNISED = "Nothing in the report was recognised as normal or abnormal, so it has no labels."


class LabelRules:
    name = "labels-rules"

    def annotate(self, documents: Sequence[Document]) -> list[Fields]:
        return [_label(document) for document in documents]


@once
def document_evidence(document: Document) -> list[Evidence]:
    """Every mention of a class in what the radiologist observed, in order."""
    evidence: list[Evidence] = []
    terms, cues = label_terms(document.vocabulary), carried_cues(document)
    for index, sentence in enumerate(document.observed):
        mentions: list[Mention] | None = sentence.parse.memo.get(terms)
        if mentions is None:
            mentions = sentence.parse.memo[terms] = find_mentions(sentence.parse, terms)
        first = len(evidence)
        for label, assertion, span, cue, in_chest in mentions:
            if not in_chest and not is_about_chest(document, index, span.text or ""):
                continue
            if label == _DEVICES and "chest" not in (document.exam.stated or ("chest",)):
                continue
            at = sentence.start
            evidence.append(Evidence(label, assertion, span.moved(at), cue and cue.moved(at), sentence.section))
        if cues and (carried := cues.get(sentence.start)):
            evidence[first:] = _overruled(evidence[first:], carried)
    return evidence


def _overruled(evidence: list[Evidence], carried: CarriedCue) -> list[Evidence]:
    """One sentence's evidence, with what it affirmed denied or doubted."""
    affirmed = {item.mention for item in evidence if item.assertion != "absent"}
    if not carried.applies(len(affirmed)):
        return evidence
    assertion, cue = carried.assertion, carried.cue
    return [replace(e, assertion=assertion, cue=cue) if e.mention in affirmed else e for e in evidence]


def _label(document: Document) -> Fields:
    """Present beats possible, which beats absent."""
    terms = label_terms(document.vocabulary)
    evidence = document_evidence(document)
    labels: dict[str, Assertion] = {}
    abnormal = False
    for item in evidence:
        if item.label not in labels or _RANK[item.assertion] > _RANK[labels[item.label]]:
            labels[item.label] = item.assertion
            abnormal = abnormal or (item.assertion != "absent" and item.label not in terms.harmless)
    if not abnormal and not any(_states_abnormality(sentence.parse, terms) for sentence in document.observed):
        if not evidence and all(terms.normal.isdisjoint(sentence.parse.words) for sentence in document.observed):
            document.warnings.append(_UNRECOGNISED)
        elif document.exam.may_be_chest:
            labels[NO_FINDING] = "present"
    return {"labels": labels, "evidence": evidence}


def _states_abnormality(parse: Parse, terms: LabelTerms) -> bool:
    """Whether the sentence affirms or suspects any condition at all, in or outside the classes."""
    key = (_states_abnormality, terms)
    stated: bool | None = parse.memo.get(key)
    if stated is None:
        reassures = bool(terms.normal.intersection(parse.words) - {"without"})
        spans = [
            (first, stop)
            for first, stop, condition in parse.find(conditions())
            if condition
            and (condition.abnormal or (condition.type != "Indication" and condition.role != "node" and not reassures))
        ]
        verdicts = assess(parse, spans, terms.cues) if spans else ()
        stated = parse.memo[key] = any(verdict.assertion in ("present", "possible") for verdict in verdicts)
    return stated
