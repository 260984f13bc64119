"""The gate: a learned draft must pass the checker, add nothing to the findings, and leave out nothing that matters.

The checker knows findings, sides and numbers. A model also repeats what it saw in other patients' reports: a name, a
date, advice, a comparison. So each phrase must also have its words from one sentence of this report's findings.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from hilum.tasks.impression.check import MAX_IMPRESSION, check_draft, read_draft
from hilum.tasks.impression.claims import Claim, Passage
from hilum.tasks.impression.learned.stock import Stock
from hilum.tasks.impression.learned.words import DENIED, content, lists, meanings, quantities
from hilum.tasks.impression.outline import outline
from hilum.tasks.impression.phrases import phrase_at, phrases
from hilum.tasks.impression.ranking import Line, Rank
from hilum.tasks.impression.terms import Words, terms
from hilum.tasks.impression.wording import reword
from hilum.terminology.vocabulary import Vocabulary
from hilum.text.document import Document
from hilum.text.parse import Parse, parse


class Verdict(NamedTuple):
    """Findings and sentences are named by where they start in the report."""

    supported: bool
    missing: frozenset[int] = frozenset()
    """What matters and is left out."""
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
    subjects: Words
    """The words that name its findings."""


class Grounds:
    """What one report's findings allow a draft to say, and what they require of it."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.outline = outline(document)

    @cached_property
    def _stock(self) -> Stock:
        return Stock(self.document, self.outline)

    @cached_property
    def _sources(self) -> list[_Source]:
        return [_source(line, self.document.vocabulary) for line in self.outline.lines]

    @cached_property
    def words(self) -> Words:
        return frozenset[str]().union(*(source.words for source in self._sources))

    @cached_property
    def required(self) -> frozenset[int]:
        """What a draft must not leave out."""
        return self.judge("").missing

    def judge(self, text: str) -> Verdict:
        """Of a whole draft, or of any part of one."""
        if len(text) > MAX_IMPRESSION:
            return Verdict(False)
        passage = read_draft(text, self.document.vocabulary)
        if _letters(text) != sum(_letters(sentence.parse.text) for sentence in passage.sentences):
            return Verdict(False)  # Part of it reads as another section, such as a signature, and would go unchecked.
        sources: set[int] = set()
        words: set[str] = set()
        has_stock = False
        for sentence in passage.sentences:
            stock = self._stock.find(sentence.parse)
            has_stock |= stock is not None
            said = content(sentence.parse, self.document.vocabulary, stock.words if stock else range(0))
            found = [self._source_of(phrase, said, sentence.parse) for phrase in said if phrase]
            if None in found or not (stock.holds if stock else found):
                return Verdict(False)
            sources.update(source.line.sentence.start for source in found if source)
            words.update(*said)
        problems = check_draft(self.document, text)
        if any(problem.kind != "omitted" for problem in problems) or not self._keeps_quantities(passage):
            return Verdict(False)
        missing = chain((p.in_findings.start for p in problems if p.in_findings), self._left_out(passage, words))
        return Verdict(True, frozenset(missing), frozenset(sources), has_stock)

    def _source_of(self, phrase: Words, others: Sequence[Words], sentence: Parse) -> _Source | None:
        """Of the sentences that say what the phrase says, the one most like the draft's."""
        fitting = [source for source in self._sources if phrase <= source.words and _keeps_together(phrase, source)]
        if not terms().normal.isdisjoint(phrase) or any(word.startswith(DENIED) for word in phrase):
            fitting = [source for source in fitting if _is_no_wider(phrase, others, sentence, source)]
        said = set(sentence.words)
        return max(fitting, key=lambda source: len(said.intersection(source.line.sentence.parse.words)), default=None)

    def _keeps_quantities(self, draft: Passage) -> bool:
        given = {quantity for sentence in draft.sentences for quantity in quantities(sentence.parse)}
        return not given or given <= {q for line in self.outline.lines for q in quantities(line.sentence.parse)}

    def _left_out(self, draft: Passage, words: set[str]) -> Iterator[int]:
        """Beyond the checker: a tube, a statement that the vocabulary does not know, or what makes a finding matter."""
        listed = {line.sentence.start for line in chain(*self.outline.listed)}
        for line, _, own, *_ in self._sources:
            if line.sentence.start not in listed:
                continue
            if line.rank in (Rank.UNKNOWN, Rank.TUBE):
                told = (phrase for phrase, reading in zip(own, line.readings, strict=False) if reading != "normal")
                needed = frozenset().union(*told) - terms().small - {"xxxx"}
                if 2 * len(needed & words) <= len(needed):
                    yield line.sentence.start
            yield from (c.span.start for c in line.claims if c.weight != "minor" and not _is_kept(c, draft, words))


def _letters(text: str) -> int:
    return sum(map(str.isalpha, text))


def _source(line: Line, vocabulary: Vocabulary) -> _Source:
    sentence = line.sentence.parse
    own, subjects = content(sentence, vocabulary), set[str]()
    for claim in line.claims:
        name = frozenset[str]().union(*content(parse(claim.name), vocabulary))
        own[phrases(sentence).index(phrase_at(sentence, claim.word))] |= name
        subjects.update(name, meanings(sentence.words[claim.word]))
    if line.claims:
        own += content(parse(reword(sentence.text)), vocabulary)
    heading = frozenset[str]().union(*content(parse(line.heading), vocabulary))
    return _Source(line, heading, own, heading.union(*own), frozenset(subjects))


def _keeps_together(phrase: Words, source: _Source) -> bool:
    """Whether a finding keeps its own degree and place, and takes none from another finding of its sentence.

    One with no place may take it, as in "opacity at the left base, likely atelectasis".
    """
    subjects, known = source.subjects, lists()
    free = source.heading.union(*(own for own in source.phrases if subjects.isdisjoint(own)))
    hosts = [own for own in source.phrases if own & phrase & subjects]
    for host in hosts:
        taken = phrase - host - free
        if not taken or (known.degrees.isdisjoint(taken) and known.positions.isdisjoint(host)):
            return True
    return not hosts


def _is_no_wider(phrase: Words, others: Sequence[Words], sentence: Parse, source: _Source) -> bool:
    """A denial or a "normal" says more with fewer words: "no (large) effusion", "(otherwise) clear (left) lung"."""
    if not lists().exceptions.intersection(source.line.sentence.parse.words) <= set(sentence.words):
        return False
    kept = {word.removeprefix(DENIED) for word in lists().dispensable.union(*others)}
    needs = (source.heading | own for own in source.phrases if phrase <= source.heading | own)
    return any(all(word.removeprefix(DENIED) in kept for word in needed) for needed in needs)


def _is_kept(claim: Claim, draft: Passage, words: set[str]) -> bool:
    """With its side, its size and any word that makes it graver. Only a sign may give way to what explains it."""
    weighty = {word for word in claim.words if word[0].isdigit()}
    weighty |= claim.words & (terms().severe | terms().pressing | lists().graver)
    weighty -= {"large"} if "Cardiomegaly" in claim.names else set()
    if not words.issuperset(meaning for word in weighty for meaning in meanings(word)):
        return False
    is_sign = claim.is_sign()
    sides = {other.side for other in draft.claims if (other.is_akin(claim) if is_sign else other.is_same(claim, True))}
    if not sides:
        return is_sign
    return not claim.side or not sides.isdisjoint((claim.side, "bilateral")) or sides >= {"left", "right"}
