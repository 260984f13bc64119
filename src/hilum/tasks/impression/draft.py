"""The draft: the findings that matter, in the radiologist's own words, the most urgent first."""

from collections.abc import Sequence
from itertools import chain

from hilum.records import Category
from hilum.tasks.findings.rules import document_events
from hilum.tasks.impression.clipping import clip
from hilum.tasks.impression.outline import Outline, Topic
from hilum.tasks.impression.ranking import Line, Rank
from hilum.tasks.impression.terms import terms
from hilum.tasks.impression.usual import asked_about, is_chest_study, usual_statement
from hilum.tasks.impression.wording import reword
from hilum.terminology.anatomy import UNDETERMINED, places
from hilum.terminology.conditions import conditions
from hilum.terminology.modifiers import modifiers
from hilum.text.document import Document
from hilum.text.measurements import find_measurements
from hilum.text.parse import Parse, parse

NO_FINDINGS = "The report has no findings to draft an impression from."
NOT_UNDERSTOOD = "The draft repeats findings that the vocabulary does not know, and so cannot weigh."


def draft(document: Document, outlined: Outline) -> str:
    """Empty if there is nothing to go on."""
    if outlined.best == Rank.SILENT:
        document.warnings.append(NO_FINDINGS)
        return ""
    answer = _answer(document, outlined)
    if not outlined.listed:
        return " ".join([*items(answer), usual_statement(document)])
    if outlined.best == Rank.UNKNOWN:
        document.warnings.append(NOT_UNDERSTOOD)
    listed, closing = items([*outlined.listed, *answer]), _closing(document, outlined)
    return "\n".join([numbered(listed), *closing]) if len(listed) > 1 else " ".join(listed + closing)


def numbered(texts: Sequence[str]) -> str:
    return "\n".join([f"{number}. {text}" for number, text in enumerate(texts, 1)])


def _answer(document: Document, outlined: Outline) -> Sequence[Topic]:
    """The first sentence that rules out what the exam was done to look for, unless another affirms it."""
    asked = asked_about(document)
    if not asked:
        return []
    asked -= {claim.concept for line in outlined.lines for claim in line.claims}
    denials = {
        event.sentence.start
        for event in document_events(document)
        if event.finding.assertion == "absent" and event.condition.concept in asked
    }
    return [[line] for line in outlined.lines if line.rank == Rank.NORMAL and line.sentence.start in denials][:1]


def _closing(document: Document, outlined: Outline) -> list[str]:
    """A chest study with nothing acute ends with the usual statement, after "otherwise" unless all is chronic."""
    if outlined.may_be_acute() or not is_chest_study(document) or not outlined.calls_something_normal():
        return []
    unknown = any(line.rank == Rank.UNKNOWN for line in outlined.lines)
    usual, known = usual_statement(document), terms()
    weighty = [claim for line in chain(*outlined.listed) for claim in line.claims if claim.weight != "minor"]
    chronic = not unknown and all(not known.chronic.isdisjoint(claim.names) for claim in weighty)
    return [usual if chronic else "Otherwise n" + usual[1:]]


def items(topics: Sequence[Topic]) -> list[str]:
    """One item for each topic, or for all those that need the same subheading, in the order of the report."""
    headed = [_headed(topic[0], reword(clip(topic[0]))) for topic in topics]
    needed = {topic[0].heading for topic, (needs, _) in zip(topics, headed, strict=True) if needs}
    found: dict[str, dict[str, int]] = {}
    for (first, *rest), (_, text) in zip(topics, headed, strict=True):
        for line in rest:
            if line.rank < Rank.NORMAL or _adds_detail(line):
                text += " " + reword(clip(line))
        if text.endswith(":"):
            text = text[:-1] + "."
        heading = f"{first.heading}:" if first.heading in needed else ""
        found.setdefault(heading or text, {heading: -1} if heading else {})[text.strip()] = first.sentence.start
    return [" ".join(sorted(starts, key=starts.__getitem__)) for starts in found.values()]


def _adds_detail(line: Line) -> bool:
    sentence = line.sentence.parse
    advises = not terms().advice.isdisjoint(sentence.words)
    return advises or bool(find_measurements(sentence) or sentence.find(modifiers().trends))


def _headed(line: Line, text: str) -> tuple[bool, str]:
    """Whether the sentence relies on its subheading for its finding, side, level or place, and the text without it."""
    if not line.heading:
        return False, text
    prefix, sides = f"{line.heading}:", modifiers().sides
    inline = text.lower().startswith(prefix.lower())
    text = text[len(prefix) :].lstrip() if inline else text
    heading, body = parse(line.heading), parse(text)
    organs = [] if "window" in heading.words else [senses[0].category for _, _, senses in heading.find(places())]
    if heading.find(sides) and (inline or not body.find(sides)):
        return True, text
    if not organs:
        return inline and (not body.find(places()) or any(term for _, _, term in heading.find(conditions()))), text
    return any(word[-1].isdigit() for word in heading.words) or not _is_placed(body, organs, inline), text


def _is_placed(body: Parse, organs: Sequence[Category], inline: bool) -> bool:
    """Whether a sentence tells by itself where it is, as "gallstones" does and "enlarged, with a cyst" does not."""
    if body.words and body.words[0].endswith(("ed", "al")) and not terms().small.isdisjoint(body.words[1:2]):
        return False
    named = body.find(places())
    sure = [senses[0].category for _, _, senses in named if len(senses) == 1]
    sure += [term.category for _, _, term in body.find(conditions()) if term and term.category and term.region != "any"]
    if organs[0].child == UNDETERMINED and organs[0].parent not in ("Lymphatic", "Musculo-Skeletal"):
        return bool(sure or named)  # "CHEST"
    is_subject = body.words[:1] == ["the"] and any(at == 1 and senses[0].region != "any" for at, _, senses in named)
    return any(organ in sure for organ in organs) or bool(named and not inline) or (is_subject and bool(sure))
