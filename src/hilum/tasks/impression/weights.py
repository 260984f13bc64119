"""How much a finding matters: its condition's own weight, raised or lowered by what its sentence says of it."""

from collections.abc import Sequence

from hilum.tasks.findings.rules import Event
from hilum.tasks.impression.terms import Words, terms
from hilum.tasks.impression.usual import is_chest_study
from hilum.terminology.conditions import Weight
from hilum.terminology.words import word_set
from hilum.text.document import Document
from hilum.text.measurements import find_measurements
from hilum.text.parse import Parse

_LARGE_MM = 40
_CALLED_NORMAL = word_set("within normal limits")
_GUESSES = word_set("may might could possibly possible or")
_OBJECTIONS = word_set("versus but although however not cannot than beyond exceeding")
_NODULE = word_set("nodule nodular mass masslike lesion")


def weigh(document: Document, event: Event, words: Words) -> Weight:
    """`words` are those of the finding's phrase."""
    finding, concept, weight, known = event.finding, event.condition.concept, event.condition.weight, terms()
    if concept in known.wear:
        words -= {"complex"}  # "disc osteophyte complex"
    if not known.pressing.isdisjoint(words) or (finding.type == "Lesion" and finding.trend == "increasing"):
        return "important" if weight == "minor" else "urgent" if "acute" in words else weight
    if not words.isdisjoint(known.matters_beside.get(concept, ())):
        is_slight = not (known.settled | known.slight | known.lesser).isdisjoint(event.sentence.parse.words)
        weight = weight if is_slight else "important"
    if weight == "minor" or not words.isdisjoint(known.minor_beside.get(concept, ())):
        large = not known.severe.isdisjoint(words) or (finding.size and max(finding.size.mm, default=0) >= _LARGE_MM)
        return "important" if large and concept not in known.wear and known.wear.isdisjoint(words) else "minor"
    is_settled = concept in known.can_settle and not known.settled.isdisjoint(words) and known.faint.isdisjoint(words)
    if is_settled or words >= _CALLED_NORMAL:
        return "minor"
    ends_list = event.condition.role == "neutral" and len(words) == 2 and "and" in words
    if ends_list and "normal" in event.sentence.parse.words:
        return "minor"  # "normal in size and uptake"
    unchanged = finding.trend == "no-change" and concept in known.incidental
    if unchanged and known.devices.isdisjoint(event.sentence.parse.words) and is_chest_study(document):
        return "minor"
    if "chronic" in words:
        return "important"
    intracranial = any(place.child in ("Brain", "Extraaxial") for place in finding.anatomy)
    return "urgent" if intracranial and concept in ("hematoma", "hernia", "displacement") else weight


def is_explained_away(parse: Parse, word: int, causes: Sequence[int], sure_only: bool, is_sure: bool) -> bool:
    """Whether the sign at `word` is put down to an artifact, something innocent or the minor findings at `causes`.

    Only an artifact may be a guess, and only for a vague shadow. With `sure_only`, "likely" is not enough.
    """
    known, words = terms(), parse.words
    link = next((at for at in range(word, len(words)) if words[at] in known.explains), None)
    if link is None or any(at < link for at in causes) or not known.pressing.isdisjoint(words):
        return False
    after = {words[at] for at in range(word, len(words)) if words[at - 1] != "nonspecific"}
    if not _OBJECTIONS.isdisjoint(after):
        return False
    artifact = not known.artifacts.isdisjoint(words[link:])
    if not _GUESSES.isdisjoint(after):
        return artifact and _NODULE.isdisjoint(words) and not find_measurements(parse)
    if sure_only and not (is_sure and "likely" not in after and "probably" not in after):
        return False
    return bool(causes) or artifact or not known.innocent.isdisjoint(words[link:])
