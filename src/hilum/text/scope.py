"""How far a cue reaches: over lists, up to a terminator or a new statement, or back to its subject."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, product, takewhile

from hilum.terminology.vocabulary import Cue
from hilum.terminology.words import word_set
from hilum.text.clauses import ALTERNATIVES, DEFINITE, FINITE, FRAMES, HOLDERS, JOINTS, STATUSES, VERBS, Clauses
from hilum.text.ellipsis import is_of_one_side, leaves_some
from hilum.text.subject import item_before, subject_of

_ITEM_ENDS = frozenset((*JOINTS, *ALTERNATIVES, ";", ":", ")", "("))
_SHOWS = frozenset(("show", "showing", "demonstrate", "demonstrating", "reveal", "revealing"))
_THEN = frozenset(product(("that",), ("time", "study", "exam", "examination", "date")))
_BEFORE_A_DATE = ("on", "of", "from", "dated")
_CONDITIONS = frozenset(("if", "should", "unless", "to", "may", "might", "can", "could", "would"))
_ADVISED = word_set("recommended advised considered planned suggested scheduled should")
_NOT_GRANTED = frozenset(("patient", "represent", "reflect", "indicate"))
_WITH_NO = ["with", "no"]
_PREDICATES = FINITE | word_set(
    "may might could likely probably suggests represents reflects indicates remains appears shows"
)
_RELATIVES = frozenset(("to", "that", "which", "what", "would", "or", *_PREDICATES))
_FIELD_MARKS = frozenset((":", "-", "=", "?"))
_SIDES = frozenset(("left", "right", "bilateral"))
_STILL_THERE = frozenset(("unchanged", "stable", "persistent"))


def scope(clauses: Clauses, first: int, stop: int, cue: Cue) -> Sequence[int]:
    """The words that the cue at `first:stop` governs."""
    if cue.direction == "none":
        return range(first, stop)
    if cue.effect == "resolved" and not clauses.cues.partial.isdisjoint(clauses.words[max(first - 2, 0) : first]):
        return ()
    if cue.narrow and not _ADVISED.isdisjoint(
        takewhile(lambda word: word not in (",", ";", "with", "and"), clauses.words[stop:])
    ):
        return ()  # "resection of the mass is planned"
    if cue.effect == "possible" and _hedges_a_quality(clauses, first, stop):
        return range(first, stop + 1)
    if not _SIDES.isdisjoint(clauses.words) and is_of_one_side(clauses.words, first, stop, cue):
        return range(first, stop)
    if not _FIELD_MARKS.isdisjoint(clauses.words) and (field := _answered_field(clauses, first, stop, cue)):
        return [*field, *_forward(clauses, first, stop, cue)]
    if clauses.words[first] in ("none", "neither") and (verb := _denied_predicate(clauses, stop)):
        return list(_forward(clauses, first, verb, cue))
    if cue.direction == "both":
        if clauses.words[first - 1] in ("mm", "cm") and "".join(clauses.words[stop : stop + 1])[:1].isdigit():
            return ()  # "24 mm versus 17 mm"
        return [*item_before(clauses, first), *_forward(clauses, first, stop, cue)]
    if first == 0 or not (cue.direction == "backward" or clauses.looks_back(first)):
        own = [stop - 2] if clauses.words[max(stop - 2, 0) : stop] == ["recurrence", "of"] else []
        return [*own, *_forward(clauses, first, stop, cue)]
    if cue.effect in ("absent", "resolved") and leaves_some(clauses.words, stop):
        return ()
    return () if cue.effect == "absent" and _on_another_image(clauses, stop) else list(subject_of(clauses, first, cue))


def _denied_predicate(clauses: Clauses, stop: int) -> int | None:
    """The verb of "none of the nodules HAS grown", which says that they are there."""
    verb = next((at for at in range(stop, len(clauses.words)) if clauses.effect(at) in (*VERBS, "present")), None)
    ends = _ITEM_ENDS - {"nor"} if clauses.words[stop : stop + 1] == ["the"] else _ITEM_ENDS
    if verb is None or clauses.words[stop - 1] == "none" or not ends.isdisjoint(clauses.words[stop:verb]):
        return None
    return verb if clauses.effect(verb) != "reporting" and clauses.words[verb] not in ("remain", "persist") else None


def _hedges_a_quality(clauses: Clauses, first: int, stop: int) -> bool:
    """Whether the cue is that of "a LIKELY benign nodule", which leaves no doubt of the nodule."""
    words = clauses.words
    opens = first == 0 or words[first - 1] in clauses.cues.determiners or words[first - 1] in ("stable", "unchanged")
    return opens and words[stop - 1].endswith("ly") and not clauses.cues.qualities.isdisjoint(words[stop : stop + 1])


def _on_another_image(clauses: Clauses, stop: int) -> bool:
    """Whether the words at `stop` confine a denial to an earlier study or one view: "not seen on the lateral"."""
    place = clauses.words[stop : stop + 5]
    if "previously" in clauses.words[:stop]:
        return False
    on_image = place[:1] in (["on"], ["in"], ["at"], ["previously"], ["before"])
    is_dated = (
        clauses.words[-1] in _BEFORE_A_DATE  # de-identification took the date
        or any(word in _BEFORE_A_DATE and following.isdigit() for word, following in pairwise(place))
        or "/" in place[2:3]
        or any(len(word) == 4 and word.isdigit() for word in place)
        or not _THEN.isdisjoint(pairwise(place))
    )
    is_past = "ago" in place[:4] or place[:1] == ["yesterday"]
    is_other = is_dated or not clauses.cues.other_images.isdisjoint(place)
    return (on_image and is_other and {"current", "today", "this"}.isdisjoint(place)) or is_past


def _answered_field(clauses: Clauses, first: int, stop: int, cue: Cue) -> range:
    """The label of a template's field, if the cue answers it: "Effusion: none", "Effusion: no effusion"."""
    words = clauses.words
    colon = first - 1
    while colon >= 0 and words[colon] in clauses.cues.answers:
        colon -= 1
    if colon < 1 or words[colon] not in _FIELD_MARKS or cue.effect in FRAMES:
        return range(0)
    opens = (";", ":", ",") if ":" in words[:colon] else (";",)
    start = next((index + 1 for index in range(colon - 1, -1, -1) if words[index] in opens), 0)
    end = next((index for index in range(stop, len(words)) if words[index] in (",", ";")), len(words))
    answer = words[stop:end]
    return range(start, colon) if words[colon - 1] in answer or clauses.cues.answers.issuperset(answer) else range(0)


def _forward(clauses: Clauses, first: int, stop: int, cue: Cue) -> Iterator[int]:
    """The words after a cue. Its scope is suspended, until the next list item, over what is taken for granted."""
    words, effect = clauses.words, cue.effect
    has_verb = words[first] in FINITE or clauses.first_verb < first
    is_attribute = first and not has_verb and (words[first] == "without" or words[first - 1 : first + 1] == _WITH_NO)
    in_subject = effect == "absent" and (cue.narrow or is_attribute)
    index, depth, suspended = stop, 0, False
    while index < len(words):
        word, end = words[index], index + 1
        if in_subject and word in _PREDICATES and words[index - 1] not in _RELATIVES:
            return  # "a mass without fat IS suspicious for carcinoma"
        if index in clauses.marks:
            end, mark = clauses.marks[index]
            if mark is cue and not depth and not clauses.looks_back(index):
                return  # the same cue again carries on from here
            if (index > stop or word == ";") and _terminates(clauses, index, cue, suspended):
                return
            if mark.effect in VERBS:
                has_verb, suspended = True, word == "which" or (suspended and effect != "possible")
            suspended = (suspended and not mark.links) or (
                mark.effect == "adjunct" and effect not in FRAMES and index > stop
            )
        elif word in JOINTS and not depth:
            if index > stop and _opens_statement(clauses, index, cue, has_verb):
                return
            suspended = suspended and not _or_follows(clauses, index)
        elif word in ALTERNATIVES or (word == ":" and effect == "possible"):
            suspended = False
            if words[end : end + 1] == [","] and "," in words[end + 1 : end + 10]:
                end = words.index(",", end + 1) + 1  # "or, on this supine view, pneumothorax"
        elif word == "(" and effect == "absent" and (close := _end_of_remark(clauses, index)):
            index = close
            continue
        elif word in ("(", ")"):
            depth += 1 if word == "(" else -1
            if depth < 0:
                return
        elif (word == ":" and index > stop + 2) or (
            effect in ("history", "resolved") and index > stop and _turns_to_the_present(clauses, index, effect)
        ):
            return
        elif word in DEFINITE or (words[index - 1] in HOLDERS and (word in ("a", "an") or word.endswith(("ed", "ly")))):
            suspended = suspended or _is_granted(clauses, index, stop, effect)
        if not suspended:
            yield from range(index, end)
        index = end


def _end_of_remark(clauses: Clauses, bracket: int) -> int | None:
    """Where a bracket ends that holds a statement of its own: "no effusion (the blunting is old)"."""
    words = clauses.words
    close = words.index(")", bracket) + 1 if ")" in words[bracket:] else len(words)
    speaks = any(clauses.effect(at) in (*VERBS, "possible") for at in range(bracket + 2, close))
    return close if speaks and words[bracket + 1] not in ALTERNATIVES else None


def _turns_to_the_present(clauses: Clauses, index: int, effect: str) -> bool:
    """Whether the past ends here with no comma: "a history of melanoma THIS nodule", "removal of the tube A leak"."""
    word, before = clauses.words[index], clauses.words[index - 1]
    is_object = before in clauses.cues.prepositions or before in ("to", "with") or before.endswith("ing")
    if word in ("a", "an"):
        return not is_object and before not in (*_ITEM_ENDS, "as", "after", "post", "had")
    if effect == "resolved":
        return False
    return word in ("new", "now") or (word in DEFINITE and not is_object)


def _terminates(clauses: Clauses, index: int, cue: Cue, suspended: bool) -> bool:
    """Whether the cue at `index` ends the scope of an earlier one."""
    (end, mark), effect = clauses.marks[index], cue.effect
    following = clauses.words[end] if end < len(clauses.words) else ""
    if mark.effect == "stop":
        return following not in ALTERNATIVES
    if effect in FRAMES:
        if effect == "history" and mark.effect in ("verb", "reporting") and clauses.words[index] in FINITE:
            return clauses.words[index - 1] not in ("which", "that", "who")
        if mark.effect in ("exists", "with"):
            return cue.narrow or clauses.opens_item(index) or (effect == "history" and clauses.words[index] == "there")
        return clauses.words[index] in _SHOWS and (effect == "history" or _CONDITIONS.isdisjoint(clauses.words[:index]))
    if mark.links:
        return suspended and clauses.opens_item(index)
    if mark.effect == "with" and clauses.words[index] == "with" and following not in clauses.cues.descriptors:
        # "no mass with calcification or cavitation", "possible mass with atelectasis"
        is_attribute = following not in clauses.cues.determiners and (effect == "possible" or _or_follows(clauses, end))
        return clauses.words[index - 1] == "," or not is_attribute
    return mark.effect in ("exists", "with") or (suspended and mark.effect in STATUSES)


def _is_granted(clauses: Clauses, index: int, scope_start: int, effect: str) -> bool:
    """Whether "the" brings in something known to be there: "no air in THE effusion", "if THE nodule grows"."""
    before = clauses.words[index - 1]
    if effect == "hypothetical" or before in ("whether", "if", "that"):
        following = clauses.words[index + 1 : index + 3]
        return following[1:] != ["of"] and _NOT_GRANTED.isdisjoint(following[:1])
    if effect == "resolved":
        return index > scope_start and before in clauses.cues.prepositions
    return (
        effect not in ("present", "history") and index > scope_start + (effect == "absent") and before not in _ITEM_ENDS
    )


def _or_follows(clauses: Clauses, index: int) -> bool:
    """Whether the list that goes on at `index` is closed by "or"."""
    for at in range(index, len(clauses.words)):
        if clauses.words[at] in ALTERNATIVES:
            return True
        if clauses.effect(at) not in (None, "pseudo", "adjunct"):
            return clauses.words[at : at + 3] == ["and", "/", "or"]
    return False


def _opens_statement(clauses: Clauses, joint: int, cue: Cue, has_verb: bool) -> bool:
    """Whether what follows the comma or "and" at `joint` stands on its own, outside the cue's list."""
    words, start, effect = clauses.words, joint + 1, cue.effect
    if start == len(words) or words[start] in (*JOINTS, *ALTERNATIVES):
        return False
    end = next((i for i in range(start, len(words)) if i in clauses.marks or words[i] in _ITEM_ENDS), len(words))
    opener, comma = words[start], words[joint] == ","
    is_amount = opener in clauses.cues.descriptors and opener not in _SIDES
    if words[joint - 1] in _SIDES and is_amount and not _SIDES.isdisjoint(words[start : start + 3]):
        return True  # "no right and small left effusion"
    determined = opener in clauses.cues.determiners
    if end in clauses.marks and _has_own_predicate(clauses, end, has_verb or determined):
        return True
    if _or_follows(clauses, start):
        return False
    described = _is_described(clauses, joint, end)
    if effect == "absent":
        return determined or described
    if effect == "resolved":
        return opener in ("a", "an") or (described and (opener not in _SIDES or words[end - 1] in _STILL_THERE))
    if words[joint - 1] == "," and effect == "possible":
        return False
    if cue.narrow:
        return comma or described or determined
    if effect in FRAMES:
        return comma and (effect == "hypothetical" or described or determined or opener == "with")
    return (comma or cue.direction == "either") and (described or determined)


def _has_own_predicate(clauses: Clauses, index: int, needs_no_verb: bool) -> bool:
    """Whether the cue at `index`, which ends a list item, makes that item a statement."""
    if clauses.effect(index) == "reporting":
        return needs_no_verb
    return clauses.effect(index) in (*VERBS, "present") or clauses.words[index] in FINITE or clauses.looks_back(index)


def _is_described(clauses: Clauses, joint: int, end: int) -> bool:
    """Whether the item after `joint` is described as only a thing that is there can be: "small left effusion"."""
    item, descriptors = clauses.words[joint + 1 : end], clauses.cues.descriptors
    if not item or (clauses.words[joint - 1] in descriptors and clauses.words[joint - 2] not in DEFINITE):
        return False  # two adjectives of one noun: "no new, small nodule"
    if item[0] in ("large", "new"):
        return not _SIDES.isdisjoint(item[:3]) or clauses.words[joint] == "and"
    return item[0] in descriptors or item[0][0].isdigit() or (item[-1] in descriptors and item[-1] not in _SIDES)
