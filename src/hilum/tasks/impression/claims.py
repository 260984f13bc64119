"""What a report claims, in a form in which two wordings of one finding can be compared."""

from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from hilum.records import Assertion, Category, Evidence, Side, Span
from hilum.tasks.findings.rules import Event, document_events
from hilum.tasks.impression.phrases import phrase_at, word_at
from hilum.tasks.impression.terms import Words, terms
from hilum.tasks.impression.weights import is_explained_away, weigh
from hilum.tasks.labels.rules import document_evidence
from hilum.terminology.anatomy import CATEGORIES, UNDETERMINED
from hilum.terminology.conditions import Weight, conditions
from hilum.terminology.words import stems
from hilum.text.document import Document
from hilum.text.memo import once
from hilum.text.sentences import Sentence
from hilum.text.side import find_side

_SHARED_LIMITS = frozenset(("new", "other", "additional", "suspicious", "acute", "residual"))
_WIDE = frozenset(("wide", "widened", "widening"))
_BY_LABEL_ALONE = {
    "Cardiomegaly": "Cardiovascular/Heart",
    "Enlarged Cardiomediastinum": "Thoracic/Mediastinal",
    "Pneumothorax": "Respiratory/Pleural Membrane",
    "Pleural Effusion": "Respiratory/Pleural Membrane",
    "Edema": "Respiratory/Lung",
    "Consolidation": "Respiratory/Lung",
    "Atelectasis": "Respiratory/Lung",
}
"""The classes that make a claim where no finding was found, as in "the heart is normal", and their places."""
_MIXED_CLASSES = frozenset(("Lung Opacity", "Lung Lesion", "Pleural Other"))
_NOT_FINDINGS = ("Support Devices", "No Finding")
_BROAD = ("Thoracic", "Abdomen", "Body Regions", "Head Neck", "Miscellaneous", "Lymphatic")
_NEIGHBOURS = ({"Neurological", "Musculo-Skeletal"}, {"Neurological", "Cardiovascular"})


class Claim(Struct, frozen=True, gc=False):
    """One finding, affirmed or denied. `names` holds its concept and any label class; `words`, its phrase's stems."""

    concept: str
    names: Words
    assertion: Assertion
    weight: Weight
    side: Side | None
    places: Sequence[Category]
    words: Words
    word: int
    span: Span
    sentence: Sentence
    grave: bool = False
    """Whether it is a tumour or an injury."""

    @property
    def name(self) -> str:
        """What a message calls it: the vocabulary's word, never the report's."""
        if "Cardiomegaly" in self.names:
            return "cardiomegaly"
        is_listed = any(term and term.concept == self.concept for _, _, term in conditions().find(stems(self.concept)))
        return self.concept.lower() if is_listed or self.concept in _BY_LABEL_ALONE else "finding"

    def is_same(self, other: "Claim", exactly: bool = False) -> bool:
        """With `exactly`, a class that holds different things, as Lung Opacity does, is not enough."""
        shared = self.names & other.names
        return bool(shared - _MIXED_CLASSES if exactly else shared) and self.is_near(other)

    def is_akin(self, other: "Claim") -> bool:
        return not other.names.isdisjoint(_kin(self.names)) and self.is_near(other)

    def repeats(self, finding: "Claim") -> bool:
        """Whether the words are the same, wherever each sentence was thought to put them."""
        return self.concept == finding.concept and self.words - terms().small <= finding.words

    def accounts_for(self, finding: "Claim") -> bool:
        """Whether this is a diagnosis that the finding may lead a radiologist to."""
        known = terms()
        if not finding.names.isdisjoint(known.shows.get(self.concept, ())):
            return True
        concluded = self.concept in known.diagnoses or self.concept.endswith(("itis", "oma", "osis", "pathy"))
        return concluded and finding.weight != "minor" and self.is_near(finding)

    def may_share_side(self, other: "Claim") -> bool:
        return {self.side, other.side} != {"left", "right"}

    def is_acute(self) -> bool:
        """Whether this is, or may be, an acute process in the chest."""
        known = terms()
        if self.weight != "important":
            return self.weight == "urgent"
        if self.concept == "opacity" and not known.slight.isdisjoint(self.sentence.parse.words):
            return False
        if "Enlarged Cardiomediastinum" in self.names and not _WIDE.isdisjoint(self.words):
            return known.stable.isdisjoint(self.sentence.parse.words)
        return not known.acute.isdisjoint(self.names) or (
            known.chronic.isdisjoint(self.names) and not known.severe.isdisjoint(self.words)
        )

    def is_sign(self) -> bool:
        """Whether it only describes what is seen."""
        return self.concept in terms().signs or self.concept in terms().unspecific

    def is_slight(self) -> bool:
        """Whether it is mild, small or unchanged. A tumour or an injury is not slight for being small."""
        known = terms()
        if self.weight == "urgent" or not known.pressing.isdisjoint(self.words):
            return False
        return not (known.mild if self.grave else known.lesser).isdisjoint(self.words)

    def is_near(self, other: "Claim") -> bool:
        """Whether the two may be in one place. An unknown place is near every other."""
        return not (self.places and other.places) or any(_meet(a, b) for a in self.places for b in other.places)


@lru_cache(maxsize=1024)
def _kin(names: Words) -> Words:
    return names.union(*(terms().kin.get(name, ()) for name in names))


def _meet(one: Category, other: Category) -> bool:
    if one.parent == other.parent:
        return one.child == other.child or UNDETERMINED in (one.child, other.child) or one.parent in _LOOSE
    if any(place.parent in _BROAD and place.child in _REGIONS for place in (one, other)):
        return True
    return {one.parent, other.parent} in _NEIGHBOURS or {one.child, other.child} == {"Lung", "Pulmonary Artery"}


_LOOSE = ("Neurological", "Respiratory", "Digestive", "Musculo-Skeletal")
_REGIONS = (UNDETERMINED, "Pelvis", "Lower Limb", "Upper Limb", "Neck", "Entire Body", "Mediastinal")


class Passage(Struct, frozen=True):
    """The sentences of the findings or of an impression, with what they affirm or suspect."""

    document: Document
    sections: Collection[str]
    sentences: Sequence[Sentence]
    claims: Sequence[Claim]

    def denials(self) -> Sequence[Claim]:
        """Worked out when first needed, which for most reports is never."""
        memo, key = self.document.memo, (Passage, self.sections)
        if key not in memo:
            memo[key] = _find_claims(self.document, self.sections, denied=True)
        found: Sequence[Claim] = memo[key]
        return found


@once
def findings_of(document: Document) -> Passage:
    """The findings and addenda, which an impression must agree with."""
    return read_passage(document, ("findings", "addendum"))


def read_passage(document: Document, sections: Collection[str]) -> Passage:
    sentences = [sentence for sentence in document.observed if sentence.section in sections]
    return Passage(document, sections, sentences, _find_claims(document, sections, denied=False) if sentences else ())


def _find_claims(document: Document, sections: Collection[str], denied: bool) -> list[Claim]:
    events = [
        _specific(event) if event.condition.concept in ("change", "disease") else event
        for event in document_events(document)
        if (event.finding.assertion == "absent") is denied
        and event.sentence.section in sections
        and event.finding.type != "Indication"
    ]
    claims = _explained([_from_event(document, event) for event in events if event.condition.concept != "change"])
    evidence = [
        item
        for item in document_evidence(document)
        if (item.assertion == "absent") is denied and item.section in sections and item.label not in _NOT_FINDINGS
    ]
    return sorted(_with_labels(document, claims, evidence), key=lambda claim: claim.span.start) if evidence else claims


def _specific(event: Event) -> Event:
    """With the condition that describes the disease or change: "emphysematous lung disease" is emphysema."""
    parse = event.sentence.parse
    word = word_at(parse, event.finding.trigger.start - event.sentence.start)
    for _, stop, term in parse.find(conditions()):
        if term and term.role == "adjective" and term.category and stop == word - 1 and parse.words[stop].isalpha():
            return replace(event, condition=term)
    return event


def by_sentence(claims: Sequence[Claim]) -> dict[int, list[Claim]]:
    """By where the sentence starts."""
    grouped: dict[int, list[Claim]] = {}
    for claim in claims:
        grouped.setdefault(claim.sentence.start, []).append(claim)
    return grouped


def _from_event(document: Document, event: Event) -> Claim:
    finding, condition, sentence = event.finding, event.condition, event.sentence
    word, words = _phrase(sentence, finding.trigger)
    if finding.assertion == "absent" and len(words) < 3 and finding.cue:
        words |= _phrase(sentence, finding.cue)[1] & _SHARED_LIMITS  # "no suspicious mass or nodule"
    places = [Category(place.parent, place.child) for place in finding.anatomy]
    if implied := finding.implied_anatomy or condition.category:
        places.append(implied)
    names = {condition.concept}
    if condition.concept in ("enlargement", "hypertrophy"):
        names.update(name for place in finding.anatomy if (name := terms().enlarged.get((place.text or "").lower())))
    grave = condition.kind in ("neoplastic", "trauma") or condition.concept in terms().injuries
    weight = "minor" if finding.assertion == "absent" else weigh(document, event, words)
    return Claim(
        condition.concept,
        frozenset(names),
        finding.assertion,
        weight,
        finding.side,
        places,
        words,
        word,
        finding.trigger,
        sentence,
        grave,
    )


def _phrase(sentence: Sentence, span: Span) -> tuple[int, Words]:
    parse = sentence.parse
    word = word_at(parse, span.end - 1 - sentence.start)
    return word, frozenset(parse.words[slice(*phrase_at(parse, word))])


def _explained(claims: list[Claim]) -> list[Claim]:
    """A sign is as minor as what explains it: "a hypodensity, likely a cyst". A nodule or a scar must be sure."""
    known = terms()
    for index, sign in enumerate(claims):
        parse = sign.sentence.parse
        can_be = sign.weight == "important" and sign.concept in known.can_explain
        if not can_be or known.explains.isdisjoint(parse.words):
            continue
        causes = [claim for claim in claims[index + 1 : index + 4] if claim.sentence is sign.sentence]
        sure_only = any(claim.concept in ("nodule", "scarring") for claim in (sign, *causes))
        is_sure = all(cause.assertion == "present" for cause in causes)
        if all(cause.weight == "minor" for cause in causes) and is_explained_away(
            parse, sign.word, [cause.word for cause in causes], sure_only, is_sure
        ):
            claims[index] = replace(sign, weight="minor")
    return claims


def _with_labels(document: Document, claims: list[Claim], evidence: Sequence[Evidence]) -> Iterator[Claim]:
    """Give each claim the label classes found in its words. A class that no claim covers is a claim of its own."""
    indices: dict[int, list[int]] = {}
    for index, claim in enumerate(claims):
        indices.setdefault(claim.sentence.start, []).append(index)
    for item in evidence:
        mention = item.mention
        located = document.locate(mention.start, mention.end)
        if located is None:
            continue
        sentence, covered = located[0], False
        for index in indices.get(sentence.start, ()):
            claim = claims[index]
            if claim.span.start < mention.end and mention.start < claim.span.end:
                weight: Weight = "important" if item.label == "Cardiomegaly" else claim.weight
                places = (
                    [*claim.places, CATEGORIES[_BY_LABEL_ALONE["Edema"]]] if item.label == "Edema" else claim.places
                )
                claims[index] = replace(claim, names=claim.names | {item.label}, weight=weight, places=places)
                covered = True
        if not covered and item.label in _BY_LABEL_ALONE:
            word, words = _phrase(sentence, mention)
            names, places = frozenset((item.label,)), [CATEGORIES[_BY_LABEL_ALONE[item.label]]]
            side = find_side(sentence.parse, located[1], located[2])
            weight = "urgent" if item.label == "Pneumothorax" else "important"
            yield Claim(item.label, names, item.assertion, weight, side, places, words, word, mention, sentence)
    yield from claims
