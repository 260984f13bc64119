"""Findings that take two words some way apart: a site, and what is said of it."""

from collections.abc import Iterable, Sequence
from itertools import takewhile

from hilum.tasks.labels.terms import LabelTerms, Term
from hilum.terminology.lexicon import Match

_LIST_WORDS = frozenset((",", "and", "or", "with", "/"))
_COPULAS = frozenset(("is", "are", "appear", "remain", "look", "seem", "was", "were"))
_SUBJECT_GOES_ON = _LIST_WORDS | {"at", "in", "along", "throughout", "size", "silhouette", "contour"}
_PHRASE_ENDS = frozenset((",", ";", "with", "without", "no", "but"))
_OTHER_PARTS = frozenset(("node", "artery", "aorta", "thyroid", "hilum"))
_NOT_IN_A_SUBJECT = frozenset(("with", "but", ";", "there", "no"))


class Pairing:
    """Ties each site in one sentence to what is said of it."""

    def __init__(self, words: list[str], matches: Sequence[Match[tuple[Term, ...]]], terms: LabelTerms) -> None:
        self.words, self.matches, self.glue = words, matches, terms.glue
        self.aside = range(0)
        self.sites = {
            index for first, stop, meanings in matches for term in meanings if term.role == "site"
            for index in range(first, stop)
        }  # fmt: skip

    def said_of(self, at: int, site: Term) -> Match[Term] | None:
        """The qualifier of the site `matches[at]`: the one after it, else the one before."""
        first, stop, _ = self.matches[at]
        before = _first_qualifier(reversed(self.matches[:at]), site)
        self.aside = _aside(self.words, stop)
        after = _first_qualifier((match for match in self.matches[at + 1 :] if match[0] not in self.aside), site)
        if before and not self._precedes(before, first):
            before = None
        if after and self._follows(after, stop) and not (before and "," in self.words[stop : after[0]]):
            return after
        return before

    def _only_glue(self, start: int, end: int) -> bool:
        for index in range(start, min(end, len(self.words))):
            word = self.words[index]
            if not (
                word in self.glue
                or index in self.sites
                or index in self.aside
                or word.endswith("ly")
                or word[0].isdigit()
            ):
                return False
        return True

    def _precedes(self, qualifier: Match[Term], site_first: int) -> bool:
        """As in "enlargement of the heart", and not "the aorta is enlarged and the heart ..."."""
        first, stop, _ = qualifier
        gap = self.words[stop:site_first]
        has_subject = min(self.sites) < first or not _COPULAS.isdisjoint(self.words[:first])
        if gap[:1] in ([","], ["and"], ["but"]) and has_subject and self.words[first - 1] not in (",", ":"):
            return False
        if "," in gap and qualifier[2].role != "normal" and gap[0] != ",":
            return False  # "enlarged heart, mediastinum stable"
        is_placed = _COPULAS.isdisjoint(gap) or not {"in", "within", "of", "occupy"}.isdisjoint(gap)
        return is_placed and self._only_glue(stop, site_first)

    def _follows(self, qualifier: Match[Term], site_stop: int) -> bool:
        """As in "the heart and lungs are normal", and not "the heart is stable, large effusion"."""
        words, (first, stop, _) = self.words, qualifier
        verbs = [index for index in range(site_stop, first) if words[index] in _COPULAS and index not in self.aside]
        start = site_stop
        if verbs:
            verb = verbs[0]
            if not self.sites.isdisjoint(range(verb, first)):
                return False
            if words[site_stop] in _SUBJECT_GOES_ON and _NOT_IN_A_SUBJECT.isdisjoint(words[site_stop:verb]):
                start = verb
            if words[verbs[-1] - 1] == "but":
                start = verbs[-1]  # "the heart is displaced but is normal in size"
        if not self._only_glue(start, first):
            return False
        if qualifier[2].role != "normal" and ":" in words[site_stop:first] and self._has_own_noun(stop):
            return False
        if _LIST_WORDS.isdisjoint(words[start:first]) or stop == len(words) or words[stop] in ("in", "for", ","):
            return True
        return stop not in self.sites and self._only_glue(stop, stop + 3)

    def _has_own_noun(self, stop: int) -> bool:
        """Whether a qualifier under a heading describes something else: "Mediastinum: ENLARGED subcarinal nodes"."""
        if self.words[stop : stop + 1] == ["and"] or "to" in self.words[stop : stop + 3]:
            return False
        phrase = takewhile(lambda at: self.words[at] not in _PHRASE_ENDS, range(stop, len(self.words)))
        return any(at in self.sites or self.words[at] in _OTHER_PARTS for at in phrase)


def _aside(words: list[str], site_stop: int) -> range:
    """A remark between commas just after a site: "the heart, allowing for technique, is enlarged"."""
    commas = [index for index in range(site_stop, len(words)) if words[index] == ","][:2]
    if len(commas) < 2 or commas[0] > site_stop + 2:
        return range(0)
    has_verb = not _COPULAS.isdisjoint([words[commas[0] - 1], *words[commas[1] + 1 : commas[1] + 2]])
    return range(commas[0], commas[1] + 1) if has_verb else range(0)


def _first_qualifier(matches: Iterable[Match[tuple[Term, ...]]], site: Term) -> Match[Term] | None:
    for first, stop, meanings in matches:
        for term in meanings:
            if term.pair == site.pair and term.role != "site":
                return first, stop, term
    return None
