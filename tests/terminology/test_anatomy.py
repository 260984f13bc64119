import tomllib
from collections import Counter, defaultdict

import pytest

from hilum.terminology.anatomy import CATEGORIES, places
from hilum.terminology.files import DATA
from hilum.terminology.lexicon import expand
from hilum.terminology.words import stems


@pytest.fixture(scope="module")
def listings():
    """Each phrase, as the matcher sees it, with the (file, category, region) of every entry that lists it."""
    found = defaultdict(list)
    for path in (DATA / "anatomy").glob("*.toml"):
        for entry in tomllib.loads(path.read_text(encoding="utf-8"))["place"]:
            for phrase in expand(entry["phrases"]):
                key = phrase if "*" in phrase else " ".join(stems(phrase))
                found[key].append((path.stem, entry["category"], entry["region"]))
    return found


def senses(phrase):
    words = stems(phrase)
    [(first, end, found)] = places().find(words)
    assert (first, end) == (0, len(words))
    return [(place.category.child, place.region) for place in found]


def test_every_category_has_phrases(listings):
    assert {category for entries in listings.values() for _, category, _ in entries} == set(CATEGORIES)


def test_no_phrase_stands_twice_in_one_sense(listings):
    assert [phrase for phrase, entries in listings.items() if max(Counter(entries).values()) > 1] == []


def test_a_phrase_has_several_senses_only_in_the_ambiguous_file(listings):
    several = {phrase for phrase, entries in listings.items() if len(entries) > 1}
    elsewhere = {phrase for phrase, entries in listings.items() for file, _, _ in entries if file != "0_ambiguous"}
    assert several == set(listings) - elsewhere


def test_no_bracket_is_left_unexpanded(listings):
    assert [phrase for phrase in listings if "(" in phrase or ")" in phrase] == []


@pytest.mark.parametrize(
    ("phrase", "child", "region"),
    [
        ("RUL", "Lung", "chest"),
        ("costophrenic angles", "Pleural Membrane", "chest"),
        ("oesophagus", "Esophagus", "chest"),
        ("ribs", "Bone and or Joint", "chest"),
        ("fronto-parietal", "Brain", "head"),
        ("middle cerebral arteries", "Cerebrovascular System", "head"),
        ("C5/6", "Spine Cervical", "spine"),
        ("L5-S1", "Spine Lumbar", "spine"),
        ("D12", "Spine Thoracic", "spine"),
        ("segment VII", "Liver", "abdomen"),
        ("caecum", "Large Intestine", "abdomen"),
        ("inguinal", "Pelvis", "pelvis"),
        ("menisci", "Bone and or Joint", "limb"),
        ("intertrochanteric", "Bone and or Joint", "limb"),
        ("patellar tendon", "Skeletal and or Smooth Muscle", "limb"),
        ("soft tissues", "Connective Tissue", "any"),
    ],
)
def test_a_phrase_names_its_place(phrase, child, region):
    assert senses(phrase) == [(child, region)]


def test_an_ambiguous_word_gives_its_usual_sense_first():
    assert senses("cervical") == [("Spine Cervical", "spine"), ("Neck", "neck"), ("Uterus", "pelvis")]


@pytest.mark.parametrize("text", ["T1 and T2 weighted", "left proximal anterior", "region wall segment margin body"])
def test_sequences_sides_and_generic_heads_name_no_place(text):
    assert places().find(stems(text)) == []
