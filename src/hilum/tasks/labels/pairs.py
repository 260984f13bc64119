"""Findings that take two words some way apart: a site, and what is said of it."""

from collections.abc import Iterable, Sequence

from hilum.tasks.labels.terms import LabelTerms, Term
from hilum.terminology.lexicon import Match

_LIST_WORDS = frozenset((",", "and", "or", "with", "/"))
_COPULAS = frozenset(("is", "are", "appear", "remain", "look", "seem", "was", "were"))
_NOT_IN_A_SUBJECT = frozenset(("with", "but", ";", "there", "no"))


class Pairing:
    """Ties each site in one sentence to what is said of it."""

    def __init__(self, words: list[str], matches: Sequence[Match[tuple[Term, ...]]], terms: LabelTerms) -> None:
        self.words, self.matches, self.glue = words, matches, terms.glue
        self.sites = {
            index for first, stop, meanings in matches for term in meanings if term.role == "site"
            for index in range(first, stop)
        }  # fmt: skip

    def said_of(self, at: int, site: Term) -> Match[Term] | None:
        """The qualifier of the site `matches[at]`: the one after it, else the one before."""
        first, stop, _ = self.matches[at]
        before = _first_qualifier(reversed(self.matches[:at]), site)
        after = _first_qualifier(self.matches[self._after_aside(at) :], site)
        if before and not self._precedes(before, first):
            before = None
        if after and self._follows(after, stop) and not (before and "," in self.words[stop : after[0]]):
            return after
        return before

    def _after_aside(self, at: int) -> int:
        """The first match after the site and any aside, as in "the heart, which was normal before, is enlarged"."""
        stop = self.matches[at][1]
        if self.words[stop : stop + 2] != [",", "which"] or "," not in self.words[stop + 1 :]:
            return at + 1
        end = self.words.index(",", stop + 1)
        return next((index for index, match in enumerate(self.matches) if match[0] > end), at + 1)

    def _only_glue(self, start: int, end: int) -> bool:
        for index in range(start, min(end, len(self.words))):
            word = self.words[index]
            if not (word in self.glue or index in self.sites or word.endswith("ly") or word[0].isdigit()):
                return False
        return True

    def _precedes(self, qualifier: Match[Term], site_first: int) -> bool:
        """As in "enlargement of the heart", and not "the aorta is enlarged and the heart ..."."""
        first, stop, _ = qualifier
        gap = self.words[stop:site_first]
        is_predicate = gap[:1] in ([","], ["and"], ["but"]) and first > 0 and self.words[first - 1] not in (",", ":")
        if is_predicate and (first - 1 in self.sites or not _COPULAS.isdisjoint(self.words[:first])):
            return False
        return self._only_glue(stop, site_first) and _COPULAS.isdisjoint(gap) and "without" not in gap

    def _follows(self, qualifier: Match[Term], site_stop: int) -> bool:
        """As in "the heart and lungs are normal", and not "the heart is stable, large effusion"."""
        words, (first, stop, _) = self.words, qualifier
        verbs = [index for index in range(site_stop, first) if words[index] in _COPULAS]
        start = site_stop
        if verbs:
            verb = verbs[-1] if words[site_stop : site_stop + 2] == [",", "which"] else verbs[0]
            if not self.sites.isdisjoint(range(verb, first)):
                return False
            joined = words[site_stop] in _LIST_WORDS or words[site_stop] in (
                "at",
                "in",
                "size",
                "silhouette",
                "contour",
            )
            if joined and _NOT_IN_A_SUBJECT.isdisjoint(words[site_stop:verb]):
                start = verb
        if not self._only_glue(start, first):
            return False
        if _LIST_WORDS.isdisjoint(words[start:first]) or stop == len(words) or words[stop] in ("in", "for", ",", "and"):
            return True
        return stop not in self.sites and self._only_glue(stop, stop + 3)


def _first_qualifier(matches: Iterable[Match[tuple[Term, ...]]], site: Term) -> Match[Term] | None:
    for first, stop, meanings in matches:
        for term in meanings:
            if term.pair == site.pair and term.role != "site":
                return first, stop, term
    return None
