import pytest

import hilum
from hilum.terminology.lexicon import Lexicon, expand, with_choices
from hilum.terminology.vocabulary import load_vocabulary
from hilum.terminology.words import fold, stems


@pytest.fixture
def extended(tmp_path):
    def pipeline(toml):
        (tmp_path / "site.toml").write_text(toml, encoding="utf-8-sig")
        return hilum.Pipeline("labels", vocabulary=tmp_path / "site.toml")

    return pipeline


def test_a_user_adds_a_class_a_phrase_a_cue_and_a_header(extended):
    pipeline = extended("""
        [headers]
        indication = "why we asked"
        [[label]]
        name = "Emphysema"
        phrases = ["emphysema", "emphysematous (change|lung)"]
        exclude = "surgical emphysema"
        [[label]]
        name = "Pneumothorax"
        phrases = "dropped lung"
        [[cue]]
        effect = "absent"
        phrases = "sans"
    """)
    text = "Why we asked: Pneumonia.\nFindings: Emphysematous changes. Dropped lung. Sans consolidation."
    expected = {"Emphysema": "present", "Pneumothorax": "present", "Consolidation": "absent"}
    assert pipeline.analyze(text).labels == expected
    assert pipeline.analyze("Surgical emphysema.").labels == {}
    assert "Pneumothorax" not in hilum.analyze(text).labels


def test_a_user_takes_a_phrase_out_of_a_class(extended):
    pipeline = extended('[[label]]\nname = "Support Devices"\nexclude = "stent"')
    assert "Support Devices" not in pipeline.analyze("Coronary stent. Clear lungs.").labels


@pytest.mark.parametrize(
    ("toml", "cause"),
    [
        ('[[label]]\nname = "X"\nphrase = "x"', "unknown field `phrase`"),
        ('[[label]]\nname = "pleural effusion"', "is spelt 'Pleural Effusion'"),
        ('[[label]]\nname = "X"\noutside = "Elbow"', "Unknown anatomy category"),
        ('[[cue]]\neffect = "negated"\nphrases = "x"', "negated"),
        ("[[label]", "line 1"),
    ],
)
def test_a_wrong_file_is_refused_with_its_cause(extended, toml, cause):
    with pytest.raises(hilum.HilumError, match=cause):
        extended(toml)


def test_spelling_number_and_hyphens_do_not_matter():
    assert stems("Oedema, haemothoraces & soft-tissue tumours") == stems("edema, hemothorax and soft tissue tumor")


def test_folding_keeps_offsets():
    assert len(fold("İß ǅ’")) == 5


def test_the_longest_phrase_wins_and_fillers_are_skipped():
    lexicon = Lexicon([("not", 1), ("not (excluded|seen)", 2), ("*itis", 3)], skip=frozenset({"entirely"}))
    assert lexicon.find(stems("colitis not entirely excluded, not big")) == [(0, 1, 3), (1, 4, 2), (5, 6, 1)]


def test_no_packaged_cue_hides_another_once_fillers_are_dropped():
    vocabulary = load_vocabulary()
    hidden = [
        phrase
        for cue in vocabulary.cue_groups
        for phrase in expand(with_choices(cue.phrases, vocabulary.choices))
        if vocabulary.cues.lexicon.find(stems(phrase))[0][2].effect != cue.effect
    ]
    assert hidden == []
