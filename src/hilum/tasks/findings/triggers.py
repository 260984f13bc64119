"""Which of a sentence's condition words name a finding of their own."""

from collections.abc import Sequence
from itertools import pairwise, takewhile

from msgspec import Struct
from msgspec.structs import replace

from hilum.tasks.findings.phrases import find_phrases, phrase_start, word_before
from hilum.tasks.findings.unnamed import UNNAMED, find_unnamed
from hilum.terminology.anatomy import places
from hilum.terminology.conditions import Condition, conditions
from hilum.terminology.grammar import grammar
from hilum.terminology.modifiers import modifiers
from hilum.text.measurements import Measurement, find_measurements, find_uptakes
from hilum.text.parse import Parse

ADJECTIVE_ENDINGS = ("al", "ic", "ar", "ary", "ous", "ine", "oid", "ian", "ory", "o")

_ENLARGED_MM = 10
"""A node that is only measured is a finding from this size up."""
_AVID_SUV = 2.5
"""Or from this SUV up."""
_WEAK = ("generic", "neutral", "vague")
_PHYSIOLOGIC = frozenset(("physiologic", "physiological", "physiologically"))
_ADJECTIVES = ("adjective", "descriptor", "state")


class Trigger(Struct, frozen=True, gc=False):
    """Words `first` to `stop - 1`. `claim` is what a cue must reach, if not these: "nodes are not ENLARGED"."""

    first: int
    stop: int
    condition: Condition
    claim: tuple[int, int] | None = None

    @property
    def is_adjective(self) -> bool:
        return self.condition.role in _ADJECTIVES


def find_terms(parse: Parse) -> list[Trigger]:
    """Every condition word, but those inside the name of a place ("cerebrospinal fluid")."""
    terms = []
    for first, stop, condition in parse.find(conditions()):
        if condition is None:
            continue
        if condition.concept[0] == "*":
            condition = replace(condition, concept=parse.words[first])
        if condition.role == "named":
            terms.append(Trigger(stop - 1, stop, condition))
        elif condition.role == "node" or not _is_in_place(parse, first, stop):
            terms.append(Trigger(first, stop, condition))
    return terms


def _is_in_place(parse: Parse, first: int, stop: int) -> bool:
    for start, end, _ in parse.find(places()):
        if end >= stop:
            return start <= first and end - start > stop - first
    return False


def find_triggers(parse: Parse) -> list[Trigger]:
    """The words that name a finding or a symptom, in order."""
    terms, rules = find_terms(parse), grammar()
    if not rules.measuring.isdisjoint(parse.words):
        named = [(term.first, term.stop) for term in terms if not term.is_adjective]
        unnamed = [Trigger(first, stop, UNNAMED) for first, stop in find_unnamed(parse, named)]
        if unnamed:
            terms += [new for new in unnamed if not any(t.first < new.stop and new.first < t.stop for t in terms)]
            terms.sort(key=lambda term: term.first)
    if not terms:
        return terms
    for _, stop in find_phrases(parse, "remarks"):
        terms = [term for term in terms if not _is_named_from(parse.words, stop, term)]
    terms = _with_diseased_nodes(parse, terms)
    if len(terms) > 1:
        terms = _without_repeats(parse.words, terms)
    return [term for index, term in enumerate(terms) if _stands_alone(parse, terms, index)]


def _is_named_from(words: Sequence[str], first: int, term: Trigger) -> bool:
    """Whether a term is in the noun phrase at word `first`, or is a disease that "and" or "or" adds to it."""
    joints = set() if term.condition.kind == "symptom" else {"and", "or"}
    return first <= term.first and grammar().stops.intersection(words[first : term.first]) <= joints


def _with_diseased_nodes(parse: Parse, terms: list[Trigger]) -> list[Trigger]:
    """Keep a lymph node only if it is enlarged or diseased, and then drop the word that says so."""
    nodes = [term for term in terms if term.condition.role == "node"]
    if not nodes:
        return terms
    words, rules = parse.words, grammar()
    of_nodes = rules.diseased | rules.harmless
    others = [term for term in terms if term.condition.role == "node" or words[term.first] not in of_nodes]
    kept, spent = [], set()
    for node in nodes:
        low = max((term.stop for term in others if term.stop <= node.first), default=0)
        high = min((term.first for term in others if term.first >= node.stop), default=len(words))
        is_subheading = (
            node.first == 0
            and words[node.stop : node.stop + 1] == [":"]
            and any(term.first > node.first and term.condition.concept == node.condition.concept for term in terms)
        )
        if is_subheading or high == node.stop < len(words):
            continue  # "lymph nodes: no enlarged nodes", "lymph node metastasis"
        low = next((at + 1 for at in range(node.first - 1, low - 1, -1) if words[at] in rules.clause_ends), low)
        high = next((at for at in range(node.stop, high) if words[at] in rules.clause_ends), high)
        said = [at for at in range(low, high) if words[at] in of_nodes and not _is_of_organ(parse, at, node)]
        signs = [at for at in said if words[at] in rules.diseased and words[at - 1] != "non"]
        spent.update(said)
        if signs:
            is_predicate = any(word in rules.copulas or word in ("not", "none") for word in words[node.stop : signs[0]])
            is_claim = is_predicate or words[signs[0] : signs[0] + 2] == ["enlargement", "of"]
            kept.append(replace(node, claim=(signs[0], signs[0] + 1)) if is_claim else node)
        elif not said and any(low <= first < high for first in _high_measures(parse)):
            kept.append(node)
    kept += [term for term in terms if term.first not in spent and term.condition.role != "node"]
    return sorted(kept, key=lambda term: term.first)


def _high_measures(parse: Parse) -> list[int]:
    """The first word of each size or SUV that makes a node a finding."""
    large = [size.first for size in find_measurements(parse) if _is_large(size)]
    return large + [uptake.first for uptake in find_uptakes(parse) if uptake.value >= _AVID_SUV]


def _is_large(size: Measurement) -> bool:
    return size.is_size and max(size.mm, default=_ENLARGED_MM) >= _ENLARGED_MM


def _is_of_organ(parse: Parse, at: int, node: Trigger) -> bool:
    """Whether the word at `at` is not about the node: "ENLARGED spleen and small nodes", "the liver is ENLARGED"."""
    words, rules = parse.words, grammar()
    start = phrase_start(words, at)
    if start <= node.first < at or (at < node.first and phrase_start(words, node.first) <= at):
        return False
    if at < node.first and start and words[start - 1] in (*rules.copulas, "not") and words[at + 1] in rules.stops:
        return words[start - 2] != "there"
    return any(
        at < first and phrase_start(words, first) <= at and not words[stop - 1].endswith(ADJECTIVE_ENDINGS)
        for first, stop, _ in parse.find(places())
    )


def _without_repeats(words: Sequence[str], terms: list[Trigger]) -> list[Trigger]:
    """Of two words that name one finding, as in "abscess formation" or "foci of calcification", keep the better."""
    kept: list[Trigger] = []
    for term in terms:
        last = kept[-1] if kept else None
        if last is None or last.is_adjective or term.is_adjective:
            kept.append(term)
            continue
        between, alike = words[last.stop : term.first], last.condition.type == term.condition.type
        is_weaker = term.condition.role in _WEAK and last.condition.role not in ("generic", "vague")
        if not between and (is_weaker or words[term.first : term.stop] == ["filling"]):
            continue  # also "a lesion FILLING the sinus"
        is_compound = alike and (term.condition.type == "Lesion" or last.condition.weight == "minor")
        is_amount = between[:1] == ["of"] and len(between) < 3 and last.condition.concept == "focus"
        if is_amount or (not between and (is_compound or last.condition.role in _WEAK)):
            kept[-1] = term
        elif between == ["("] and last.condition.concept == term.condition.concept:
            continue  # an abbreviation
        elif last.first == 0 and ":" in between[:3] and last.condition.concept == term.condition.concept:
            kept[-1] = term  # "Nodule 2: spongiform nodule"
        else:
            kept.append(term)
    return kept


def _stands_alone(parse: Parse, terms: list[Trigger], index: int) -> bool:
    term, words, rules = terms[index], parse.words, grammar()
    role, following = term.condition.role, words[term.stop] if term.stop < len(words) else ","
    if following in ("like", "free") and all(other.first != term.stop for other in terms):
        return False
    if following == "of" and index + 1 < len(terms) and phrase_start(words, terms[index + 1].first) <= term.stop + 2:
        cues = parse.find(modifiers().trends)
        if any(trend and first <= term.first and term.stop <= stop for first, stop, trend in cues):
            return False  # "interval enlargement of the cyst"
    if not _PHYSIOLOGIC.isdisjoint(words):
        leading = words[phrase_start(words, term.first) : term.first]
        if not _PHYSIOLOGIC.isdisjoint(leading) and "non" not in leading:
            return False
    if term.stop - term.first == 1 and words[term.first] in rules.predicates and not _is_predicate(words, term):
        return False
    if role in ("neutral", "vague", "state") and _is_normal(words, term):
        return False
    if term.is_adjective:
        return not _describes_next(words, terms, index) and not _describes_last(parse, terms, index)
    if role in ("neutral", "vague"):
        ends_phrase = following in rules.stops or following in rules.parts or not following.isalpha()
        ends_phrase = ends_phrase or any(first == term.stop for first, _ in find_phrases(parse, "nearby"))
        return (ends_phrase or following.endswith("ly")) and not (role == "vague" and words[term.first - 1] == "in")
    return True


def _is_predicate(words: Sequence[str], term: Trigger) -> bool:
    """Whether an adjective ends its phrase, after a verb like "is" that has a subject."""
    rules = grammar()
    if term.stop < len(words) and words[term.stop] not in rules.stops:
        return False
    lead = [word for word in words[: term.first] if not word.endswith("ly") and word != "not"]
    if lead[-1:] in (["and"], [","]):
        del lead[-2:]  # "is small and ECHOGENIC"
    return len(lead) > 1 and lead[-1] in rules.copulas and "there" not in lead[-3:]


def _is_normal(words: Sequence[str], term: Trigger) -> bool:
    rules = grammar()
    start = phrase_start(words, term.first)
    if start > 1 and words[start - 1] in rules.joints:
        start = phrase_start(words, start - 2)  # "normal size and enhancement"
    following = words[term.stop : term.stop + 4]
    said = [*words[start : term.first], *(following if following and following[0] in rules.copulas else ())]
    if following and following[0] in rules.locatives:  # "uptake in the bowel and ureters is physiologic"
        ends = rules.clause_ends | {",", "which", "that", "whose", "with"}
        rest = list(takewhile(lambda word: word not in ends, words[term.stop :]))
        verb = next((at for at, word in enumerate(rest) if word in rules.copulas), len(rest))
        verdict = [word for word in rest[verb + 1 :] if word not in ("a", "within")][:1]
        is_subject = rest[verb - 1 : verb] != ["and"] and ("and", "the") not in pairwise(rest[:verb])
        said += [word for word in verdict if word in _PHYSIOLOGIC or (word == "normal" and is_subject)]
    return not rules.normal.isdisjoint(said) and "non" not in said


def _describes_next(words: Sequence[str], terms: list[Trigger], index: int) -> bool:
    """Whether an adjective stands in the noun phrase of a later trigger: "calcified, irregular left lung nodule"."""
    rules, term = grammar(), terms[index]
    noun = next((later for later in terms[index + 1 :] if not later.is_adjective), None)
    if noun is None:
        return False
    start = phrase_start(words, term.first)
    attributive = start == 0 or not (words[start - 1] in rules.copulas or words[start - 1] == "not")
    is_bracketed = words[term.stop] == "(" and ")" in words[term.stop : noun.first]  # "an avid (SUV 8) nodule"
    for at in range(words.index(")", term.stop) + 1 if is_bracketed else term.stop, noun.first):
        if words[at] in rules.articles:
            return False
        if words[at] in rules.stops:
            after_adjective = at == term.stop or words[at - 1].endswith(("al", "ic", "ar", "ous", "ed", "ly", ","))
            if not (attributive and after_adjective and words[at] in rules.joints):
                return False
    return True


def _describes_last(parse: Parse, terms: list[Trigger], index: int) -> bool:
    """Whether an adjective is said of an earlier trigger, "the nodule is calcified", and not of a place or a part."""
    term, words, rules = terms[index], parse.words, grammar()
    noun = next((last for last in reversed(terms[:index]) if not last.is_adjective), None)
    if noun is None:
        return False
    if term.condition.role == "descriptor":
        return True
    if not rules.parts.isdisjoint(words[term.stop : term.stop + 1]):
        return False
    for first, stop, _ in parse.find(places()):
        is_object = first >= term.stop and phrase_start(words, first) <= term.stop + 2
        is_subject = word_before(words, first) not in rules.locatives or "which" in words[stop : term.first]
        if is_object or (noun.stop <= first and stop <= term.first and is_subject):
            return False
    return True
