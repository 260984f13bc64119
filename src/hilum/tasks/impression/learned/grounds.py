"""The gate: a learned draft must pass the checker, add nothing to the findings, and leave out nothing that matters.

The checker knows findings, sides and numbers. A model also repeats what it saw in other patients' reports: a name, a
date, advice, a comparison. So each phrase must also have its words from one sentence of this report's findings.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from hilum.tasks.impression.check import check_draft, findings_of, read_draft
from hilum.tasks.impression.claims import Claim, Passage
from hilum.tasks.impression.draft import outline
from hilum.tasks.impression.learned.stock import Stock
from hilum.tasks.impression.learned.words import content, lists, quantities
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
            wordings = [sentence, parse(line.heading)]
            if line.claims:
                wordings.append(parse(shorten(sentence, [True] * count, [False] * count)))
                wordings += [parse(claim.name) for claim in line.claims]
            phrases = [phrase for wording in wordings for phrase in content(wording, self.document.vocabulary)]
            sources.append(_Source(line, phrases, frozenset().union(*phrases)))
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
            phrases = content(sentence.parse, self.document.vocabulary, stock or range(0))
            found = [self._source_of(phrase, sentence.parse) for phrase in phrases if phrase]
            if None in found or not (stock or found):
                return Verdict(False)
            sources.update(source.line.sentence.start for source in found if source)
            words.update(*phrases)
        problems = check_draft(self.document, text)
        if any(problem.kind != "omitted" for problem in problems) or not self._keeps_quantities(passage):
            return Verdict(False)
        omitted = (self.document.locate(at.start, at.end) for problem in problems if (at := problem.in_findings))
        missing = chain((place[0].start for place in omitted if place), self._left_out(passage, words))
        return Verdict(True, frozenset(missing), frozenset(sources), has_stock)

    def _source_of(self, phrase: Words, sentence: Parse) -> _Source | None:
        """The most urgent sentence that has all of the phrase's words, with each degree beside what it is said of."""
        degrees = phrase & lists().degrees
        rest = phrase - degrees
        fitting = [
            source
            for source in self._sources
            if phrase <= source.words and all(_describes(degree, rest, source) for degree in degrees)
        ]
        said = set(sentence.words)
        return min(
            fitting, key=lambda s: (-len(said.intersection(s.line.sentence.parse.words)), s.line.rank), default=None
        )

    def _keeps_quantities(self, draft: Passage) -> bool:
        given = {quantity for sentence in draft.sentences for quantity in quantities(sentence.parse)}
        return not given or given <= {q for line in self.outline.lines for q in quantities(line.sentence.parse)}

    def _left_out(self, draft: Passage, words: set[str]) -> Iterator[int]:
        """What the checker does not miss: a side, a tube, or a statement that the vocabulary does not know."""
        listed = {line.sentence.start for line in chain(*self.outline.listed)}
        for line, phrases, _ in self._sources:
            if line.sentence.start not in listed:
                continue
            if line.rank in (Rank.UNKNOWN, Rank.TUBE):
                told = (phrase for phrase, reading in zip(phrases, line.readings, strict=False) if reading != "normal")
                own = frozenset().union(*told) - terms().small - {"xxxx"}
                if 2 * len(own & words) <= len(own):
                    yield line.sentence.start
            elif any(_loses_side(claim, draft) for claim in line.claims):
                yield line.sentence.start


def _describes(degree: str, rest: Words, source: _Source) -> bool:
    """Whether a degree stands beside one of `rest` or, as in "effusion, unchanged", beside no finding."""
    beside = [phrase - lists().degrees for phrase in source.phrases if degree in phrase]
    subjects = frozenset().union(
        *(lists().meanings.get(w, [w]) for c in source.line.claims for w in parse(c.name).words)
    )
    named = rest & subjects or rest
    return not rest or any(phrase & named or not phrase & subjects for phrase in beside)


def _loses_side(claim: Claim, draft: Passage) -> bool:
    """Whether the draft names a finding, but not on its side."""
    if claim.weight == "minor" or not claim.side:
        return False
    sides = {other.side for other in draft.claims if other.is_akin(claim)}
    return bool(sides) and sides.isdisjoint((claim.side, "bilateral")) and not sides >= {"left", "right"}
