"""How far a cue reaches: over lists, up to a terminator or a new statement, and back to its subject."""

from collections.abc import Iterator, Sequence

from hilum.terminology.lexicon import Match
from hilum.terminology.vocabulary import Cue, Cues
from hilum.text.parse import Parse

_JOINTS = (",", "and")
_ALTERNATIVES = ("or", "nor")
_ITEM_ENDS = frozenset((*_JOINTS, *_ALTERNATIVES, ";", ":", ")", "("))
_VERBS = ("verb", "reporting", "exists")
_FINITE = frozenset(("is", "are", "was", "were", "has", "have", "do", "does", "did"))
_DENIALS = ("absent", "resolved")
_FRAMES = ("history", "hypothetical")
_STATUSES = (*_DENIALS, *_FRAMES, "possible", "present")


class Clauses:
    """A sentence's words, with the cue that starts at each."""

    __slots__ = ("cues", "marks", "words")

    def __init__(self, parse: Parse, marks: Sequence[Match[Cue]], cues: Cues) -> None:
        self.words = parse.words
        self.cues = cues
        self.marks = {first: (stop, cue) for first, stop, cue in marks}

    def scope(self, first: int, stop: int, cue: Cue) -> Sequence[int]:
        """The words that the cue at `first:stop` governs."""
        if ":" in self.words and (field := self._answered_field(first, stop, cue)):
            return [*field, *self._forward(first, stop, cue)]
        if cue.direction == "both":
            return [*self._item_before(first), *self._forward(first, stop, cue)]
        if cue.direction == "backward" or (cue.direction == "either" and self._closes_clause(first, stop)):
            return list(self._backward(first, cue))
        return list(self._forward(first, stop, cue))

    def opens_item(self, index: int) -> bool:
        return index == 0 or self.words[index - 1] in (",", "and", ";", ":", "(", "-")

    def _closes_clause(self, first: int, stop: int) -> bool:
        """Whether the cue comes after its target: "pneumonia likely", "effusion resolved since May"."""
        if first == 0:
            return False
        if stop == len(self.words):
            return True
        following, mark = self.words[stop], self.marks.get(stop)
        if mark and mark[1].effect in ("stop", "adjunct", "with"):
            return True
        return following in (",", "and", ")") or following in self.cues.prepositions

    def _answered_field(self, first: int, stop: int, cue: Cue) -> range:
        """The label of a template's field, if the cue answers it: "Effusion: none", "Effusion: no effusion"."""
        words = self.words
        colon = first - 1
        while colon >= 0 and words[colon] in self.cues.answers:
            colon -= 1
        if colon < 1 or words[colon] != ":" or cue.effect in _FRAMES:
            return range(0)
        start = colon
        while start > 0 and words[start - 1] not in (";", ":") and not (words[start - 1] == "," and ":" in words[:start]):
            start -= 1
        end = next((i for i in range(stop, len(words)) if words[i] in (",", ";")), len(words))
        answer = words[stop:end]
        return range(start, colon) if words[colon - 1] in answer or self.cues.answers.issuperset(answer) else range(0)

    def _forward(self, first: int, stop: int, cue: Cue) -> Iterator[int]:
        words, marks, effect = self.words, self.marks, cue.effect
        has_verb = words[first] in _FINITE or any(at < first and mark.effect in _VERBS for at, (_, mark) in marks.items())
        index, depth, suspended = stop, 0, False
        while index < len(words):
            word, end = words[index], index + 1
            if index in marks:
                end, mark = marks[index]
                if mark.effect == "stop" and word != "otherwise" and not (word == ";" and self._lists_on(index)):
                    return
                if effect not in _FRAMES and index > stop:
                    if mark.effect == "exists" or (mark.effect == "with" and not self._is_attribute(end)):
                        return
                    suspended = suspended or mark.effect == "adjunct" or word == "which"
                    if suspended and mark.effect in _STATUSES:
                        return
                has_verb = has_verb or mark.effect in _VERBS
            elif word in _JOINTS and not depth:
                if index > stop and self._opens_statement(index, effect, has_verb):
                    return
                suspended = suspended and not self._or_follows(index)
            elif word in _ALTERNATIVES:
                suspended = False
            elif word == "(":
                depth += 1
            elif word == ")":
                if not depth:
                    return
                depth -= 1
            elif word == ":" and index > stop + 2 and effect != "possible":
                return
            elif word in self.cues.prepositions and index > stop and effect != "present":
                # What is spoken of with "the" is taken for granted: "no calcification in the nodule".
                suspended = suspended or (effect not in _FRAMES and words[end : end + 1] in (["the"], ["this"]))
            if not suspended:
                yield from range(index, end)
            index = end

    def _lists_on(self, index: int) -> bool:
        return self.words[index + 1 : index + 2] in (["or"], ["nor"])

    def _is_attribute(self, index: int) -> bool:
        """Whether "with" only describes what was denied: "no mass with calcification or cavitation"."""
        return self.words[index - 1] == "with" and self._or_follows(index) and self.words[index] not in self.cues.descriptors

    def _or_follows(self, index: int) -> bool:
        """Whether the list that goes on at `index` is closed by "or"."""
        for at in range(index, len(self.words)):
            if self.words[at] in _ALTERNATIVES:
                return True
            if at in self.marks and self.marks[at][1].effect not in ("pseudo", "adjunct"):
                return self.words[at : at + 3] == ["and", "/", "or"]
        return False

    def _opens_statement(self, joint: int, effect: str, has_verb: bool) -> bool:
        """Whether what follows the comma or "and" at `joint` stands on its own, outside the cue's list."""
        words, start = self.words, joint + 1
        if start == len(words) or words[start] in (*_JOINTS, *_ALTERNATIVES):
            return False
        determined = words[start] in self.cues.determiners
        described = words[start] in self.cues.descriptors or words[start][0].isdigit()
        for index in range(start, len(words)):
            if index in self.marks:
                mark = self.marks[index][1]
                if mark.effect == "reporting":
                    if has_verb or determined:
                        return True
                elif mark.effect in _VERBS or mark.direction == "backward" or words[index] in _FINITE:
                    return words[index] != "which" or effect in _DENIALS
                elif mark.direction == "either" and self._closes_clause(index, self.marks[index][0]):
                    return True
                break
            if words[index] in _ITEM_ENDS:
                if index > start and words[index - 1] in self.cues.descriptors and words[index - 1] not in _SIDES:
                    described = described or words[index] not in _ALTERNATIVES  # "no effusion, heart enlarged"
                break
        else:
            described = described or (words[-1] in self.cues.descriptors and words[-1] not in _SIDES)
        if effect in _FRAMES:
            return words[joint] == "," and not self._or_follows(start) and (effect == "hypothetical" or described or determined or words[start] == "with")
        if self._or_follows(start):
            return False
        if effect == "absent":
            wide = words[start] in ("large", "new") and words[joint] == "," and words[joint - 2 : joint] != ["no", "x"]
            if wide and not _SIDES.intersection(words[start : start + 3]):
                return False  # "no consolidation, large effusion, pneumothorax"
            return (determined or described) and not self._shares_head(joint)
        if effect == "resolved":
            return words[start] in _LASTING or (words[joint] == "," and described and words[start] not in _SIDES)
        return words[joint] == "," and (described or determined) and not self._shares_head(joint)

    def _shares_head(self, joint: int) -> bool:
        """Whether the joint is between two adjectives of one noun: "no acute, displaced fracture"."""
        return self.words[joint - 1] in self.cues.descriptors and self.words[joint - 2] not in self.cues.determiners

    def _item_before(self, first: int) -> Iterator[int]:
        for index in range(first - 1 - (self.words[first - 1] == ","), -1, -1):
            if self.words[index] in (",", ":", "(", ";", "and") or self._inside_mark(index):
                return
            yield index

    def _inside_mark(self, index: int) -> Cue | None:
        return next((cue for first, (stop, cue) in self.marks.items() if first <= index < stop), None)

    def _backward(self, first: int, cue: Cue) -> Iterator[int]:
        """The cue's subject: back to the start of the clause, without what merely describes the subject."""
        words = self.words
        while first > 0 and words[first - 1] in (",", "-", ":", "(", "which", "that", "but", "and"):
            first -= 1
        start = self._clause_start(first, cue)
        suspended = False
        for index in range(start, first):
            mark = self.marks.get(index)
            if words[index] in (*_JOINTS, *_ALTERNATIVES):
                suspended = False
            elif index > start and mark and mark[1].effect == "adjunct":
                suspended = True
            if not suspended:
                yield index

    def _clause_start(self, first: int, cue: Cue) -> int:
        words = self.words
        singular = words[first] in ("is", "was", "has")
        nearest_joint, listed = None, False
        for index in range(first - 1, -1, -1):
            word = words[index]
            if index in self.marks:
                stop, mark = self.marks[index]
                if mark.effect == "stop" or (mark.effect == "with" and words[stop - 1] != "as"):
                    return stop
                is_statement = mark.effect in _VERBS or (mark.effect in _STATUSES and mark.direction != "both")
                if is_statement and word != "which" and nearest_joint is not None:
                    return nearest_joint
                if mark.direction == "backward":
                    return stop
            elif word in _ALTERNATIVES:
                listed = True
            elif word in _JOINTS:
                lone = (word == "," and not listed) or (word == "and" and (singular or cue.effect == "possible"))
                if lone or (word == "and" and words[index - 1] == ","and not listed and "," not in words[: index - 1]):
                    return index + 1
                nearest_joint, listed = nearest_joint or index + 1, True
            elif word == ":" or (word == "(" and ")" not in words[index:first]):
                return index + 1
        return 0


_SIDES = frozenset(("left", "right", "bilateral"))
_LASTING = frozenset(("new", "persistent", "residual", "stable", "unchanged", "increased", "increasing", "a", "an"))
