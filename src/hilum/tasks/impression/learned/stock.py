"""Stock statements, such as "no acute cardiopulmonary disease": what a draft may say that the findings do not."""

import re
from typing import NamedTuple

from hilum.tasks.impression.learned.words import lists
from hilum.tasks.impression.outline import Outline
from hilum.tasks.impression.ranking import Rank
from hilum.tasks.impression.usual import exam_of, is_chest_study, usual_statement
from hilum.terminology.words import STEMS, word_set
from hilum.text.document import Document
from hilum.text.parse import Parse

_NOUNS = "abnormality|disease|process|finding"


class Statement(NamedTuple):
    """The words of a sentence that are a stock statement, and whether it is true of the report."""

    words: range
    holds: bool


class Stock:
    """The statements that fit one report's exam."""

    def __init__(self, document: Document, outline: Outline) -> None:
        stock, is_chest = lists().stock, is_chest_study(document)
        names = (
            word_set(usual_statement(document)) | stock["any"] | stock.get(exam_of(document).modality or "XR", set())
        )
        names = (names | stock["chest"] if is_chest else names) - word_set(f"no acute in the or , {_NOUNS}")
        name = f"(?:(?:{'|'.join(sorted(names))}) )"
        self._pattern = re.compile(
            rf"(?<!\S)(?P<rest>{STEMS['otherwise']} (?:, )?)?(?:(?:there is )?(?:no|without|negative for) {name}?"
            rf"(?:evidence (?:of|for) )?(?:an |visible )?{name}?"
            rf"(?:acute |active |acute or active |active or acute )(?:{name}(?:or |, )*)*(?:{_NOUNS}) "
            rf"(?:(?:is )?(?:identified|seen|demonstrated) )?(?:(?:in|of) the {name})?"
            rf"|(?P<normal>(?:normal|negative|unremarkable) {name}+(?:of the {name})?$))"
        )
        self._can_close = not outline.listed or (is_chest and outline.calls_something_normal())
        self._is_calm = not (outline.listed and outline.may_be_acute())
        self._has_grave = outline.best <= Rank.GRAVE
        self._is_normal = not outline.listed and not any(line.claims for line in outline.lines)

    def find(self, sentence: Parse) -> Statement | None:
        """A sentence's stock statement, if it has one.

        "No acute ..." needs "otherwise", or nothing to be acute; beside a tumour or an injury it must also name the
        organs that it speaks of. "Normal" needs there to be no finding at all.
        """
        text = " ".join(sentence.words) + " "
        if not (found := self._pattern.search(text)):
            return None
        is_calm = self._is_calm and not (self._has_grave and lists().stock["chest"].isdisjoint(found[0].split()))
        holds = self._is_normal if found["normal"] else self._can_close and (is_calm or bool(found["rest"]))
        return Statement(range(text.count(" ", 0, found.start()), text.count(" ", 0, found.end())), holds)
