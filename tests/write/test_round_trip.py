"""Whatever a report holds, each format gives back its text, and spans whose offsets point at their own text."""

import csv
import json
import random

import pytest

from hilum.io.write import write
from hilum.io.write.delimited import unguarded
from hilum.io.write.frames import to_frames
from hilum.io.write.jsonl import load_records
from hilum.query.results import opened
from hilum.records import Analysis, Evidence, Finding, Node, Span

PIECES = [
    *"=+-@'\",;\t\n\r \\<>&",
    *("\r\n", "\u2028", "\x85", "\x0b", "\x01", "\x1c", "\xa0", "\ufeff", "½", "µ", "😀", "e\u0301"),
    *("effusion", "NA", "NULL", "007", "1e5", "-5", "_x000D_", "<r>", "</r>", "=SUM(A1)", "'); DROP TABLE reports; --"),
]


def records(seed, count=150):
    chance = random.Random(seed)

    def words():
        return "".join(chance.choices(PIECES, k=chance.choice([1, 2, 3, 20])))

    def span(text):
        start = chance.randrange(len(text))
        end = chance.randint(start + 1, len(text))
        return Span(start, end, text[start:end])

    made = []
    for text in ["<r>a & b</r>", *(words() for _ in range(count))]:
        node = span(text)
        made.append(
            Analysis(
                id=words(),
                text=text,
                labels={"Edema": "present"},
                evidence=[Evidence("Edema", "present", span(text))],
                findings=[Finding("Lesion", "absent", span(text))],
                nodes=[Node(node.start, node.end, "Celiac", text=node.text)],
                metadata={"remark": words()},
            )
        )
    return made


def spans_of(record):
    spans = {"labels": record.evidence[0].mention, "findings": record.findings[0].trigger, "nodes": record.nodes[0]}
    return {table: (record.id, span.start, span.end, span.text) for table, span in spans.items()}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", ["jsonl", "jsonl.gz", "csv", "tsv", "parquet", "xlsx"])
def test_tables_give_back_text_and_offsets(tmp_path, name, seed):
    written = records(seed)
    write(written, tmp_path / f"out.{name}")
    with opened(tmp_path / f"out.{name}") as database:
        reports = database.sql("SELECT id, text, remark, Edema FROM reports ORDER BY row").fetchall()
        assert reports == [(record.id, record.text, record.metadata["remark"], "present") for record in written]
        for table in ("labels", "findings", "nodes"):
            rows = database.sql(f"SELECT id, span_start, span_end, text FROM {table} ORDER BY row").fetchall()
            assert rows == [spans_of(record)[table] for record in written]


def test_json_lines_has_one_line_a_record_however_it_is_split(tmp_path):
    written = records(2)
    write(written, tmp_path / "out.jsonl")
    lines = (tmp_path / "out.jsonl").read_text(encoding="utf-8").splitlines()
    assert [json.loads(line)["text"] for line in lines] == [record.text for record in written]
    assert list(map(spans_of, load_records(tmp_path / "out.jsonl"))) == list(map(spans_of, written))


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_frames_give_back_text_and_offsets(library):
    written = records(3)
    frames = to_frames(written, library)
    assert list(frames["reports"]["text"]) == [record.text for record in written]
    for table in ("labels", "findings", "nodes"):
        columns = [frames[table][name] for name in ("id", "span_start", "span_end", "text")]
        assert list(zip(*columns, strict=True)) == [spans_of(record)[table] for record in written]


def test_fhir_gives_back_offsets(tmp_path):
    written = records(4)
    write(written, tmp_path / "out.fhir.ndjson")
    lines = (tmp_path / "out.fhir.ndjson").read_text(encoding="utf-8").splitlines()
    mentions = [
        part["valueString"].split(" ")[0]
        for line in lines
        for part in json.loads(line)["component"]
        if part["code"]["coding"][0]["code"].endswith("mention")
    ]
    assert mentions == [f"{start}-{end}" for record in written for _, start, end, _ in spans_of(record).values()]


def test_no_csv_cell_is_a_formula_and_the_guard_comes_off(tmp_path):
    written = records(5)
    cells = []
    for path in write(written, tmp_path / "out.csv"):
        with path.open(encoding="utf-8", newline="") as file:
            cells.append(list(csv.reader(file)))
    assert [unguarded(row[0]) for row in cells[0][1:]] == [record.text for record in written]
    for cell in (cell for table in cells for row in table for cell in row):
        if cell.lstrip().startswith(("=", "+", "-", "@")):
            assert cell[1:].isdigit()
