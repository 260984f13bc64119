"""What one sentence says of the label classes, whatever report it stands in."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hilum.records import Assertion
from hilum.tasks.labels.places import Where, where_is
from hilum.tasks.labels.terms import LabelTerms, Term
from hilum.terminology.lexicon import Match
from hilum.text.assertion import Verdict, assess
from hilum.text.parse import Parse

_LIST_WORDS = frozenset((",", "and", "or", "with", "/"))
_COPULAS = frozenset(("is", "are", "appear", "remain", "look", "seem", "was", "were"))
_CLAUSE_ENDS = frozenset((";", "with", "but", "and", "no", "without"))


class Mention(NamedTuple):
    """Spans are in words. `where` is "chest", or "unknown" if only the rest of the report can tell."""

    label: str
    assertion: Assertion
    span: tuple[int, int]
    cue: tuple[int, int] | None
    where: Where


class _Candidate(NamedTuple):
    asked: tuple[int, int]
    """The words whose assertion counts: a phrase, or what is said of a site."""
    span: tuple[int, int]
    term: Term


def find_mentions(parse: Parse, terms: LabelTerms) -> list[Mention]:
    matches = terms.lexicon.find(parse.words)
    candidates = []
    for index, (first, stop, meanings) in enumerate(matches):
        for term in meanings:
            if term.pair < 0:
                candidates.append(_Candidate((first, stop), (first, stop), term))
            elif term.role == "site" and (paired := _pair(parse.words, matches, index, term, terms)):
                candidates.append(paired)
    if not candidates:
        return []
    if len(candidates) > 1:
        candidates = _without_repeats(parse.words, sorted(candidates))
    spans = list(dict.fromkeys(candidate.asked for candidate in candidates))
    verdicts = dict(zip(spans, assess(parse, spans, terms.cues), strict=True))
    return list(_mentions(parse, candidates, verdicts, terms))


def _mentions(
    parse: Parse, candidates: list[_Candidate], verdicts: dict[tuple[int, int], Verdict], terms: LabelTerms
) -> Iterator[Mention]:
    for asked, span, term in candidates:
        assertion, cue = verdicts[asked].assertion, verdicts[asked].cue
        if assertion is None or _is_cancelled(parse.words, span, terms.unless[term.label]):
            continue
        if term.role in ("normal", "denied_by"):
            if assertion == "absent" and cue and cue[1] >= asked[0] - 1:
                continue  # "not normal" does not say how
            assertion, cue = "absent", asked
        elif term.role == "borderline" and assertion == "present":
            assertion, cue = "possible", asked
        where = where_is(parse, span, term.label, terms) if term.role == "ambiguous" else "chest"
        if where != "elsewhere":
            yield Mention(term.label, assertion, span, cue, where)


def _without_repeats(words: list[str], candidates: list[_Candidate]) -> list[_Candidate]:
    """Join "nodule or mass", which leaves no doubt of the class; drop a field's label if its answer names the class."""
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
    if ":" not in words:
        return kept
    colon = words.index(":")
    answered = {candidate.term.label for candidate in kept if candidate.asked[0] > colon}
    return [c for c in kept if c.asked[0] > colon or c.term.label not in answered or colon > 5]


def _is_cancelled(words: list[str], span: tuple[int, int], unless: set[str]) -> bool:
    """Whether a word like "calcified" describes the mention, from before it or after."""
    if unless.isdisjoint(words):
        return False
    first, stop = span
    for step, indices in ((-1, range(first - 1, max(first - 8, -1), -1)), (1, range(stop, len(words)))):
        for index in indices:
            if words[index] in _CLAUSE_ENDS and words[index - 1] not in ("consistent", "compatible", "keeping"):
                break
            if step < 0 and words[index] in (",", "or", "granuloma"):
                break
            if words[index] in unless:
                qualifiers = words[max(index - 2, 0) : index]
                return {"non", "not", "partially", "partly", "or", "versus"}.isdisjoint(qualifiers)
    return False


def _pair(
    words: list[str], matches: Sequence[Match[tuple[Term, ...]]], at: int, site: Term, terms: LabelTerms
) -> _Candidate | None:
    """What is said of the site `matches[at]`: just before it, or else after it."""
    first, stop, _ = matches[at]
    sites = {index for a, b, meanings in matches if any(t.role == "site" for t in meanings) for index in range(a, b)}

    def loose(start: int, end: int) -> list[str]:
        return [words[i] for i in range(start, end) if i not in sites and not _is_glue(words[i], terms)]

    def said(found: Sequence[Match[tuple[Term, ...]]]) -> tuple[int, int, Term] | None:
        return next(((a, b, t) for a, b, ts in found for t in ts if t.pair == site.pair and t.role != "site"), None)

    before, after = said(matches[at - 1 :: -1] if at else ()), said(matches[at + 1 :])
    if after:
        gap = words[stop : after[0]]
        verb = next((stop + i for i, word in enumerate(gap) if word in _COPULAS), None)
        in_subject = verb is not None and not {"with", "but", ";"}.intersection(words[stop:verb])
        resumes = verb if in_subject and verb is not None and _LIST_WORDS.intersection(words[stop:verb]) else stop
        describes_next = after[1] < len(words) and (after[1] in sites or loose(after[1], min(after[1] + 2, len(words))))
        crosses = _LIST_WORDS.intersection(words[resumes : after[0]])
        restarts = verb is not None and any(i in sites for i in range(verb, after[0]))
        if not loose(resumes, after[0]) and not (crosses and describes_next and words[after[1]] != "in") and not restarts:
            if not (before and before[1] == first and "," in gap):
                return _Candidate(after[:2], (first, after[1]), after[2])
    if before:
        gap = words[before[1] : first]
        is_predicate = gap[:1] in ([","], ["and"], ["but"]) and (before[0] - 1 in sites or _COPULAS.intersection(words[: before[0]]))
        if not loose(before[1], first) and not is_predicate and not _COPULAS.intersection(gap):
            return _Candidate(before[:2], (before[0], stop), before[2])
    return None


def _is_glue(word: str, terms: LabelTerms) -> bool:
    return word in terms.glue or word.endswith("ly") or word[0].isdigit()
