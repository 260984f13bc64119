"""The gate: a learned draft must pass the checker, add nothing to the findings, and leave out nothing that matters.

The checker knows findings, sides and numbers. A model also repeats what it saw in other patients' reports: a name, a
date, advice, a comparison. So each phrase must also have its words from one sentence of this report's findings.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from hilum.tasks.impression.check import check_draft, findings_of, read_draft
from hilum.tasks.impression.claims import Claim, Passage
from hilum.tasks.impression.draft import outline
from hilum.tasks.impression.learned.stock import Stock
from hilum.tasks.impression.learned.words import DENIED, content, lists, meanings, quantities
from hilum.tasks.impression.ranking import Line, Rank
from hilum.tasks.impression.terms import Words, terms
from hilum.tasks.impression.wording import shorten
from hilum.text.document import Document
from hilum.text.parse import Parse, parse


class Verdict(NamedTuple):
    """Sentences of the findings are named by where they start."""

    supported: bool
    missing: frozenset[int] = frozenset()
    """The sentences that matter and are left out."""
    sources: frozenset[int] = frozenset()
    """The sentences that the text is taken from."""
    has_stock: bool = False

    @property
    def passes(self) -> bool:
        return self.supported and not self.missing


class _Source(NamedTuple):
    """A sentence of the findings: its phrases as written and as the rules word them, and all their words."""

    line: Line
    heading: Words
    phrases: list[Words]
    words: Words


class Grounds:
    """What one report's findings allow a draft to say, and what they require of it."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.outline = outline(document, findings_of(document).claims)

    @cached_property
    def _stock(self) -> Stock:
        return Stock(self.document, self.outline)

    @cached_property
    def _sources(self) -> list[_Source]:
        sources = []
        for line in self.outline.lines:
            sentence, count = line.sentence.parse, len(line.readings)
            wordings = [sentence]
            if line.claims:
                wordings.append(parse(shorten(sentence, [True] * count, [False] * count)))
                wordings += [parse(claim.name) for claim in line.claims]
            phrases = [phrase for wording in wordings for phrase in content(wording, self.document.vocabulary)]
            heading = frozenset[str]().union(*content(parse(line.heading), self.document.vocabulary))
            sources.append(_Source(line, heading, phrases, heading.union(*phrases)))
        return sources

    @cached_property
    def required(self) -> frozenset[int]:
        """The sentences that a draft must not leave out."""
        return self.judge("").missing

    def judge(self, text: str) -> Verdict:
        """Of a whole draft, or of any part of one."""
        passage = read_draft(text, self.document.vocabulary)
        sources: set[int] = set()
        words: set[str] = set()
        has_stock = False
        for sentence in passage.sentences:
            stock = self._stock.find(sentence.parse)
            has_stock |= stock is not None
            phrases = content(sentence.parse, self.document.vocabulary, stock.words if stock else range(0))
            found = [self._source_of(phrase, phrases, sentence.parse) for phrase in phrases if phrase]
            if None in found or not (stock.holds if stock else found):
                return Verdict(False)
            sources.update(source.line.sentence.start for source in found if source)
            words.update(*phrases)
        problems = check_draft(self.document, text)
        if any(problem.kind != "omitted" for problem in problems) or not self._keeps_quantities(passage):
            return Verdict(False)
        omitted = (self.document.locate(at.start, at.end) for problem in problems if (at := problem.in_findings))
        missing = chain((place[0].start for place in omitted if place), self._left_out(passage, words))
        return Verdict(True, frozenset(missing), frozenset(sources), has_stock)

    def _source_of(self, phrase: Words, phrases: Sequence[Words], sentence: Parse) -> _Source | None:
        """Of the sentences that say what the phrase says, the one most like the draft's."""
        fitting = [source for source in self._sources if phrase <= source.words and _keeps_degrees(phrase, source)]
        if not terms().normal.isdisjoint(phrase) or any(word.startswith(DENIED) for word in phrase):
            fitting = [source for source in fitting if _is_no_wider(phrase, phrases, sentence, source)]
        said = set(sentence.words)
        return max(fitting, key=lambda source: len(said.intersection(source.line.sentence.parse.words)), default=None)

    def _keeps_quantities(self, draft: Passage) -> bool:
        given = {quantity for sentence in draft.sentences for quantity in quantities(sentence.parse)}
        return not given or given <= {q for line in self.outline.lines for q in quantities(line.sentence.parse)}

    def _left_out(self, draft: Passage, words: set[str]) -> Iterator[int]:
        """What the checker does not miss: a side, a tube, or a statement that the vocabulary does not know."""
        listed = {line.sentence.start for line in chain(*self.outline.listed)}
        for line, _, phrases, _ in self._sources:
            if line.sentence.start not in listed:
                continue
            if line.rank in (Rank.UNKNOWN, Rank.TUBE):
                told = (phrase for phrase, reading in zip(phrases, line.readings, strict=False) if reading != "normal")
                own = frozenset().union(*told) - terms().small - {"xxxx"}
                if 2 * len(own & words) <= len(own):
                    yield line.sentence.start
            elif any(_loses_side(claim, draft) for claim in line.claims):
                yield line.sentence.start


def _keeps_degrees(phrase: Words, source: _Source) -> bool:
    """Whether each degree stands beside what the draft says it of or, as in "effusion, stable", beside no finding."""
    if not (degrees := phrase & lists().degrees) or degrees == phrase:
        return True
    triggers = (claim.sentence.parse.words[claim.word] for claim in source.line.claims)
    subjects = {meaning for word in triggers for meaning in meanings(word)}
    named = phrase & subjects or phrase - degrees
    return all(any(d in own and (own & named or not own & subjects) for own in source.phrases) for d in degrees)


def _is_no_wider(phrase: Words, phrases: Sequence[Words], sentence: Parse, source: _Source) -> bool:
    """A denial or a "normal" says more with fewer words: "no (large) effusion", "(otherwise) clear (left) lung"."""
    if not lists().exceptions.intersection(source.line.sentence.parse.words) <= set(sentence.words):
        return False
    kept = {word.removeprefix(DENIED) for word in lists().dispensable.union(*phrases)}
    needs = (source.heading | own for own in source.phrases if phrase <= source.heading | own)
    return any(all(word.removeprefix(DENIED) in kept for word in needed) for needed in needs)


def _loses_side(claim: Claim, draft: Passage) -> bool:
    """Whether the draft names a finding, but not on its side."""
    if claim.weight == "minor" or not claim.side:
        return False
    sides = {other.side for other in draft.claims if other.is_akin(claim)}
    return bool(sides) and sides.isdisjoint((claim.side, "bilateral")) and not sides >= {"left", "right"}
