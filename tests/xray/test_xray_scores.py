import random

import pytest

np = pytest.importorskip("numpy")
metrics = pytest.importorskip("sklearn.metrics")

from hilum import Analysis  # noqa: E402
from hilum.evaluation import evaluate  # noqa: E402
from hilum.evaluation.perturbations import altered_indications  # noqa: E402
from hilum.evaluation.synonyms import umls_terms, vocabulary_terms  # noqa: E402
from hilum.tasks.xray.baseline import consistent  # noqa: E402
from hilum.tasks.xray.score import judges  # noqa: E402
from hilum.tasks.xray.study import truth  # noqa: E402
from hilum.terminology.conditions import synonyms  # noqa: E402

CLASSES = ("Edema", "Fracture", "Pneumonia")


def records(rows, **fields):
    return [
        Analysis(str(n), "", xray=dict(zip(CLASSES, row.tolist(), strict=True)), **fields) for n, row in enumerate(rows)
    ]


@pytest.mark.parametrize("seed", range(5))
def test_figures_equal_scikit_learns(seed):
    draw = np.random.default_rng(seed)
    wanted = (draw.random((60, 3)) < 0.3).astype(int)
    given = (0.1 + 0.2 * wanted + 0.6 * draw.random((60, 3))).round(1)
    result = evaluate("xray", records(wanted, image="a.png"), records(given), records(1 - given), resamples=50)
    for average in ("micro", "macro"):
        precision, recall, f1, _ = metrics.precision_recall_fscore_support(wanted, given >= 0.5, average=average)
        expected = {"precision": precision, "recall": recall, "f1": f1, "accuracy": (wanted == (given >= 0.5)).mean()}
        expected |= {
            "auroc": metrics.roc_auc_score(wanted, given, average=average),
            "brier": ((given - wanted) ** 2).mean(),
        }
        assert {name: result.figures["image", average, name] for name in expected} == pytest.approx(expected)
    low, high = result.intervals[key := ("image", "macro", "auroc")]
    assert low < result.figures[key] < high and result.p_values[key] < 0.05


def test_a_class_without_a_positive_or_a_probability_is_named():
    gold = records(np.array([[1, 0, 0], [0, 1, 0]]), image="a.png")
    predicted = [Analysis("", "", xray={"Edema": p, "Pneumonia": 0.9}) for p in (0.9, 0.1)]
    result = evaluate("xray", gold, predicted, resamples=0)
    assert result.figures["image", "macro", "auroc"] == 0.75
    assert [note.rpartition(": ")[2] for note in result.scores.notes] == ["Pneumonia.", "Fracture."]


def test_no_finding_is_never_called_beside_a_finding():
    assert consistent(["No Finding", "Edema", "Support Devices"]) == ["Edema", "Support Devices"]
    assert consistent(["No Finding", "Support Devices"]) == ["No Finding", "Support Devices"]


def test_what_counts_as_gold():
    judged = {"judged_classes": ["Edema", "Fracture", "No Finding"]}
    hedged = Analysis("1", "", labels={"Edema": "possible", "Fracture": "present"}, image="a.png", metadata=judged)
    assert truth(hedged) == {"Edema": False, "Fracture": True, "No Finding": False} and judges(hedged)
    assert not judges(Analysis("uncoded", "", labels={}, image="a.png", metadata=judged))
    assert not judges(Analysis("a model's output", "", xray={"Edema": 0.9999}, image="a.png"))
    assert not judges(Analysis("lateral", "", xray={"Edema": 1}, image="a.png", metadata={"ViewPosition": "LL"}))


@pytest.mark.parametrize("seed", range(5))
def test_each_robustness_test_does_what_it_says(seed):
    draw = random.Random(seed)
    gold = [Analysis(str(n), "", xray={draw.choice(CLASSES): 1}, patient_id=str(n // 3)) for n in range(20)]
    texts = [f"{n} woman with fever" for n in range(20)]
    tests = altered_indications(gold, texts, vocabulary_terms(), seed)
    assert tests == altered_indications(gold, texts, vocabulary_terms(), seed)
    for own, (swapped, typo, synonym, missing, noise, other) in enumerate(zip(*tests.values(), strict=True)):
        swapped, typo, synonym = (text.removeprefix(f"{own} woman with ") for text in (swapped, typo, synonym))
        assert swapped != "fever" and sorted(swapped) == sorted("fever")
        assert sum(a != b for a, b in zip(typo, "fever", strict=True)) == 1
        assert synonym in set(synonyms()["fever"]) - {"fever"} and not missing and "fever" not in noise
        source = gold[texts.index(other)]
        assert source.patient_id != gold[own].patient_id and source.xray != gold[own].xray


def test_synonyms_from_a_umls_file(tmp_path):
    rows = [
        ("C1", "ENG", "Night sweats"),
        ("C1", "ENG", "Nocturnal sweating"),
        ("C1", "FRE", "Sueurs"),
        ("C2", "ENG", "With"),
    ]
    (tmp_path / "MRCONSO.RRF").write_text("".join(f"{c}|{lang}|{'x|' * 12}{name}|0|N||\n" for c, lang, name in rows))
    text = "Man with night sweats."
    assert umls_terms(tmp_path / "MRCONSO.RRF", [text])(text) == [(9, 21, ["nocturnal sweating"])]
