from collections import defaultdict

import pytest

from hilum.terminology import conditions as module
from hilum.terminology.conditions import conditions
from hilum.terminology.grammar import grammar
from hilum.terminology.words import stems


@pytest.fixture(scope="module")
def meanings():
    """Each listed phrase, as the matcher sees it, with every meaning that the files give it."""
    found = defaultdict(set)

    class Recorder:
        def add(self, phrase, condition):
            found[phrase if "*" in phrase or "|" in phrase else " ".join(stems(phrase))].add(condition)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(module, "Lexicon", Recorder)
        conditions.__wrapped__()
    return found


def condition(phrase):
    [(_, _, found)] = conditions().find(stems(phrase))
    return found


def test_no_phrase_has_two_meanings_or_a_stray_bracket(meanings):
    assert len(meanings) > 3000
    assert [phrase for phrase, found in meanings.items() if len(found) > 1 or "|" in phrase or "(" in phrase] == []


def test_every_concept_that_the_grammar_names_exists(meanings):
    concepts = {found.concept for entries in meanings.values() for found in entries if found}
    rules = grammar()
    assert {*rules.usual, *rules.placeless, *rules.features, *rules.relational, *rules.recast} <= concepts


def test_a_synonym_can_imply_a_place_that_its_concept_does_not():
    stone, gallstone = condition("calculi"), condition("gallstones")
    assert stone.concept == gallstone.concept == "stone"
    assert (stone.category, gallstone.category.child) == (None, "Gallbladder")


@pytest.mark.parametrize(
    ("phrase", "abnormal"),
    [("atelectatic", True), ("sialadenosis", True), ("cough", False), ("uptake", False), ("lymph node", False)],
)
def test_only_some_words_state_an_abnormality_alone(phrase, abnormal):
    assert condition(phrase).abnormal is abnormal


@pytest.mark.parametrize("phrase", ["stoma", "diagnosis", "doses", "tumor board", "lateral mass", "air cells"])
def test_a_look_alike_is_no_condition(phrase):
    assert condition(phrase) is None
