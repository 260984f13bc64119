"""What one sentence says of the label classes, whatever report it stands in."""

from collections.abc import Iterator
from typing import NamedTuple

from hilum.records import Assertion, Span
from hilum.tasks.labels.pairs import Pairing
from hilum.tasks.labels.places import where_is
from hilum.tasks.labels.terms import LabelTerms, Term
from hilum.terminology.words import word_set
from hilum.text.assertion import Verdict, assess
from hilum.text.parse import Parse

_PLACED = ("ambiguous", "anywhere", "signs", "placed")
_CLAUSE_ENDS = frozenset((";", "with", "but", "and", "no", "without"))
_JOINTS = (",", "and", "or", "/", "versus", "vs")
_ALL_IS_WELL = word_set("lungs costophrenic angles bones are is clear sharp intact normal unremarkable not applicable")
_NOT_WHOLLY = frozenset(("non", "not", "noncalcified", "partially", "partly", "or", "versus", "vs"))
_EXPLAINS = frozenset(("due", "secondary", "related", "attributable", "correspond", "corresponding", "thought", "felt"))
_OTHER_THINGS = frozenset(("node", "aorta", "aortic", "plaque"))


class Mention(NamedTuple):
    """Spans count from the start of the sentence. Unless `in_chest`, only the rest of the report can tell."""

    label: str
    assertion: Assertion
    span: Span
    cue: Span | None
    in_chest: bool


class _Candidate(NamedTuple):
    asked: tuple[int, int]
    """The words whose assertion counts: a phrase, or what is said of a site."""
    span: tuple[int, int]
    term: Term


def find_mentions(parse: Parse, terms: LabelTerms) -> list[Mention]:
    matches = terms.lexicon.find(parse.words)
    candidates = []
    pairing = None
    for index, (first, stop, meanings) in enumerate(matches):
        for term in meanings:
            if term.pair < 0:
                candidates.append(_Candidate((first, stop), (first, stop), term))
                if parse.words[first] == "pleural" and stop - first == 2:
                    candidates += _also_pleural(parse.words, stop + 1, terms)
            elif term.role == "site":
                pairing = pairing or Pairing(parse.words, matches, terms)
                if said := pairing.said_of(index, term):
                    candidates.append(_Candidate(said[:2], (min(first, said[0]), max(stop, said[1])), said[2]))
    if not candidates:
        return []
    if len(candidates) > 1:
        candidates = _without_repeats(parse.words, sorted(candidates))
    if ":" in parse.words[:6]:
        candidates = _without_headings(parse.words, candidates, terms)
    spans = list(dict.fromkeys(candidate.asked for candidate in candidates))
    verdicts = dict(zip(spans, assess(parse, spans, terms.cues), strict=True))
    return list(_mentions(parse, candidates, verdicts, terms))


def _also_pleural(words: list[str], at: int, terms: LabelTerms) -> list[_Candidate]:
    """The word at `at`, if it is the last of "pleural effusion or THICKENING", which names nothing by itself."""
    if words[at : at + 2] not in (["thickening"], ["fluid"], ["thickening", ","]) or words[at - 1] not in _JOINTS:
        return []
    found = [meanings for *span, meanings in terms.lexicon.find(["pleural", words[at]]) if span == [0, 2]]
    return [_Candidate((at, at + 1), (at, at + 1), term) for meanings in found for term in meanings if term.pair < 0]


def _mentions(
    parse: Parse, candidates: list[_Candidate], verdicts: dict[tuple[int, int], Verdict], terms: LabelTerms
) -> Iterator[Mention]:
    names_chest_finding = any(term.role == "phrases" and term.label not in terms.harmless for *_, term in candidates)
    for asked, span, term in candidates:
        assertion, cue = verdicts[asked].assertion, verdicts[asked].cue
        if (at := _cancelling_word(parse.words, span, terms.unless[term.label], terms.projections)) is not None:
            [cancel] = assess(parse, [(at, at + 1)], terms.cues)
            is_dense = (
                cancel.assertion == "possible"
                and "dense" in parse.words[max(span[0] - 4, 0) : span[0]]
                and parse.words[at] != "calcified"
            )
            if assertion != "present" or cancel.assertion == "present" or is_dense:
                continue
            if cancel.assertion == "possible":  # "a nodule, likely a granuloma"
                assertion, cue = "possible", cancel.cue
        if assertion is None:
            continue
        if term.role in ("normal", "denied_by"):
            if assertion == "absent" and cue and "not" in parse.words[cue[0] : asked[0]]:
                continue  # "not normal" does not say how
            assertion, cue = "absent", asked
        elif term.role == "borderline" and assertion == "present":
            assertion, cue = "possible", asked
        where = where_is(parse, span, term, terms) if term.role in _PLACED else "chest"
        if where != "elsewhere":
            yield Mention(
                term.label,
                assertion,
                parse.span(*span),
                cue and parse.span(*cue),
                where == "chest" or names_chest_finding,
            )


def _without_repeats(words: list[str], candidates: list[_Candidate]) -> list[_Candidate]:
    """Join "nodule or mass", which leaves no doubt of the class. A sign yields to the class's name."""
    kept: list[_Candidate] = []
    for candidate in candidates:
        (first, stop), last = candidate.span, kept[-1] if kept else None
        if last and last.term.label == candidate.term.label and last.term.pair < 0 and candidate.term.pair < 0:
            between = words[last.span[1] : first]
            if between in (["or"], ["/"]):
                joined = (last.span[0], stop)
                kept[-1] = _Candidate(joined, joined, max(last.term, candidate.term, key=lambda t: t.role == "phrases"))
                continue
        kept.append(candidate)
    named = {c.term.label for c in kept if c.term.role != "signs"}
    return [c for c in kept if c.term.role != "signs" or c.term.label not in named]


def _without_headings(words: list[str], candidates: list[_Candidate], terms: LabelTerms) -> list[_Candidate]:
    """A template's heading affirms nothing if its answer names the class, or only says that all is well.

    As in "Effusion/pneumothorax: small effusion" and "Consolidation: lungs are clear". Nor does "Lines:" alone.
    """
    colon = words.index(":")
    answer, below = words[colon + 1 :], [c for c in candidates if c.asked[0] >= colon]
    headed = {c.term.label for c in candidates if c.asked[0] < colon}
    named = headed.intersection(c.term.label for c in below)
    is_choice = bool(named) and not {"/", "or"}.isdisjoint(words[:colon])
    is_well = _ALL_IS_WELL.issuperset(answer) and bool(answer) and terms.harmless.isdisjoint(headed)
    if is_choice or is_well or (not answer and terms.harmless.issuperset(headed)):
        return below
    return [c for c in candidates if c.asked[0] >= colon or c.term.label not in named]


def _cancelling_word(
    words: list[str], span: tuple[int, int], unless: set[str], projections: frozenset[str]
) -> int | None:
    """Where a word like "calcified" describes the mention, from before it or after."""
    if unless.isdisjoint(words):
        return None
    first, stop = span
    for step, indices in ((-1, range(first - 1, max(first - 8, -1), -1)), (1, range(stop, len(words)))):
        for index in indices:
            if words[index] in _CLAUSE_ENDS and words[index - 1] not in ("consistent", "compatible", "keeping"):
                break
            if step < 0 and words[index] in (",", "or", "granuloma", "the"):
                break
            if words[index] in unless:
                qualifiers, following = set(words[max(index - 3, 0) : index]), words[index + 1 : index + 5]
                is_beside = step > 0 and _is_landmark(words, index, projections)
                is_listed = step > 0 and words[index - 1] == "," and not _OTHER_THINGS.isdisjoint(following)
                return None if is_beside or is_listed or qualifiers & _NOT_WHOLLY else index
    return None


def _is_landmark(words: list[str], at: int, projections: frozenset[str]) -> bool:
    """Whether the word is in a phrase that only places the mention: "lateral to the known CALCIFIED granuloma"."""
    article = next((index for index in range(at - 1, max(at - 4, 1), -1) if words[index] in ("the", "a")), at)
    return words[article - 1] in projections and words[article - 2] not in _EXPLAINS
