import csv
import io
import json
import re
import subprocess
import sys

import pytest
from carriers import hl7_message
from running import contents, finish, hilum, many_reports, start, write_lines

from hilum.records import CHEXPERT_CLASSES

CHEST = "FINDINGS: Small left pleural effusion. No pneumothorax. Possible pneumonia."
ABDOMEN = "CT ABDOMEN\nFINDINGS: A 14 mm lesion in the liver. A para-aortic lymph node measures 18 x 12 mm."


@pytest.fixture
def source(tmp_path):
    rows = [{"id": "001", "text": CHEST, "site": "north"}, {"id": "002", "text": ABDOMEN, "age": 70}]
    return write_lines(tmp_path / "in.jsonl", rows)


def test_a_pipe_gets_json_lines_of_all_four_tasks(source):
    result = hilum("analyze", source)
    assert result.status == 0
    assert [record["id"] for record in result.records] == ["001", "002"]
    assert {"text", "sections", "labels", "findings", "nodes", "impression"} <= result.records[0].keys()
    assert result.err.startswith("2 reports in ")


def test_standard_input_is_read_when_no_input_is_named():
    result = finish(start("analyze", "--tasks", "labels", "-q"), CHEST)
    assert (result.status, result.err) == (0, "")
    assert result.records[0]["labels"]["Pleural Effusion"] == "present"
    assert "findings" not in result.records[0]


def test_csv_is_in_chexpert_order_and_coding_and_a_failure_is_blank(tmp_path):
    source = write_lines(tmp_path / "in.jsonl", [{"id": "1", "text": CHEST, "site": "north"}, {"id": "2", "text": " "}])
    result = hilum("analyze", source, "-o", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="") as file:
        good, bad = csv.DictReader(file)
    assert result.status == 1
    assert "1 report failed (1 empty)" in result.err
    assert list(good)[:17] == ["Reports", *CHEXPERT_CLASSES, "id", "error"]
    assert (good["Pleural Effusion"], good["Pneumothorax"], good["Pneumonia"]) == ("1.0", "0.0", "-1.0")
    assert (good["Reports"], good["Edema"], good["error"], good["site"]) == (CHEST, "", "", "north")
    assert good["drafted_impression"]
    assert ({bad[name] for name in CHEXPERT_CLASSES}, bad["error"]) == ({""}, "empty")
    assert {"out.labels.csv", "out.findings.csv", "out.nodes.csv"} <= contents(tmp_path).keys()


def test_own_classes_have_columns_even_if_no_report_mentions_them(source, tmp_path):
    (tmp_path / "own.toml").write_text('[[label]]\nname = "Hernia"\nphrases = "hernia"\n')
    hilum("analyze", source, "-o", tmp_path / "out.csv", "--vocabulary", tmp_path / "own.toml")
    assert (tmp_path / "out.csv").read_text().split(",")[15:18] == ["id", "Hernia", "error"]


def test_reading_options_are_passed_on(tmp_path):
    (tmp_path / "in.csv").write_text("a,b,c\nk1,No pneumothorax is seen.,Small left pleural effusion.\n")
    (record,) = hilum("analyze", tmp_path / "in.csv", "--id-column", "a", "--text-column", "b").records
    assert (record["id"], record["text"]) == ("k1", "No pneumothorax is seen.")


def test_the_patient_and_the_date_can_be_named(tmp_path):
    (tmp_path / "in.csv").write_text("id,date,Pseudonym,Done,text\n1,2024-02-02,0042,2024-01-31,No effusion.\n")
    (record,) = hilum("analyze", tmp_path / "in.csv", "--patient-column", "pseudonym", "--date-column", "Done").records
    assert (record["patient_id"], record["date"], record["metadata"]["date"]) == ("0042", "2024-01-31", "2024-02-02")
    assert "no column 'MRN'" in hilum("analyze", tmp_path / "in.csv", "--patient-column", "MRN").err


def test_a_feed_with_corrections_and_cancellations_has_not_failed(tmp_path):
    final, other = hl7_message("A1", "Edema."), hl7_message("A2", "Edema.")
    (tmp_path / "in.hl7").write_text(final + final.replace("|F\r", "|C\r") + other.replace("|F\r", "|D\r"))
    result = hilum("analyze", tmp_path / "in.hl7")
    assert [record.get("error", {}).get("code") for record in result.records] == ["superseded", None, "withdrawn"]
    assert (result.status, "failed" in result.err) == (0, False)
    assert "2 reports had been superseded or withdrawn" in result.err


def test_repeated_ids_are_reported_and_kept(tmp_path):
    rows = [*many_reports(300), {"id": "r1", "text": CHEST}, {"id": "r299", "text": CHEST}]
    result = hilum("analyze", write_lines(tmp_path / "in.jsonl", rows), "--tasks", "labels")
    warned = [(row, record["warnings"]) for row, record in enumerate(result.records, 1) if "warnings" in record]
    assert warned == [(row, [f"The id is repeated: report {n} has it too."]) for row, n in ((301, 2), (302, 300))]
    assert result.status == 0
    assert "2 reports repeated an earlier id, such as r1, r299" in result.err
    assert "2 reports had a warning" in result.err


@pytest.mark.parametrize("existing", ["out.csv", "out.nodes.csv"])
def test_an_existing_file_is_replaced_only_with_overwrite(source, tmp_path, existing):
    (tmp_path / existing).write_text("old")
    before = contents(tmp_path)
    refused = hilum("analyze", source, "-o", tmp_path / "out.csv")
    assert (refused.status, contents(tmp_path)) == (2, before)
    assert "--overwrite" in refused.err
    assert hilum("analyze", source, "-o", tmp_path / "out.csv", "--overwrite").status == 0
    assert (tmp_path / existing).read_text() != "old"


def test_overwriting_removes_the_tables_of_tasks_that_no_longer_run_and_keeps_permissions(source, tmp_path):
    hilum("analyze", source, "-o", tmp_path / "out.csv")
    (tmp_path / "out.csv").chmod(0o600)
    hilum("analyze", source, "-o", tmp_path / "out.csv", "--overwrite", "--tasks", "labels")
    assert contents(tmp_path).keys() == {"in.jsonl", "out.csv", "out.labels.csv"}
    assert (tmp_path / "out.csv").stat().st_mode & 0o777 == 0o600


def test_an_input_is_never_replaced(source, tmp_path):
    before = contents(tmp_path)
    for named in (source, tmp_path):
        result = hilum("analyze", named, "-o", source, "--overwrite")
        assert (result.status, contents(tmp_path)) == (2, before)
        assert "both input and output" in result.err


def test_an_output_in_the_input_folder_is_not_read(tmp_path):
    (tmp_path / "a.txt").write_text(CHEST)
    assert hilum("analyze", tmp_path, "-o", tmp_path / "z.jsonl").status == 0
    assert len((tmp_path / "z.jsonl").read_text().splitlines()) == 1


@pytest.mark.parametrize(
    "wrong",
    [["missing.csv"], ["--tasks", "colour"], ["--model", "nothing"], ["--vocabulary", "no.toml"], ["--format", "doc"]],
)
def test_a_failed_start_says_one_line_and_destroys_nothing(source, tmp_path, wrong):
    (tmp_path / "out.jsonl").write_text("old")
    before = contents(tmp_path)
    result = hilum("analyze", source, *wrong, "-o", tmp_path / "out.jsonl", "--overwrite")
    assert (result.status, len(result.err.splitlines()), contents(tmp_path)) == (2, 1, before)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-o", "out.doc"], ".parquet"),
        (["--resume"], "-o"),
        (["--format", "csv"], "-o"),
        (["--workers", "0"], "workers"),
    ],
)
def test_wrong_usage_names_the_remedy(source, options, message):
    result = hilum("analyze", source, *options)
    assert (result.status, result.out) == (2, "")
    assert message in result.err


def test_a_bug_prints_no_report_text(source, monkeypatch):
    def broken(records, *_):
        raise ValueError(records[0].text)

    monkeypatch.setattr("hilum.execute.job.chunk_of", broken)
    result = hilum("analyze", source)
    assert result.status == 3
    assert "ValueError" in result.err
    assert "effusion" not in result.err


def test_a_closed_pipe_ends_quietly(tmp_path):
    process = start("analyze", write_lines(tmp_path / "in.jsonl", many_reports(600)), "--tasks", "labels")
    with process:
        assert json.loads(process.stdout.readline())["id"] == "r0"
        process.stdout.close()
        assert process.stderr.read() == ""
    assert process.returncode == 141


def test_a_terminal_gets_every_task_highlighted(source, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    out = hilum("analyze", source, terminal=True).out
    assert re.search(r"\x1b\[[\d;]*31m[^\x1b]*effusion", out)
    shown = re.sub(r"\x1b\[[\d;]*m", "", out)
    assert re.search(r"present +Pleural Effusion", shown)
    assert re.search(r"present +lesion .*Liver, 14 mm", shown)
    assert re.search(r"present +Para-aortic .*18 x 12 mm", shown)
    assert "Drafted impression" in shown


def test_the_view_shows_markup_and_escape_codes_as_text(tmp_path):
    rows = [{"id": "[red]\x1b[2J", "text": "[/bold] :smile: \x1b]0;title\x07 \x9b2J Small pleural effusion is seen."}]
    rows.append({"id": "\x1b[2J", "text": ""})
    result = hilum("analyze", write_lines(tmp_path / "in.jsonl", rows), "--format", "view")
    assert "[red]" in result.out
    assert "[/bold] :smile:" in result.out
    assert not re.search("[\x1b\x07\x9b]", result.out + result.err)


def test_the_progress_bar_is_on_a_terminal_standard_error(source, monkeypatch):
    from hilum.cli import progress

    screen = io.StringIO()
    screen.isatty = lambda: True
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("sys.stderr", screen)
    monkeypatch.setattr(progress, "QUIET_SECONDS", -1)
    with progress.progress_bar([str(source)], shown=True) as update:
        update(1)
    assert "50%" in screen.getvalue()


def test_version_and_help():
    assert re.fullmatch(r"hilum \d+\.\d+\.\d+\n", hilum("--version").out)
    assert {"analyze", "query", "evaluate", "train"} <= set(hilum("--help").out.split())


def test_a_small_run_imports_nothing_heavy_and_starts_no_pool(source, tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "hilum", "analyze", source, "-o", tmp_path / "out.csv"]
    imported = set(subprocess.run(command, capture_output=True, text=True, check=True).stderr.split())
    assert "hilum.pipeline" in imported
    assert not imported & {"rich", "numpy", "pyarrow", "pandas", "torch", "duckdb", "ray", "hilum.execute.worker"}


def test_an_output_that_is_a_link_is_written_through(source, tmp_path):
    (tmp_path / "latest.csv").symlink_to(tmp_path / "real.csv")
    assert hilum("analyze", source, "-o", tmp_path / "latest.csv").status == 0
    assert (tmp_path / "latest.csv").is_symlink()
    assert hilum("query", tmp_path / "latest.csv", "--station", "any", "--count").out == "1\n"


def test_a_class_named_like_a_column_is_refused(source, tmp_path):
    (tmp_path / "own.toml").write_text('[[label]]\nname = "Error"\nphrases = "artefact"\n')
    result = hilum("analyze", source, "-o", tmp_path / "out.csv", "--vocabulary", tmp_path / "own.toml")
    assert result.status == 2
    assert "another name" in result.err


def test_a_narrow_view_keeps_stations_whole(tmp_path, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    text = "Left axillary node, 2 cm. Enlarging left para-aortic node, 1.5 x 1.2 cm."
    result = hilum("analyze", write_lines(tmp_path / "in.jsonl", [{"text": text}]), "--format", "view")
    assert "present  Non-abdominal" in result.out
