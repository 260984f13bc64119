"""What the rules and the vocabulary say of a sentence, as numbers that the tagger reads beside the words."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from hilum.records import Anatomy, Category, Finding, FindingType
from hilum.tasks.findings.learned.tags import to_tags
from hilum.tasks.findings.learned.words import Words, argument_words, by_sentence, overlap
from hilum.tasks.findings.rules import Mention, describe_mentions
from hilum.terminology.anatomy import CATEGORIES, places
from hilum.terminology.conditions import Role, conditions
from hilum.text.document import Document
from hilum.text.memo import once
from hilum.text.sections import OBSERVED
from hilum.text.sentences import Sentence

Hints = NDArray[np.int64]
"""One row for each word, and one column for each hint."""

Priors = NDArray[np.float32]

TYPES: tuple[FindingType, ...] = get_args(FindingType)
PAIRS = list(CATEGORIES.values())
_PAIR_INDEX = {pair: index for index, pair in enumerate(PAIRS)}
_ROLES = get_args(Role)
_REACH = 12

WORD_HINTS = (2 * len(TYPES) + 1, len(TYPES) * len(_ROLES) + 1, 3, 3)
"""How many values each hint has: the rules' trigger tag, the term's type and role, the place tag, and the section."""

LINK_HINTS = (3, 2 * _REACH + 1, 2, 4)
"""For one trigger: the rules' anatomy tag, the distance, being a trigger, and how many triggers lie between."""

PRIORS = 5
"""Sources that favour some categories for a place: see `category_priors`."""

BY_RULES = 0
"""The rules' own answer comes first among word hints, link hints and priors."""

BY_VOCABULARY = slice(3)
"""The word hints and priors that are lost when the vocabulary lacks a word."""


class Site(NamedTuple):
    words: Words
    pair: int
    """An index into PAIRS."""


class Link(NamedTuple):
    """One of a sentence's `triggers`, whose places are to be found, and the rules' answer."""

    document: Document
    sentence: Sentence
    trigger: Words
    triggers: Sequence[Words]
    by_rules: Sequence[Site]


def links(document: Document, mentions: Sequence[Mention]) -> Iterator[Link]:
    """One for each trigger, in the order of the text."""
    placed = by_sentence(document, describe_mentions(document, mentions))
    for sentence in document.sentences:
        triggers = [trigger for trigger, _ in placed[sentence.start]]
        for trigger, finding in placed[sentence.start]:
            yield Link(document, sentence, trigger, triggers, sites(document, sentence, finding.anatomy))


def sites(document: Document, sentence: Sentence, anatomy: Sequence[Anatomy]) -> list[Site]:
    located = ((argument_words(document, sentence, place), place) for place in anatomy)
    return [Site(words, _PAIR_INDEX[Category(place.parent, place.child)]) for words, place in located if words]


def trigger_tags(sentence: Sentence, findings: Sequence[tuple[Words, Finding]]) -> list[int]:
    return to_tags([(words, TYPES.index(finding.type)) for words, finding in findings], len(sentence.parse.words))


def site_tags(found: Sequence[Site], length: int) -> list[int]:
    return to_tags([(site.words, 0) for site in found], length)


def word_hints(sentence: Sentence, by_rules: Sequence[tuple[Words, Finding]]) -> Hints:
    parse, length = sentence.parse, len(sentence.parse.words)
    terms = [0] * length
    for first, stop, term in parse.find(conditions()):
        if term is not None:
            terms[first:stop] = [1 + TYPES.index(term.type) * len(_ROLES) + _ROLES.index(term.role)] * (stop - first)
    named = to_tags([((first, stop), 0) for first, stop, _ in parse.find(places())], length)
    section = 1 if sentence.section in OBSERVED else 2 if sentence.section == "indication" else 0
    return np.array([trigger_tags(sentence, by_rules), terms, named, [section] * length]).T


def link_hints(link: Link) -> Hints:
    (first, stop), length = link.trigger, len(link.sentence.parse.words)
    position = np.arange(length)
    distance = np.minimum(position - first, 0) + np.maximum(position - stop + 1, 0)
    tags = np.array(to_tags([(words, 0) for words in link.triggers], length))
    begun = np.cumsum(tags == 1)
    between = np.minimum(abs(begun - begun[first]), 3)
    return np.array([site_tags(link.by_rules, length), distance.clip(-_REACH, _REACH) + _REACH, tags > 0, between]).T


def category_priors(link: Link, words: Words) -> Priors:
    """How far each source favours each category for a place, as [source, category].

    The sources are the rules' answer, the usual sense and all senses of the place's own words, and the other places
    that the sentence and the report name.
    """
    priors = np.zeros((PRIORS, len(PAIRS)), np.float32)
    priors[BY_RULES, [site.pair for site in link.by_rules if overlap(site.words, words)]] = 1
    for first, stop, senses in link.sentence.parse.find(places()):
        pairs = [_PAIR_INDEX[sense.category] for sense in senses]
        if overlap((first, stop), words):
            priors[1, pairs[0]] = priors[2, pairs] = 1
        elif len(pairs) == 1:
            priors[3, pairs] = 1
    priors[4] = _named_in_report(link.document)
    return priors


@once
def _named_in_report(document: Document) -> NDArray[np.float32]:
    named = (senses for sentence in document.sentences for _, _, senses in sentence.parse.find(places()))
    pairs = np.array([_PAIR_INDEX[senses[0].category] for senses in named if len(senses) == 1], np.int64)
    counts = np.bincount(pairs, minlength=len(PAIRS))
    shares: NDArray[np.float32] = np.sqrt(counts / max(counts.max(), 1)).astype(np.float32)
    return shares
