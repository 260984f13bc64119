"""A node sentence cut into phrases, each with the things that it names, their places and at most one size."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec import Struct

from hilum.tasks.nodes.places import NOUNS, SEPARATORS, Place, find_places
from hilum.terminology.lexicon import Match
from hilum.terminology.node_words import Term, find_terms, word_classes
from hilum.text.measurements import Measurement, find_measurements, with_priors
from hilum.text.memo import once
from hilum.text.parse import Parse


class Noun(Struct, frozen=True, gc=False):
    """Something that can be measured or placed, with its role in nodes.toml.

    `link` is "equals" if it renames an earlier noun ("…, likely a node") and "unlike" if it is set against one.
    """

    first: int
    stop: int
    role: str
    link: str | None = None

    @property
    def is_node(self) -> bool:
        return self.role == "node" and self.link != "unlike"


class Phrase(Struct, frozen=True):
    """Words `first` to `stop - 1`. `opener` is the role of the separator before them."""

    first: int
    stop: int
    opener: str
    nouns: list[Noun]
    places: list[Place]
    size: Measurement | None


class Reading(Struct, frozen=True):
    parse: Parse
    nouns: list[Noun]
    places: list[Place]
    sizes: list[Measurement]
    """Current sizes and bookmarks."""
    phrases: list[Phrase]
    priors: dict[int, Measurement | None]
    """The prior size that goes with a current one, by the current one's first word."""

    def phrase_at(self, word: int) -> Phrase:
        return self.phrases[max(bisect_right(self.phrases, word, key=lambda phrase: phrase.first) - 1, 0)]

    def as_renamed(self, noun: Noun) -> Noun:
        """What the sentence goes on to call a noun: "a mass, likely a node", "the presumed node is a splenule"."""
        is_withdrawn = not word_classes().corrections.isdisjoint(self.parse.words)
        for later in self.nouns:
            if later.first <= noun.first or later.role == "pronoun":
                continue
            if not later.link:
                break
            if later.link == "equals" and (noun.role, later.role) == ("vague", "node"):
                return later
            if later.link == "equals" and later.role == "other" and (noun.role == "vague" or is_withdrawn):
                return later
        return noun


@once
def read(parse: Parse) -> Reading:
    measurements = find_measurements(parse)
    measured = {at for measurement in measurements for at in range(measurement.first, measurement.stop)}
    terms = [term for term in find_terms(parse.words) if term[0] not in measured and term[2].role != "ignore"]
    if "station" in parse.words:
        terms = sorted([*terms, *_bare_stations(parse.words, terms, measured)], key=lambda term: term[0])
    nouns, places = _nouns(parse.words, terms), find_places(parse, terms)
    sizes = [size for size in measurements if size.bookmark or (size.is_size and not size.prior)]
    phrases = [
        phrase
        for first, stop, opener in _stretches(terms, places, len(parse.words))
        for phrase in _one_size_each(parse.words, Phrase(first, stop, opener, nouns, places, None), sizes)
    ]
    priors = {size.first: prior for size, prior in with_priors([m for m in measurements if m.is_size and m.mm])}
    return Reading(parse, nouns, places, sizes, phrases, priors)


def _bare_stations(words: Sequence[str], terms: list[Match[Term]], measured: set[int]) -> Iterator[Match[Term]]:
    """The numbers that go on with a list of stations: the 7 of "stations 4R and 7"."""
    known = {at for first, stop, _ in terms for at in range(first, stop)}
    is_open = False
    for at, word in enumerate(words):
        if is_open and word.isdigit() and at not in known and at not in measured:
            yield from ((at, at + 1, term) for _, _, term in find_terms(["station", word]))
        is_open = word == "station" or (is_open and (word.isdigit() or word in ("r", "l", ",", "/", "and", "or")))


def _nouns(words: Sequence[str], terms: list[Match[Term]]) -> list[Noun]:
    nouns: list[Noun] = []
    link, name_stop = None, -1
    for first, stop, term in terms:
        role = "node" if term.role == "abbreviation" and first == name_stop else term.role
        if role == "name":
            name_stop = stop
        elif role == "landmark" and link == "equals" and words[first - 1] not in word_classes().prepositions:
            nouns.append(Noun(first, stop, "other", link))  # "the presumed node is a gonadal vein"
        elif role in ("equals", "unlike"):
            link = "unlike" if link == "unlike" or "not" in words[max(first - 2, 0) : first] else role
        elif role in ("relation", *SEPARATORS) and words[first] != "or":
            link = None
        elif role in NOUNS and role != "pronoun" and nouns and words[nouns[-1].stop : first] in ([], ["of"]):
            # "Nodal mass", "mass of lymph nodes" and "largest node" are one noun each.
            last = nouns.pop()
            roles = (last.role, role)
            is_node = "node" in roles and "procedure" not in roles
            nouns.append(Noun(last.first, stop, "node" if is_node else max(roles, key=NOUNS.index), last.link))
        elif role in NOUNS:
            is_host = role == "node" and nouns and nouns[-1].role == "vague" and _holds(words, terms, nouns[-1], first)
            nouns.append(Noun(first, stop, role, link or ("equals" if is_host else None)))
    return nouns


def _holds(words: Sequence[str], terms: list[Match[Term]], lesion: Noun, node: int) -> bool:
    """Whether the node word at `node` says what an earlier lesion is in: "metastasis IN A LEFT OBTURATOR node"."""
    named = {at for first, stop, term in terms if term.role == "name" for at in range(first, stop)}
    between = [words[at] for at in range(lesion.stop, node) if at not in named]
    rest = [word for word in between if word not in word_classes().filler and not word.isdigit()]
    return rest in (["in"], ["within"], ["to"], ["of"], ["involvement", "of"], ["("]) and lesion.stop not in named


def _stretches(terms: list[Match[Term]], places: list[Place], length: int) -> Iterator[tuple[int, int, str]]:
    """The words between separators, with the strongest separator before each stretch."""
    inside = {at for place in places for at in range(place.first, place.stop)}
    start, opener = 0, "clause"
    for first, stop, term in terms:
        if term.role in SEPARATORS and first not in inside:
            if first > start:
                yield start, first, opener
                opener = term.role
            start, opener = stop, min(opener, term.role, key=SEPARATORS.index)
    yield start, length, opener


def _one_size_each(words: Sequence[str], whole: Phrase, sizes: list[Measurement]) -> Iterator[Phrase]:
    """Cut a stretch between its sizes, and keep of the sentence's nouns and places those that fall in each part."""
    own = [size for size in sizes if whole.first <= size.first < whole.stop]
    named = [noun.first for noun in whole.nouns] + [place.first for place in whole.places]
    edges = [whole.first]
    for one, other in pairwise(own):
        # "A node [1] abuts the mass [2]" names each before its size, and "a [1] node abuts a [2] mass" after.
        if words[other.first - 1] in word_classes().articles:
            edges.append(other.first - 1)
        else:
            edges.append(one.stop if any(edges[-1] <= at < one.first for at in named) else other.first)
    for index, (first, stop) in enumerate(pairwise([*edges, whole.stop])):
        nouns = [noun for noun in whole.nouns if first <= noun.first < stop]
        places = [place for place in whole.places if first <= place.first < stop]
        yield Phrase(first, stop, "pause" if index else whole.opener, nouns, places, own[index] if own else None)
