"""A report after the shared pass, which every annotator reads."""

from bisect import bisect_left, bisect_right
from collections.abc import Container, Sequence
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from hilum.records import Report, Section, Span
from hilum.terminology.vocabulary import Vocabulary, load_vocabulary
from hilum.terminology.words import with_line_breaks
from hilum.text.assertion import Verdict, assess
from hilum.text.exam import Exam
from hilum.text.parse import parse
from hilum.text.sections import OBSERVED, find_sections
from hilum.text.sentences import Sentence, split_sentences

_PLACEHOLDERS = frozenset(("xxxx", "n", "a", "na", "nan", "null", "none", "tbd", "pending"))


class Document:
    """The sections and sentences of one report. `memo` holds what annotators share about it."""

    def __init__(self, report: Report, vocabulary: Vocabulary | None = None) -> None:
        self.report = report
        self.text = text = report.text
        self.vocabulary = vocabulary or load_vocabulary()
        self.warnings = list(report.warnings)
        self.memo: dict[Any, Any] = {}
        self._layout = with_line_breaks(text)
        self.sections = find_sections(self._layout, self.vocabulary.headers)
        self._split: dict[int, list[Sentence]] = {}
        self.observed = self.sentences_in(OBSERVED)
        """The sentences in which the radiologist says what the images show."""
        self.has_observations = any(
            w not in _PLACEHOLDERS and w[0].isalpha() for s in self.observed for w in s.parse.words
        )
        """Whether there is anything to judge, beyond placeholders such as "XXXX" or "N/A"."""
        self.exam = Exam(report.modality, self.sentences_in(("exam", "technique")), self.observed)

    @cached_property
    def sentences(self) -> list[Sentence]:
        return self.sentences_in({section.name for section in self.sections})

    def sentences_in(self, names: Container[str]) -> list[Sentence]:
        """The sentences of the named sections. A section is split when it is first asked for."""
        sentences = []
        for section in self.sections:
            if section.name in names:
                if section.start not in self._split:
                    self._split[section.start] = self._sentences_of(section)
                sentences += self._split[section.start]
        return sentences

    def _sentences_of(self, section: Section) -> list[Sentence]:
        sentences = split_sentences(self._layout, section, self.warnings)
        if self._layout is self.text:
            return sentences
        return [replace(sentence, parse=parse(self.text[sentence.start : sentence.end])) for sentence in sentences]

    def section_text(self, name: str) -> str:
        """All sections of that name, joined by blank lines."""
        return "\n\n".join(self.text[s.start : s.end] for s in self.sections if s.name == name)

    def assess(self, sentence: Sentence, mentions: Sequence[tuple[int, int]]) -> list[Verdict]:
        """What the sentence asserts of each mention, given in order as its first word and one past its last."""
        return assess(sentence.parse, mentions, self.vocabulary.cues)

    def locate(self, start: int, end: int) -> tuple[Sentence, int, int] | None:
        """The sentence in which a span of characters begins, and the words of it that the span touches."""
        index = bisect_right(self.sentences, start, key=lambda sentence: sentence.end)
        if index == len(self.sentences) or self.sentences[index].start >= end:
            return None
        sentence = self.sentences[index]
        offsets = sentence.parse.offsets
        first = max(bisect_right(offsets, start - sentence.start) - 1, 0)
        stop = bisect_left(offsets, end - sentence.start)
        return (sentence, first, stop) if first < stop else None

    def span(self, start: int, end: int) -> Span:
        return Span(start, end, self.text[start:end])
