"""What a report claims, in a form in which two wordings of one finding can be compared."""

from collections.abc import Collection, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from hilum.records import Assertion, Category, Evidence, Side, Span
from hilum.tasks.findings.rules import Event, document_events
from hilum.tasks.impression.phrases import phrase_at, word_at
from hilum.tasks.impression.terms import Words, terms
from hilum.tasks.labels.rules import document_evidence
from hilum.terminology.anatomy import CATEGORIES, UNDETERMINED
from hilum.terminology.conditions import Weight
from hilum.text.document import Document
from hilum.text.sentences import Sentence

_LARGE_MM = 40
_BY_LABEL_ALONE = {
    "Cardiomegaly": (CATEGORIES["Cardiovascular/Heart"],),
    "Enlarged Cardiomediastinum": (CATEGORIES["Thoracic/Mediastinal"],),
}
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

    def is_same(self, other: "Claim") -> bool:
        return not self.names.isdisjoint(other.names) and self.is_near(other)

    def is_akin(self, other: "Claim") -> bool:
        kin = terms().kin
        related = any(not other.names.isdisjoint(kin.get(name, (name,))) for name in self.names)
        return related and self.is_near(other)

    def is_near(self, other: "Claim") -> bool:
        """Whether the two may be in one place. An unknown place is near every other."""
        return not (self.places and other.places) or any(_meet(a, b) for a in self.places for b in other.places)


def _meet(one: Category, other: Category) -> bool:
    if one.parent == other.parent:
        return one.child == other.child or UNDETERMINED in (one.child, other.child) or one.parent in _LOOSE
    if any(place.parent in _BROAD and place.child in _REGIONS for place in (one, other)):
        return True
    return {one.parent, other.parent} in _NEIGHBOURS


_LOOSE = ("Neurological", "Respiratory", "Digestive", "Musculo-Skeletal")
_REGIONS = (UNDETERMINED, "Pelvis", "Lower Limb", "Upper Limb", "Neck", "Entire Body", "Mediastinal")


def find_claims(document: Document, sections: Collection[str], denied: bool = False) -> list[Claim]:
    """What those sections affirm or suspect or, with `denied`, what they deny. In the order of the text."""
    events = [
        event
        for event in document_events(document)
        if (event.finding.assertion == "absent") is denied
        and event.sentence.section in sections
        and event.finding.type != "Indication"
    ]
    claims = [_from_event(event) for event in events]
    evidence = [
        item
        for item in document_evidence(document)
        if (item.assertion == "absent") is denied and item.section in sections and item.label not in _NOT_FINDINGS
    ]
    return sorted(_with_labels(document, claims, evidence), key=lambda claim: claim.span.start) if evidence else claims


def _from_event(event: Event) -> Claim:
    finding, condition, sentence = event.finding, event.condition, event.sentence
    word, words = _phrase(sentence, finding.trigger)
    places = [Category(place.parent, place.child) for place in finding.anatomy]
    if implied := finding.implied_anatomy or condition.category:
        places.append(implied)
    names = {condition.concept}
    if condition.concept in ("enlargement", "hypertrophy"):
        names.update(name for place in finding.anatomy if (name := terms().enlarged.get((place.text or "").lower())))
    grave = condition.kind in ("neoplastic", "trauma")
    weight = "minor" if finding.assertion == "absent" else _weigh(event, words)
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


def _weigh(event: Event, words: Words) -> Weight:
    """The condition's own weight, raised or lowered by what is said of it."""
    finding, condition, known = event.finding, event.condition, terms()
    weight = condition.weight
    if not known.pressing.isdisjoint(words) or finding.trend in ("new", "increasing"):
        return "important" if weight == "minor" else "urgent" if "acute" in words else weight
    if weight == "minor":
        return "important" if finding.size and max(finding.size.mm, default=0) >= _LARGE_MM else weight
    if condition.concept in known.can_settle and not known.settled.isdisjoint(words) and "non" not in words:
        return "minor"
    if "chronic" in words:
        return "minor" if condition.concept in known.unspecific else "important"
    intracranial = any(place.child in ("Brain", "Extraaxial") for place in finding.anatomy)
    return "urgent" if intracranial and condition.concept in ("hematoma", "hernia", "displacement") else weight


def _with_labels(document: Document, claims: list[Claim], evidence: Sequence[Evidence]) -> Iterator[Claim]:
    """Give each claim the label classes found in its words. A class that no claim covers is a claim of its own."""
    by_sentence: dict[int, list[int]] = {}
    for index, claim in enumerate(claims):
        by_sentence.setdefault(claim.sentence.start, []).append(index)
    for item in evidence:
        mention = item.mention
        located = document.locate(mention.start, mention.end)
        if located is None:
            continue
        sentence, covered = located[0], False
        for index in by_sentence.get(sentence.start, ()):
            claim = claims[index]
            if claim.span.start < mention.end and mention.start < claim.span.end:
                weight = "important" if item.label == "Cardiomegaly" else claim.weight
                claims[index], covered = replace(claim, names=claim.names | {item.label}, weight=weight), True
        if not covered and item.label in _BY_LABEL_ALONE:
            word, words = _phrase(sentence, mention)
            names, places = frozenset((item.label,)), _BY_LABEL_ALONE[item.label]
            yield Claim(item.label, names, item.assertion, "important", None, places, words, word, mention, sentence)
    yield from claims
