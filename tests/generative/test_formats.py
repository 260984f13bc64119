"""Prompts and targets against the paper's Table 9, and the way back to the sentence."""

import random

import pytest

from hilum.records import Category
from hilum.tasks.findings.generative.align import Aligner
from hilum.tasks.findings.generative.answers import NOTATIONS, read_answer, read_label, write_answer
from hilum.tasks.findings.generative.events import Event, Passage, Site
from hilum.tasks.findings.generative.lessons import pipeline_lessons, subtask_lessons
from hilum.tasks.findings.generative.prompts import Context, Question, write_prompt
from hilum.terminology.anatomy import CATEGORIES

TEXT = "A 9 mm irregular low density mass lies between the liver and the right kidney today"
PASSAGE = Passage(TEXT)


def at(phrase, text=TEXT):
    return text.index(phrase), text.index(phrase) + len(phrase)


LIVER = Site(at("liver"), Category("Hepato-Biliary", "Liver"))
EVENT = Event(at("mass"), "Lesion", [LIVER, Site(at("right kidney"), Category("Urinary", "Kidney"))])
SITES = "liver [ Hepato-Biliary | Liver ], right kidney [ Urinary | Kidney ]"


@pytest.mark.parametrize(
    ("question", "asked", "answer"),
    [
        (
            Question("triggers", PASSAGE),
            "Question: What are medical findings in this sentence? structured knowledge: Indication | Lesion | Medical",
            "trigger: mass [ Lesion ]",
        ),
        (
            Question("anatomy", PASSAGE, EVENT.trigger),
            'Consider the medical finding "mass" in the span "irregular low density mass lies between the", Question: '
            "What anatomy it occurs in? Where is it located? structured knowledge: Neurological: Undetermined, Spine C",
            f"anatomies: {SITES}",
        ),
        (
            Question("events", PASSAGE),
            "Question: What are medical findings in this sentence? What anatomy they occur in? which anatomy category",
            f"trigger: mass [ Lesion ] anatomies: {SITES}",
        ),
        (
            Question("events", PASSAGE, blocks=True),
            "Question: What are medical findings in this sentence? What anatomy they occur in? which anatomy category "
            "they belong to among listed options? structured knowledge: trigger types: Indication | Lesion | "
            "Medical_Problem anatomy categories: Neurological: Undetermined",
            "state: trigger detection answer: mass state: trigger classification answer: mass [ Lesion ] "
            "state: span detection answer: liver, right kidney "
            "state: classification answer: liver [ Hepato-Biliary | Liver ] "
            "state: classification answer: right kidney [ Urinary | Kidney ]",
        ),
        (
            Question("type", PASSAGE, EVENT.trigger, blocks=True),
            'Consider the medical finding "mass", Question: What is the type of this medical finding?',
            "state: trigger classification answer: mass [ Lesion ]",
        ),
        (
            Question("spans", PASSAGE, EVENT.trigger, blocks=True),
            'Consider the medical finding "mass" in the span "irregular low density mass lies between the", Question: '
            "Please identify terms that describe the finding's anatomy locations.",
            "state: span detection answer: liver, right kidney",
        ),
    ],
)
def test_the_papers_prompts_and_targets(question, asked, answer):
    assert write_prompt(question, "paper").startswith(f"{TEXT} {asked}")
    assert write_answer(question, [EVENT], "paper") == answer


def test_contexts_stand_before_the_sentence_and_before_the_ontology():
    question = Question("category", PASSAGE, LIVER.span, context=Context("Abdomen:", "Next one."))
    assert write_prompt(question, "paper").startswith(
        f'Abdomen: {TEXT} Consider the anatomy "liver" in the span "lies between the liver and the right", which '
        "anatomy category it belongs to among listed options? structured knowledge: Next one. Neurological:"
    )


def test_the_compact_form_has_the_same_states_and_no_ontology():
    question = Question("events", Passage(TEXT, in_indication=True), blocks=True)
    assert write_prompt(question, "compact") == f"History {TEXT.lower()} State All"
    assert write_answer(question, [EVENT], "compact") == (
        "Find mass Type mass = mass Site liver, right kidney Class liver = liver Class right kidney = kidney"
    )


def test_no_compact_prompt_has_two_answers():
    lessons = [*pipeline_lessons(PASSAGE, [EVENT], ["blocks", "one-step", "three-step"])]
    answers = {}
    for lesson in [*lessons, *subtask_lessons(PASSAGE, [EVENT])]:
        answer = write_answer(*lesson, "compact")
        assert answers.setdefault(write_prompt(lesson[0], "compact"), answer) == answer
    assert len(answers) == 10


@pytest.mark.parametrize("style", NOTATIONS)
@pytest.mark.parametrize("blocks", [True, False])
def test_every_category_is_read_back(style, blocks):
    question = Question("category", PASSAGE, LIVER.span, blocks)
    for category in CATEGORIES.values():
        answer = write_answer(question, [EVENT._replace(sites=[Site(LIVER.span, category)])], style)
        [item] = read_answer(answer, style, blocks)
        assert read_label(item.label, NOTATIONS[style].categories) == category


def test_a_slip_of_spelling_is_mended_and_an_invented_label_is_not():
    names = NOTATIONS["paper"].categories
    assert read_label("Hepato-Biliary | Gallblader", names) == Category("Hepato-Biliary", "Gallbladder")
    assert read_label("somewhere", names) is None


@pytest.mark.parametrize(
    ("text", "phrase", "expected"),
    [
        ("Massive effusion and a MASS", "mass", "MASS"),
        ("Disc bulge at L4–L5", "l4 - l5", "L4–L5"),
        ("Known Ménière disease", "meniere disease", "Ménière disease"),
        ("Nodes <5 µm across", "nodes 5 m", "Nodes <5 µm"),
        ("A 1½ cm cyst", "112 cm cyst", "1½ cm cyst"),
        ("Cyst in the left upper lobe of lung", "left upper lobes", "left upper lobe"),
        ("There are nodules", "nodule", "nodules"),
        ("There is a mass", "pneumothorax", None),
        ("There is a mass", "...", None),
    ],
)
def test_alignment(text, phrase, expected):
    span = Aligner(text).trigger(phrase, ())
    assert (span and text[slice(*span)]) == expected


def test_a_trigger_takes_the_first_free_match_and_anatomy_the_closest():
    aligner = Aligner("liver cyst and, further down, a cyst of liver")
    first = aligner.trigger("cyst", ())
    second = aligner.trigger("cyst", [first])
    assert (first, second) == ((6, 10), (32, 36))
    assert (aligner.anatomy("liver", first), aligner.anatomy("liver", second)) == ((0, 5), (40, 45))


def test_any_match_is_a_span_of_the_sentence():
    rng = random.Random(0)
    words = ["mass", "İ", "😀", "L4-5", "ﬁbrosis", "<5", "1½", "café", ",", "liver", "\u200b", "ß"]
    matched = 0
    for _ in range(300):
        text = " ".join(rng.choices(words, k=8))
        if span := Aligner(text).trigger(" ".join(rng.choices(words, k=2)), ()):
            matched += 1
            assert 0 <= span[0] < span[1] <= len(text)
            assert text[slice(*span)] == text[slice(*span)].strip()
    assert matched > 100
