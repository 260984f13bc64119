import csv
import json
import shutil

import pytest
from running import hilum
from tiny_xray import draw

from hilum import HilumError, Pipeline, Report, read
from hilum.io.gold import load_gold


def write_table(path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def test_a_bad_image_fails_its_own_task_by_name(trained, tmp_path):
    from PIL import Image

    (tmp_path / "text.png").write_text("No image.")
    Image.new("L", (9, 9)).save(tmp_path / "black.png")
    draw(tmp_path / "a_lateral.png")
    cases = [
        (None, {}, "image_missing"),
        (str(tmp_path / "lost.png"), {}, "image_missing"),
        (str(tmp_path / "text.png"), {}, "image_unreadable"),
        (str(tmp_path / "black.png"), {}, "image_blank"),
        (str(tmp_path / "a_lateral.png"), {}, "lateral_view"),
        (draw(tmp_path / "a.png"), {"View Position": "LL"}, "lateral_view"),
    ]
    reports = [Report("1", "Cardiomegaly.", image, metadata=metadata) for image, metadata, _ in cases]
    exam = Report("2", "Cardiomegaly.", str(tmp_path / "a.png"), metadata={"view": "PA and lateral"})
    *records, last = Pipeline(models=trained("xray")).stream([*reports, exam])
    assert [record.error.code for record in records] == [code for _, _, code in cases]
    assert all(r.labels == {"Cardiomegaly": "present"} and r.xray is None and "xray" not in r.models for r in records)
    assert last.error is None and last.xray


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "id,image,indication\na,a.png,Check tube placement.\nb,a.png,\n"),
        ("a.csv", "id,image,text,indication\na,a.png,,Check tube placement.\nb,a.png,,\n"),
        ("a.jsonl", '{"image": "a.png", "history": "Check tube placement."}\n{"image": "a.png"}\n'),
        ("a.jsonl", '{"image": "a.png", "text": "HISTORY: Check tube placement."}\n{"image": "a.png", "text": null}\n'),
    ],
)
def test_a_study_needs_no_report(trained, tmp_path, name, content):
    draw(tmp_path / "a.png", heart=True)
    (tmp_path / name).write_text(content)
    asked, bare = Pipeline(models=trained("xray")).stream(read(tmp_path / name))
    assert (asked.error, bare.error, asked.labels) == (None, None, None)
    assert asked.xray_calls == ["Cardiomegaly", "Support Devices"] and "Cardiomegaly" in bare.xray_calls


def test_images_alone_are_input(trained, tmp_path):
    draw(tmp_path / "a.png", heart=True)
    write_table(tmp_path / "list.csv", [["id", "image"], ["b", "a.png"]])
    records = list(Pipeline(models=trained("xray")).stream(read(tmp_path)))
    assert [(r.id, r.error, "Cardiomegaly" in r.xray_calls) for r in records] == [("a", None, True), ("b", None, True)]
    assert "an image with no report" in Pipeline().analyze(next(read(tmp_path / "a.png"))).error.message
    with pytest.raises(HilumError, match="xray has no rules"):
        Pipeline("xray")


@pytest.mark.parametrize("layout", ["table of reports", "table of classes", "folder", "mimic"])
def test_training_takes_any_layout(small, data, tmp_path, layout):
    from hilum.training.run import train

    gold, source = load_gold(data / "train.jsonl"), tmp_path / "source"
    source.mkdir()
    for number, record in enumerate(gold):
        study = source / f"files/p10/p100000{number:02}/s500000{number:02}" if layout == "mimic" else source / record.id
        image = study / "view.jpg" if layout == "mimic" else study.with_suffix(".png")
        image.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(record.image, image)
        study.with_suffix(".txt").write_text(record.text)
    supplied = layout in ("table of classes", "mimic")
    if layout == "mimic":
        rows = [(f"500000{n:02}", r.xray["Cardiomegaly"] or "", "1.0" * (n > 45)) for n, r in enumerate(gold)]
        write_table(source / "mimic-cxr-2.0.0-chexpert.csv", [("study_id", "Fracture", "Edema"), *rows])
        rows = [(f"500000{n:02}", "train" if n < 36 else "validate" if n < 44 else "test") for n in range(48)]
        write_table(source / "mimic-cxr-2.0.0-split.csv", [("study_id", "split"), *rows])
    elif layout != "folder":
        rows = [
            ("id", "report", "image", "fracture"),
            *((r.id, r.text, f"{r.id}.png", r.xray["Cardiomegaly"]) for r in gold),
        ]
        source = write_table(source / "reports.csv", [row[: 3 + supplied] for row in rows])
    train(small("xray"), tmp_path / "model", [source])
    record = Pipeline("xray", tmp_path / "model").analyze(Report("1", "HISTORY: Cough.", str(data / "s49.png")))
    if supplied:
        assert list(record.xray) == record.xray_calls == ["Fracture"]
    else:
        assert list(record.xray) == ["No Finding", "Cardiomegaly", "Pleural Effusion", "Support Devices"]
        assert record.xray["Cardiomegaly"] > 0.5 > record.xray["Pleural Effusion"]


def test_evaluate_with_robustness_and_plots(trained, data, tmp_path):
    options = "--robustness", "--plots", tmp_path / "plots", "-o", tmp_path / "out.json", "--resamples", "20"
    result = hilum("evaluate", data / "dev.jsonl", "--model", trained("xray"), "--compare", "rules", *options)
    assert result.status == 0 and "Headline: image macro auroc 1.000" in result.out and "indication swap" in result.out
    tests = json.loads((tmp_path / "out.json").read_text())["xray"]["robustness"]
    device = {name: test["tables"]["image"]["Support Devices"]["auroc"]["value"] for name, test in tests.items()}
    assert len(device) == 7 and device["keyboard typo"] > 0.99 and device["indication swap"] < 0.6
    assert sorted(path.name for path in (tmp_path / "plots").iterdir()) == ["calibration.png", "roc.png"]


@pytest.mark.parametrize("output", ["out.jsonl", "out.csv", "out.parquet", "out.xlsx"])
def test_disagreements_reach_the_tables(trained, data, tmp_path, output):
    pytest.importorskip("duckdb")
    rows = [("agrees", "Cardiomegaly."), ("hedges", "Possible cardiomegaly."), ("differs", "Left pleural effusion.")]
    rows = [
        ("id", "text", "image"),
        *((id, f"HISTORY: Cough and fever.\nFINDINGS: {t}", data / "s1.png") for id, t in rows),
    ]
    table = write_table(tmp_path / "in.csv", rows)
    assert hilum("analyze", table, "--model", trained("xray"), "-o", tmp_path / output).status == 0
    found = map(json.loads, hilum("query", tmp_path / output, "--disagreements").out.splitlines())
    assert sorted((row["id"], row["label"], row["disagreement"], row["probability"] > 0.5) for row in found) == [
        ("differs", "Cardiomegaly", "image only", True),
        ("differs", "Pleural Effusion", "report only", False),
    ]
    assert "called  image only" in hilum("analyze", table, "--model", trained("xray"), "--format", "view").out


def test_explain_writes_a_picture_for_each_call(trained, data, tmp_path):
    rows = [
        ("id", "indication", "image"),
        ("../a", "Cough $x^$", data / "s3.png"),
        ("b", "", "lost.png"),
        ("c", "", ""),
    ]
    arguments = "explain", write_table(tmp_path / "in.csv", rows), "--model", trained("xray"), "-o", tmp_path / "out"
    assert hilum(*arguments, "--id", "../a", "--id", "b").status == 1
    *drawn, failed = map(json.loads, (tmp_path / "out/explanations.jsonl").read_text().splitlines())
    assert [line["picture"] for line in drawn][:2] == ["1-a-Cardiomegaly.png", "1-a-Pleural-Effusion.png"]
    assert (
        all((tmp_path / "out" / line["picture"]).exists() for line in drawn)
        and failed["error"]["code"] == "image_missing"
    )
    assert hilum(*arguments).status == 2
