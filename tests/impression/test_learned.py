"""The T5, the neighbours and their consensus, and what every learned drafter does with awkward reports."""

import pytest
from msgspec.structs import replace
from tiny_impressions import PAIRS
from tiny_t5 import make_t5

torch = pytest.importorskip("torch")

from hilum import Pipeline, Report, analyze  # noqa: E402
from hilum.catalog import load_model  # noqa: E402
from hilum.metrics.overlap import rouge  # noqa: E402
from hilum.tasks.impression.draft import NO_FINDINGS  # noqa: E402
from hilum.tasks.impression.learned import drafter  # noqa: E402
from hilum.tasks.impression.learned.compose import compose  # noqa: E402
from hilum.tasks.impression.learned.grounds import Grounds  # noqa: E402
from hilum.tasks.impression.learned.phrasebook import Phrasebook  # noqa: E402
from hilum.tasks.impression.learned.risk import References, words_of  # noqa: E402
from hilum.tasks.impression.learned.t5 import spell, unspell  # noqa: E402
from hilum.tasks.impression.learned.texts import MAX_FINDINGS, as_draft  # noqa: E402
from hilum.text.document import Document  # noqa: E402

FINDINGS = [findings for findings, _ in PAIRS]
QUICK = ["training.epochs=120", "training.check_every=120", "training.learning_rate=6e-3", "model.lean=false"]


@pytest.fixture(scope="module")
def t5(teach, tmp_path_factory):
    checkpoint = make_t5(tmp_path_factory.mktemp("t5"))
    return teach("impression-t5", f"model.checkpoint='{checkpoint}'", "model.dropout=0", *QUICK)


@pytest.fixture(scope="module")
def best(teach):
    return teach("impression")


@pytest.fixture(scope="module")
def neighbours(teach):
    return teach("impression-neighbours", "model.sharpness=4")


@pytest.fixture(scope="module", params=["best", "neighbours", "t5"])
def pipeline(request):
    return Pipeline("impression", request.getfixturevalue(request.param))


@pytest.mark.parametrize("fast", [False, True])
def test_both_forms_of_the_t5_write_what_it_learned(t5, fast):
    model = load_model(t5, fast)
    assert (model.t5.fast is not None) == fast
    with torch.inference_mode():
        assert [as_draft(beam[0]) for beam in model.write(FINDINGS)] == [as_draft(text) for _, text in PAIRS]


def test_the_fast_form_searches_the_training_pieces_unless_the_findings_have_others(t5):
    fast = load_model(t5).t5
    known, new = load_model(t5).encode(FINDINGS[0]), fast.encode("Kidney; spleen?")
    assert fast.shortlist >= set(known) and not fast.shortlist >= set(new)
    listed, unlisted = fast.search([known, new], 3, 60)
    assert all(fast.shortlist >= set(found.tokens) for found in listed)
    fast.shortlist = set()
    assert [found.tokens for found in fast.search([new], 3, 60)[0]] == [found.tokens for found in unlisted]


def test_a_t5_reads_the_indication_only_if_asked(t5):
    model, document = load_model(t5), Document(Report("", "INDICATION: Cough.\nFINDINGS: Clear lungs."))
    assert "Cough" not in model.source(document)
    model.options = replace(model.options, indication=True)
    assert "Cough" in model.source(document)


def test_the_best_puts_sentences_together_and_words_them_as_the_site_does(best):
    record = Pipeline("impression", best).analyze("There is a small pleural effusion, right. The heart is enlarged.")
    assert "Cardiomegaly." in record.impression.text and "effusion" in record.impression.text and not record.warnings
    grounds = Grounds(Document(Report("", "Atelectasis is seen at the right base.")))
    book = Phrasebook(
        ["Left basilar atelectasis, as before. Call Dr Quill.", "Atelectasis?"], grounds.document.vocabulary
    )
    assert set(book.offers(grounds)) == {"Right basilar atelectasis.", "Atelectasis?"}


def test_another_model_lends_the_best_its_drafts(best, t5, monkeypatch):
    monkeypatch.setattr("hilum.tasks.impression.learned.t5.T5Drafter.write", lambda *_: [["Normal chest.", "Mass."]])
    monkeypatch.setattr("hilum.tasks.impression.learned.memory.Memory.recall", lambda *_: [{}])
    assert Pipeline("impression", [t5, best]).analyze(FINDINGS[0]).impression.text == "Normal chest."


def test_a_draft_has_the_sites_own_wording(pipeline):
    drafts = [record.impression.text for record in pipeline.stream(FINDINGS[:3])]
    assert drafts == ["No active disease.", "1. No acute cardiopulmonary process.", PAIRS[2][1]]


def test_no_detail_of_another_patient_reaches_a_draft(pipeline):
    moved = [findings.replace("right", "left").replace("5 mm", "8 mm") for findings in FINDINGS[4:]]
    drafts = [record.impression for record in pipeline.stream([*FINDINGS[4:], *moved])]
    expected = ["right pneumothorax", "5 mm", "left pneumothorax", "8 mm"]
    for impression, words in zip(drafts, expected, strict=True):
        assert words in impression.text and not impression.problems
        assert "Quill" not in impression.text and "CT" not in impression.text


def test_the_record_says_when_a_later_candidate_or_the_rules_were_taken(neighbours):
    pipeline = Pipeline("impression", neighbours)
    assert pipeline.analyze(FINDINGS[0]).warnings == ()
    later = pipeline.analyze("There is no large right pneumothorax. The heart is normal.")
    assert later.impression.text.endswith(("disease.", "process.")) and later.warnings == [drafter.NEXT_CANDIDATE]
    ruled = pipeline.analyze(FINDINGS[4])
    assert (ruled.impression, ruled.warnings) == (analyze(FINDINGS[4]).impression, [drafter.NONE_PASSED])


@pytest.mark.parametrize(
    ("report", "warning"),
    [
        ("EXAM: CT chest\nFINDINGS: The heart is normal. The lungs are clear.", drafter.UNLIKE_TRAINING),
        (Report("1", FINDINGS[0], modality="CT"), drafter.UNLIKE_TRAINING),
        ("FINDINGS: The liver is normal. The spleen is normal.", drafter.UNLIKE_TRAINING),
        ("The lungs are clear. " * (MAX_FINDINGS // 20) + "There is a large right pneumothorax.", drafter.TOO_LONG),
        ("INDICATION: Cough.\nIMPRESSION: Pneumonia.", NO_FINDINGS),
    ],
    ids=["ct", "modality", "abdomen", "long", "no findings"],
)
def test_a_report_that_the_model_cannot_take_gets_the_rules_draft_and_a_warning(pipeline, report, warning):
    record = pipeline.analyze(report)
    assert (record.impression, record.warnings) == (Pipeline("impression").analyze(report).impression, [warning])


def test_the_reports_own_impression_is_checked_but_not_read(pipeline):
    plain, signed = pipeline.stream([FINDINGS[3], f"FINDINGS: {FINDINGS[3]}\nIMPRESSION: Right effusion."])
    assert signed.impression.text == plain.impression.text
    assert [problem.kind for problem in signed.impression.report_problems] == ["side"]


def test_a_vote_keeps_the_warnings_of_the_chosen_draft_alone(neighbours):
    assert Pipeline("impression", ["impression-rules", neighbours]).analyze(FINDINGS[4]).warnings == ()
    voted = Pipeline("impression", [neighbours, "impression-rules"]).analyze(FINDINGS[4])
    assert voted.warnings == [drafter.NONE_PASSED]


def test_no_overlap_pays_for_leaving_a_finding_out():
    grounds = Grounds(Document(Report("", "The heart is enlarged. A left apical pneumothorax is seen. No effusion.")))
    likely = {"No acute disease.": 0.7, "1. Cardiomegaly. 2. Otherwise no acute disease.": 0.3}
    [first, *_] = compose(grounds, likely, References(likely))
    assert first == "Left apical pneumothorax. Cardiomegaly. Otherwise no acute disease."


def test_a_stock_statement_closes_an_acute_draft_only_after_otherwise():
    grounds = Grounds(Document(Report("", "Left lower lobe consolidation. No effusion. The heart is normal.")))
    likely = {"No active cardiopulmonary disease.": 0.7, "No effusion.": 0.3}
    drafts = compose(grounds, likely, References(likely))
    assert drafts[0] == "Left lower lobe consolidation. Otherwise no active cardiopulmonary disease."
    assert not any("Otherwise no effusion" in draft or ". No active" in draft for draft in drafts)


@pytest.mark.parametrize("draft", ["No no no effusion.", "Small effusions.", "No", ""])
def test_a_drafts_worth_is_its_mean_rouge(draft):
    likely = {"No no effusion, small effusion.": 0.75, "Normal.": 0.05, "No effusion.": 0.2}
    expected = sum(weight * rouge(text, draft) for text, weight in likely.items())
    assert 100 * References(likely).worth(words_of(draft)) == pytest.approx(expected)


@pytest.mark.parametrize("text", ["A nodule of <5 mm", "A nodule of ≤ 5 mm", "A 1½ cm mass", "3 × 4 µm", "Less than 5"])
def test_signs_that_t5_would_lose_are_spelt_out_and_come_back(text):
    assert spell(text).isascii() and "<" not in spell(text)
    assert unspell(spell(text), text) == text
