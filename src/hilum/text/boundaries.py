"""Where a sentence ends: at a full stop that is no abbreviation's, or at a line break that is no hard wrap."""

import re

from hilum.terminology.files import DATA, load

WORDS = {name: frozenset(words.split()) for name, words in load(DATA / "boundaries.toml", dict[str, str]).items()}
SPACES = " \t\r\n\xa0\u2028\u2029\x85\x0b\x0c"
MARKER = r"(?:#\d{1,2}\b|[-–—•*·▪●○>#]+|[(\[]?\d{1,2}[.)/\]](?!\d)|\d{1,2}\.(?=\d+\.\d)|\(?[a-h]\)|\d{1,2}-(?= ))"
"""What opens an item of a list."""
HEADING = re.compile(r"\**([^\W\d_][\w/&,()'’ -]{1,60}?)\**\s?:(?!\d)")

_CANDIDATE = re.compile(
    r"""[.!?…]+[)"”’*]{0,2} | \r\n? | [\n\u2028\u2029\x85\x0b\x0c]
    | [ ](?=(?:[(\[]?\d{1,2}[.)/\]]|\#\d{1,2})[ ]+[A-Z]|[•▪●])  # a list on one line
    | [NT](?<=[a-z]{3}.)(?=(?:o|he|here)[ ])  # a lost line break: "no edemaThere is"
    | [A-Z](?<=[a-z]{3}[ ].)(?=[a-z]+[ ][a-z])  # perhaps a lost full stop: "no edema There is"
    """,
    re.VERBOSE,
)
_ITEM = re.compile(rf"\s*(?:{MARKER}|\[[ xX]\])")
_NEXT_LINE = re.compile(r"[ \t\xa0]*([^\r\n]{0,100})")
_LAST_WORD = re.compile(r"(?<![A-Za-z])[A-Za-z](?:[A-Za-z]*|(?:[./][A-Za-z])+)$")
_ANSWER = re.compile(r"(?i)yes\b|(?:no|none)\b(?! \w)")
_STATEMENT_ENDINGS = tuple(WORDS["closing"])
_GOES_ON = re.compile(" (?:or|to suggest|suspicious) ")
_WRAP_WIDTH = 55
"""A line shorter than this was not broken for lack of room."""


def sentence_end(text: str, start: int, stop: int) -> int:
    """The end of the sentence that begins at `start`, in a section that ends at `stop`."""
    for mark in _CANDIDATE.finditer(text, start + 1, stop):
        at, after = mark.span()
        if text[at].isalpha():
            if text[at - 1] != " " or _opens_statement(text, start, at):
                return at
        elif text[at] in ".!?…":
            if after == stop or _stop_ends(text, start, at, text[after : min(after + 24, stop)]):
                return after
        elif _starts_item(text, at) if text[at] == " " else _line_ends(text, start, at, after, stop):
            return at
    return stop


def _opens_statement(text: str, start: int, at: int) -> bool:
    """Whether a capital with no full stop before it begins a sentence. A side or a size may do so after a denial."""
    last, first = text[max(at - 30, start) : at].split()[-1], text[at : at + 12].partition(" ")[0].lower()
    if not last.endswith(_STATEMENT_ENDINGS):
        return False
    rest = text[at : at + 80].partition(".")[0]
    if _GOES_ON.search(rest) and first not in ("no", "the", "there"):
        return False
    return first in WORDS["opening"] or (first in WORDS["answers"] and text.startswith(("No ", "Nil "), start))


def _starts_item(text: str, at: int) -> bool:
    """Whether the number after the space at `at` is a list's, as in "effusion 2. No mass", and not an image's."""
    if text[at + 1] in "•▪●":
        return True
    before = text[max(at - 80, 0) : at].lower()
    counted = before.rpartition(" ")[2] in WORDS["numbered"]
    return before[-1:].isalpha() and not counted and before.rfind("(") <= before.rfind(")")


def _stop_ends(text: str, start: int, at: int, following: str) -> bool:
    upcoming = following.lstrip(SPACES)
    if text[at] == "?":
        # "Opacity ?pneumonia" and "opacity, ? pneumonia" ask about what follows.
        is_answered = _ANSWER.match(upcoming)
        return text[at - 1] not in " ,(" and not upcoming[:1].islower() and not is_answered
    if text.startswith("...", at):
        return len(upcoming.partition("\n")[0].split()) > 2  # a template's leader, as in "Edema ..... none"
    if following[0].isdigit() and (text[at - 1].isdigit() or text[at - 1] in " (<>~"):
        return False
    last = _LAST_WORD.search(text, max(start, at - 8), at)
    word = last[0].lower() if last else ""
    if (word in WORDS["never_last"] and text[at - 2 : at] != " V") or following[0] in ",;":  # "segment V."
        return False
    if len(word) == 1 and following[0].isalpha() and following[1:2] == ".":
        return False  # the first stop of "e.g." or "a.m."
    if word in WORDS["abbreviations"] and following[0] not in "\r\n":
        if upcoming[:1].isdigit():
            return word in ("cm", "mm", "exam") and not upcoming.lstrip("0123456789. ").startswith(("x", "×"))
        return not upcoming[:1].islower() or upcoming.partition(" ")[0] in WORDS["opening"]
    return True


def _line_ends(text: str, start: int, at: int, after: int, stop: int) -> bool:
    following = _NEXT_LINE.match(text, after, stop)[1].strip()  # type: ignore[index]
    line = text[max(start, at - 200) : at].strip()
    if not following or not line:
        return True
    first = following.split(None, 1)[0].lower().rstrip(".,")
    dangling = line.rsplit(None, 1)[-1].lower() in WORDS["dangling"] and not _is_answered_field(line)
    if _ITEM.match(following):
        return not (dangling and following[0].isdigit() and " " not in following)
    if (label := HEADING.match(following)) and label[1].count(" ") < 4 and not (dangling and following[0].islower()):
        return True
    if dangling:
        return first in WORDS["opening"] and following[0].isupper() and not following.isupper()
    if line[-1] in ",:(/-" or (first in WORDS["continuing"] and not following.split()[0].istitle()):
        return False
    is_short = at - max(text.rfind("\n", max(at - 200, 0), at), at - 200, -1) < _WRAP_WIDTH
    if line.islower() or (line.isupper() and following.isupper()):
        # Case says nothing here: a wrapped line is long or is closed by a full stop, and statements open in few ways.
        return first in WORDS["opening"] or (is_short and "." not in following)
    if following[0].islower():
        return line.isupper() or (is_short and first in WORDS["opening"] and first != "the")
    return is_short or (following[0].isupper() and not following[:2].isupper())


def _is_answered_field(line: str) -> bool:
    """Whether a line is a template's field with a short answer, like "Effusion: small, left"."""
    _, colon, answer = line.lower().replace("\t", ":").rpartition(":")
    return bool(colon) and 0 < len(words := answer.split()) <= 3 and words[-1] in WORDS["answers"]
