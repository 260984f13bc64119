import json

import pytest
import typer
from typer.testing import CliRunner

from hilum.cli.evaluate import evaluate
from hilum.errors import HilumError
from hilum.evaluation import Trial

GOLD = [
    {"id": "a", "text": "Small left pneumothorax.", "labels": {"Pneumothorax": "present"}},
    {"id": "b", "text": "There is pulmonary edema.", "labels": {"Edema": "possible"}},
]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    app = typer.Typer()
    app.command()(evaluate)

    def invoke(arguments, **files):
        for name, records in ({"gold": GOLD} | files).items():
            (tmp_path / f"{name}.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
        return CliRunner().invoke(app, ["gold.jsonl", "--resamples", "20", *arguments.split()], catch_exceptions=False)

    return invoke


def test_scores_the_tasks_that_the_gold_judges(run, tmp_path):
    assert "Headline: label micro f1 0.500" in run("-o result.json --errors errors.txt").stdout
    result = json.loads((tmp_path / "result.json").read_text())
    assert list(result) == ["labels"]
    assert result["labels"]["tables"]["label"]["Pneumothorax"]["f1"] == {"value": 1, "interval": [1, 1]}
    assert "Edema: possible" in (errors := (tmp_path / "errors.txt").read_text(encoding="utf-8"))
    assert "edema»" in errors


def test_saved_predictions_are_matched_by_id_and_compared_with_the_rules(run):
    result = json.loads(run("--json --predictions saved.jsonl --compare rules", saved=GOLD[::-1]).stdout)
    headline = result["labels"]["headline"]
    assert (headline["value"], headline["compared"], headline["p"]) == (1, 0.5, 1)


def test_records_with_one_id_keep_their_own_mistakes_and_predictions(run, tmp_path):
    gold = [GOLD[1] | {"id": "a"}, GOLD[0], GOLD[0] | {"id": "a#2"}]
    run("--errors errors.txt", gold=gold)
    assert "pulmonary edema" in (tmp_path / "errors.txt").read_text(encoding="utf-8").replace("«", "")
    assert [record.id for record in Trial(tmp_path / "gold.jsonl").gold] == ["a", "a#3", "a#2"]
    assert "micro f1 1.000" in run("--predictions saved.jsonl", gold=gold, saved=[gold[2], *gold[:2]]).stdout


@pytest.mark.parametrize("first", [0, 1])
def test_ids_may_begin_again_in_each_split(run, first):
    gold = [GOLD[0] | {"split": "train"}, GOLD[1] | {"id": "a", "split": "test"}]
    assert "micro f1 1.000" in run("--split test --predictions saved.jsonl", gold=gold, saved=gold[first:]).stdout


def test_reports_with_no_other_gold_are_scored_on_their_own_impression(run):
    gold = [{"text": "FINDINGS: Small left pneumothorax.\nIMPRESSION: Small left pneumothorax."}]
    assert "Headline: overlap ROUGE-2 score 100.0" in run("", gold=gold).stdout


def test_predictions_can_be_saved_as_brat(run, tmp_path):
    run("--brat out", gold=[{"id": "a", "text": "A liver cyst.", "findings": []}])
    assert "T1\tLesion 8 12\tcyst\n" in (tmp_path / "out" / "a.ann").read_text()


def test_records_without_gold_are_counted_as_left_out_even_if_they_fail(run):
    result = run("", gold=[*GOLD, {"id": "c", "text": " "}])
    assert (result.exit_code, "Another 1 records have no gold" in result.stdout) == (0, True)


def test_a_failed_report_gives_status_1(run):
    result = run("", gold=[*GOLD, {"id": "c", "text": " ", "labels": {}}])
    assert (result.exit_code, "Record 'c' failed" in result.stderr) == (1, True)


@pytest.mark.parametrize(
    ("arguments", "saved", "cause"),
    [
        ("--predictions saved.jsonl", GOLD[:1], "lacks 1 of the gold's records, first 'b'"),
        ("--predictions saved.jsonl", [GOLD[0], GOLD[1] | {"text": "Other."}], "'b': the text is not the gold's"),
        ("--predictions saved.jsonl", [{"id": r["id"], "text": r["text"]} for r in GOLD], "have no labels"),
        ("--predictions saved.jsonl", [*GOLD, GOLD[0]], "two records with the id 'a'"),
        ("--model nodes-rules", [], "nothing to score for nodes"),
        ("--tasks nodes", [], "nothing to score for nodes"),
        ("-o saved.jsonl", [], "--overwrite"),
        ("-o gold.jsonl --overwrite", [], "also an input"),
    ],
)
def test_refusals(run, arguments, saved, cause):
    with pytest.raises(HilumError, match=cause):
        run(arguments, saved=saved)


def test_a_table_is_gold_for_the_classes_that_have_a_column(tmp_path):
    path = tmp_path / "gold.csv"
    path.write_text("id,text,Edema,Fracture\na,Edema. Cardiomegaly.,1.0,\nb,No fracture.,-1,absent\n")
    trial = Trial(path)
    assert list(trial.tasks) == ["labels"]
    assert [gold.labels for gold in trial.gold] == [{"Edema": "present"}, {"Edema": "possible", "Fracture": "absent"}]
    assert trial.gold[0].metadata["judged_classes"] == ["Edema", "Fracture"]
    path.write_text('id,text,edema,Pleural_Effusion\na,Edema.,"1,00",NA\n')
    assert Trial(path).gold[0].labels == {"Edema": "present"}
    path.write_text("id,text,Edema\na,Edema.,2\n")
    with pytest.raises(HilumError, match="record 'a': Edema must be"):
        Trial(path)
