"""How far a cue reaches: over lists, up to a terminator or a new statement, and back to its subject."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, product

from hilum.terminology.lexicon import Match
from hilum.terminology.vocabulary import Cue, Cues
from hilum.terminology.words import word_set
from hilum.text.parse import Parse

_JOINTS = (",", "and")
_ALTERNATIVES = ("or", "nor")
_ITEM_ENDS = frozenset((*_JOINTS, *_ALTERNATIVES, ";", ":", ")", "("))
_FINITE = frozenset(("is", "are", "was", "were", "has", "have", "do", "does", "did"))
_DEFINITE = frozenset(("the", "this", "these"))
_BETWEEN_SUBJECT_AND_CUE = word_set(", ; - : ( it they this these that which but and now since also completely fully")
_SHOWS = frozenset(("show", "showing", "demonstrate", "demonstrating", "reveal", "revealing"))
_THE_OTHER = frozenset(product(("new", "left", "right", "other", "second"), ("one", "is", "remain", "persist")))
_FIELD_MARKS = frozenset((":", "-", "=", "?"))
_SIDES = frozenset(("left", "right", "bilateral"))

_VERBS = ("verb", "reporting", "exists")
_FRAMES = ("history", "hypothetical")
_STATUSES = ("absent", "resolved", "possible", "present", *_FRAMES)


class Clauses:
    """A sentence's words, and by index the cue that starts at each with the index that follows it."""

    __slots__ = ("cues", "first_verb", "marks", "words")

    def __init__(self, parse: Parse, marks: Sequence[Match[Cue]], cues: Cues) -> None:
        self.words = parse.words
        self.cues = cues
        self.marks = {first: (stop, cue) for first, stop, cue in marks}
        self.first_verb = next((first for first, _, cue in marks if cue.effect in _VERBS), len(self.words))

    def scope(self, first: int, stop: int, cue: Cue) -> Sequence[int]:
        """The words that the cue at `first:stop` governs."""
        if cue.direction == "none":
            return range(first, stop)
        if cue.effect == "resolved" and not self.cues.partial.isdisjoint(self.words[max(first - 2, 0) : first]):
            return ()
        if not _FIELD_MARKS.isdisjoint(self.words) and (field := self._answered_field(first, stop, cue)):
            return [*field, *self._forward(first, stop, cue)]
        if cue.direction == "both":
            return [*self._item_before(first), *self._forward(first, stop, cue)]
        if first == 0 or not (cue.direction == "backward" or self._looks_back(first)):
            return list(self._forward(first, stop, cue))
        if cue.effect in ("absent", "resolved") and self._leaves_some(stop):
            return ()
        return () if cue.effect == "absent" and self._on_another_image(stop) else list(self._backward(first, cue))

    def opens_item(self, index: int) -> bool:
        return index == 0 or self.words[index - 1] in (",", "and", ";", ":", "(", "-")

    def _effect(self, index: int) -> str | None:
        return self.marks[index][1].effect if index in self.marks else None

    def _looks_back(self, first: int) -> bool:
        """Whether the cue comes after its target: "is not seen", "pneumonia likely", "effusion resolved since May"."""
        stop, cue = self.marks[first]
        if cue.direction != "either":
            return cue.direction == "backward"
        if stop == len(self.words) or self._effect(stop) in ("stop", "adjunct", "with", "absent"):
            return True
        return self.words[stop] in (",", "and", ")") or self.words[stop] in self.cues.prepositions

    def _leaves_some(self, stop: int) -> bool:
        """Whether the sentence goes on to affirm the same thing unnamed: "cleared on the left but not on the right"."""
        rest = self.words[stop:]
        if self.words[:2] == ["one", "of"] or "another" in rest or any(pair in _THE_OTHER for pair in pairwise(rest)):
            return True
        return rest[:2] == ["on", "the"] and _SIDES.intersection(rest[2:3]) != _SIDES.intersection(rest[-1:]) != set()

    def _on_another_image(self, stop: int) -> bool:
        """Whether the words at `stop` confine a denial to an earlier study or one view: "not seen on the lateral"."""
        place = self.words[stop : stop + 5]
        if "previously" in self.words[:stop]:
            return False
        on_image = place[:1] in (["on"], ["in"], ["at"], ["previously"], ["before"])
        return (
            on_image and not self.cues.other_images.isdisjoint(place) and not {"current", "today", "this"} & set(place)
        )

    def _answered_field(self, first: int, stop: int, cue: Cue) -> range:
        """The label of a template's field, if the cue answers it: "Effusion: none", "Effusion: no effusion"."""
        words = self.words
        colon = first - 1
        while colon >= 0 and words[colon] in self.cues.answers:
            colon -= 1
        if colon < 1 or words[colon] not in _FIELD_MARKS or cue.effect in _FRAMES:
            return range(0)
        opens = (";", ":", ",") if ":" in words[:colon] else (";",)
        start = next((index + 1 for index in range(colon - 1, -1, -1) if words[index] in opens), 0)
        end = next((index for index in range(stop, len(words)) if words[index] in (",", ";")), len(words))
        answer = words[stop:end]
        return range(start, colon) if words[colon - 1] in answer or self.cues.answers.issuperset(answer) else range(0)

    def _forward(self, first: int, stop: int, cue: Cue) -> Iterator[int]:
        """The words after a cue. Its scope is suspended, until the next list item, over what is taken for granted."""
        words, effect = self.words, cue.effect
        has_verb = words[first] in _FINITE or self.first_verb < first
        index, depth, suspended = stop, 0, False
        while index < len(words):
            word, end = words[index], index + 1
            if index in self.marks:
                end, mark = self.marks[index]
                if mark is cue and not depth and not self._looks_back(index):
                    return  # the same cue again carries on from here
                if (index > stop or word == ";") and self._terminates(index, effect, suspended):
                    return
                if mark.effect in _VERBS:
                    has_verb, suspended = True, word == "which" or (suspended and effect != "possible")
                suspended = (suspended and not mark.links) or (
                    mark.effect == "adjunct" and effect not in _FRAMES and index > stop
                )
            elif word in _JOINTS and not depth:
                if index > stop and self._opens_statement(index, cue, has_verb):
                    return
                suspended = suspended and not self._or_follows(index)
            elif word in _ALTERNATIVES or (word == ":" and effect == "possible"):
                suspended = False
            elif word in ("(", ")"):
                depth += 1 if word == "(" else -1
                if depth < 0:
                    return
            elif word == ":" and index > stop + 2:
                return
            elif word in _DEFINITE:
                suspended = suspended or self._is_granted(index, stop, effect)
            if not suspended:
                yield from range(index, end)
            index = end

    def _terminates(self, index: int, effect: str, suspended: bool) -> bool:
        """Whether the cue at `index` ends the scope of an earlier one."""
        end, mark = self.marks[index]
        following = self.words[end] if end < len(self.words) else ""
        if mark.effect == "stop":
            return following not in _ALTERNATIVES
        if effect in _FRAMES:
            opens = mark.effect in ("exists", "with") and self.opens_item(index)
            return opens or (effect == "history" and self.words[index] in _SHOWS)
        if mark.links:
            return suspended and self.opens_item(index)
        if mark.effect == "with" and self.words[index] == "with" and following not in self.cues.descriptors:
            # "no mass with calcification or cavitation", "possible mass with atelectasis"
            is_attribute = following not in self.cues.determiners and (effect == "possible" or self._or_follows(end))
            return self.words[index - 1] == "," or not is_attribute
        return mark.effect in ("exists", "with") or (suspended and mark.effect in _STATUSES)

    def _is_granted(self, index: int, scope_start: int, effect: str) -> bool:
        """Whether "the" brings in something known to be there: "no air in THE effusion", "if THE nodule grows"."""
        before = self.words[index - 1]
        if effect == "hypothetical" or before in ("whether", "if"):
            return self.words[index + 2 : index + 3] != ["of"] and "patient" not in self.words[index : index + 2]
        if effect == "resolved":
            return index > scope_start and before in self.cues.prepositions
        return (
            effect not in ("present", "history")
            and index > scope_start + (effect == "absent")
            and before not in _ITEM_ENDS
        )

    def _or_follows(self, index: int) -> bool:
        """Whether the list that goes on at `index` is closed by "or"."""
        for at in range(index, len(self.words)):
            if self.words[at] in _ALTERNATIVES:
                return True
            if self._effect(at) not in (None, "pseudo", "adjunct"):
                return self.words[at : at + 3] == ["and", "/", "or"]
        return False

    def _opens_statement(self, joint: int, cue: Cue, has_verb: bool) -> bool:
        """Whether what follows the comma or "and" at `joint` stands on its own, outside the cue's list."""
        words, start, effect = self.words, joint + 1, cue.effect
        if start == len(words) or words[start] in (*_JOINTS, *_ALTERNATIVES):
            return False
        end = next((i for i in range(start, len(words)) if i in self.marks or words[i] in _ITEM_ENDS), len(words))
        opener, comma = words[start], words[joint] == ","
        determined = opener in self.cues.determiners
        if end in self.marks and self._has_own_predicate(end, has_verb or determined):
            return True
        if self._or_follows(start):
            return False
        described = self._is_described(joint, end)
        if effect == "absent":
            return determined or described
        if effect == "resolved":
            return opener in ("a", "an") or (described and opener not in _SIDES)
        if words[joint - 1] == "," and effect == "possible":
            return False
        if effect in _FRAMES:
            return comma and (effect == "hypothetical" or described or determined or opener == "with")
        return (comma or cue.direction == "either") and (described or determined)

    def _has_own_predicate(self, index: int, needs_no_verb: bool) -> bool:
        """Whether the cue at `index`, which ends a list item, makes that item a statement."""
        if self._effect(index) == "reporting":
            return needs_no_verb
        return self._effect(index) in (*_VERBS, "present") or self.words[index] in _FINITE or self._looks_back(index)

    def _is_described(self, joint: int, end: int) -> bool:
        """Whether the item after `joint` is described as only a thing that is there can be: "small left effusion"."""
        item, descriptors = self.words[joint + 1 : end], self.cues.descriptors
        if not item or (self.words[joint - 1] in descriptors and self.words[joint - 2] not in _DEFINITE):
            return False  # two adjectives of one noun: "no new, small nodule"
        if item[0] in ("large", "new"):
            return not _SIDES.isdisjoint(item[:3]) or self.words[joint] == "and"
        return item[0] in descriptors or item[0][0].isdigit() or (item[-1] in descriptors and item[-1] not in _SIDES)

    def _item_before(self, first: int) -> range:
        stop = first - (self.words[first - 1] == ",")
        limits = [end for at, (end, _) in self.marks.items() if at < first]
        limits += [index + 1 for index in range(stop) if self.words[index] in (",", ":", "(", ";", "and")]
        return range(max(limits, default=0), stop)

    def _backward(self, first: int, cue: Cue) -> Iterator[int]:
        """The cue's subject: back to the start of the clause, without what merely describes the subject."""
        words = self.words
        end = first
        while end > 0 and words[end - 1] in _BETWEEN_SUBJECT_AND_CUE:
            end -= 1
        if words[end] == "," and (words[first] in _FINITE or words[first] == "cannot") and "," in words[:end]:
            end = max(index for index in range(end) if words[index] == ",")  # "the edema, marked before, is now absent"
        start = self._clause_start(
            end, lone=words[first] in ("is", "was", "has") or cue.effect == "possible" and words[first] != "are"
        )
        suspended = False
        for index in range(start, end):
            if words[index] in _JOINTS or words[index] in _ALTERNATIVES:
                suspended = False
            elif index > start and self._effect(index) == "adjunct":
                suspended = True
            if not suspended:
                yield index

    def _clause_start(self, end: int, lone: bool) -> int:
        """Where the subject that ends at `end` begins. A `lone` subject is not a list joined by "and"."""
        words = self.words
        nearest_joint, listed = None, False
        for index in range(end - 1, -1, -1):
            word = words[index]
            if index in self.marks:
                stop, mark = self.marks[index]
                if mark.effect in ("stop", "with") or mark.direction == "backward":
                    return stop
                if mark.effect == "adjunct":
                    nearest_joint = nearest_joint or stop
                elif nearest_joint and (mark.effect in _VERBS or mark.effect in _STATUSES) and word != "which":
                    return nearest_joint  # all before the joint belongs to an earlier statement
            elif word in _ALTERNATIVES:
                listed = True
            elif word in _JOINTS:
                closes_pair = words[index - 1 : index + 1] == [",", "and"] and "," not in words[: index - 1]
                if (word == "," and (not listed or words[index + 1] in _DEFINITE)) or (
                    word == "and" and (lone or closes_pair)
                ):
                    return index + 1
                nearest_joint, listed = nearest_joint or index + 1, True
            elif word == ":" or (word == "(" and ")" not in words[index:end]):
                return index + 1
        return 0
