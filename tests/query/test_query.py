import csv
import io

import openpyxl
import pyarrow.parquet
import pytest
from running import contents, hilum

from hilum.io.write import write
from hilum.records import Analysis, Anatomy, Failure, Finding, Node, Size, Span

LIVER, KIDNEY = Anatomy(0, 1, "Hepato-Biliary", "Liver"), Anatomy(0, 1, "Urinary", "Kidney")


def lesion(mm, *places, assertion="present", word="mass", **more):
    return Finding("Lesion", assertion, Span(0, 1, word), places, Size(0, 1, [mm / 2, mm]), **more)


def record(name, findings=(), nodes=(), labels=None, **metadata):
    return Analysis(name, f"Text of {name}.", labels=labels or {}, findings=findings, nodes=nodes, metadata=metadata)


RECORDS = [
    record("big", [lesion(14, KIDNEY, LIVER)], labels={"Edema": "present"}, age=70, site="O'Hare"),
    record("apart", [lesion(10, LIVER, word="Cyst"), lesion(30, KIDNEY, side="left")], age=9),
    record("denied", [lesion(20, LIVER, assertion="absent", trend="disappear")], labels={"Edema": "absent"}),
    record("hedged", [lesion(20, LIVER, assertion="possible")], labels={"Edema": "possible"}),
    record("nodes", nodes=[Node(0, 1, "Para-aortic", long_axis_mm=18, short_axis_mm=9, trend="increasing")]),
    record("big", nodes=[Node(0, 1, "Retrocaval", long_axis_mm=12), Node(2, 3, "Para-aortic", trend="no-change")]),
    Analysis("failed", "", error=Failure("empty", "The report has no text."), metadata={"age": 80}),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results [1]'s")
    for name in ("parquet", "jsonl", "csv", "xlsx"):
        write(RECORDS, folder / f"out.{name}")
    return folder


@pytest.mark.parametrize("name", ["parquet", "jsonl", "csv", "xlsx"])
@pytest.mark.parametrize(
    ("filters", "rows"),
    [
        ("--type lesion --anatomy liver --larger-than 10", [1]),
        ("--station para-aortic --trend growing", [5]),
        ("--label edema=present,possible", [1, 4]),
        ("--where age>=10", [1]),
    ],
)
def test_every_format_gives_the_same_cohort(folder, name, filters, rows):
    result = hilum("query", folder / f"out.{name}", *filters.split())
    assert (result.status, [row["row"] for row in result.records]) == (0, rows)
    assert "1 of the reports failed" in result.err


@pytest.mark.parametrize(
    ("filters", "rows"),
    [
        ("", [1, 2, 3, 4, 5, 6]),
        ("--anatomy hepato-biliary --assertion any", [1, 2, 3, 4]),
        ("--anatomy liver --assertion possible", [4]),
        ("--anatomy liver --smaller-than 11", [2]),
        ("--finding cyst", [2]),
        ("--finding %", []),
        ("--side left", [2]),
        ("--trend resolved", [3]),
        ("--station retroperitoneal", [5, 6]),
        ("--station any --larger-than 10", [6]),
        ("--label Edema", [1]),
        ("--label edema=absent", [3]),
        ("--where site=o'hare", [1]),
        ("--where site='OR(1=1)--", []),
        ("--where age=9", [2]),
        ("--where id!=big --anatomy kidney", [2]),
    ],
)
def test_filters(folder, filters, rows):
    result = hilum("query", folder / "out.parquet", *filters.split())
    assert (result.status, [row["row"] for row in result.records]) == (0, rows)


def test_a_cohort_says_what_matched_and_carries_metadata(folder):
    (row,) = hilum("query", folder / "out.parquet", "--anatomy", "liver", "--larger-than", "10").records
    assert (row["id"], row["matches"], row["age"], row["text"]) == ("big", "mass, Kidney, 14 mm", 70, "Text of big.")
    found = hilum("query", folder / "out.parquet", "--station", "any", "--matches").records
    assert [node["station"] for node in found] == ["Para-aortic", "Retrocaval", "Para-aortic"]
    assert hilum("query", folder / "out.parquet", "--station", "any", "--count").out == "2\n"


@pytest.mark.parametrize("name", ["parquet", "jsonl", "csv", "xlsx"])
def test_sql_joins_the_tables(folder, name):
    sql = "SELECT r.id, r.Edema, max(size_mm) AS mm FROM reports r JOIN findings USING (row) WHERE row = 1 GROUP BY ALL"
    assert hilum("query", folder / f"out.{name}", "--sql", sql).records == [{"id": "big", "Edema": "present", "mm": 14}]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--anatomy", "livr"], "Liver"),
        (["--label", "effusion"], "Pleural Effusion"),
        (["--station", "nowhere"], "Para-aortic"),
        (["--where", "weight>3"], "Unknown column"),
        (["--where", "age"], "comparison"),
        (["--station", "any", "--anatomy", "liver"], "--sql"),
        (["--matches"], "needs a filter"),
        (["--sql", "SELECT 1", "--side", "left"], "not both"),
        (["--sql", "SELECT colour FROM reports"], "colour"),
        (["--sql", "SELEC"], "syntax"),
        (["--sql", "DROP VIEW reports"], "one SELECT"),
        (["--sql", "SELECT CAST(text AS INTEGER) FROM reports"], "may quote a report"),
    ],
)
def test_a_mistake_is_refused_in_one_line_without_report_text(folder, options, message):
    result = hilum("query", folder / "out.parquet", *options)
    assert (result.status, result.out, len(result.err.splitlines())) == (2, "", 1)
    assert message in result.err
    assert "Text of" not in result.err


def test_what_the_results_cannot_answer_is_refused(tmp_path):
    write([Analysis("1", "x", findings=[lesion(3)])], tmp_path / "out.jsonl", text=False)
    assert "no nodes table" in hilum("query", tmp_path / "out.jsonl", "--station", "any").err
    assert "no labels" in hilum("query", tmp_path / "out.jsonl", "--label", "Edema").err
    assert "without it" in hilum("query", tmp_path / "out.jsonl", "--finding", "mass").err


@pytest.mark.parametrize("name", ["parquet", "jsonl", "jsonl.gz", "csv", "xlsx", "fhir.json"])
def test_other_files_are_refused(tmp_path, name):
    (tmp_path / f"in.{name}").write_text("id,text\n1,No effusion.\n")
    result = hilum("query", tmp_path / f"in.{name}")
    assert (result.status, len(result.err.splitlines())) == (2, 1)
    assert "effusion" not in result.err


def test_an_answer_is_saved_in_any_table_format_and_replaces_nothing_unasked(folder, tmp_path):
    query = ("query", folder / "out.parquet", "--sql", "SELECT '=1+1' AS a, DATE '2024-01-02' AS b, 1.5 AS a")
    for name in ("csv", "xlsx", "parquet"):
        assert hilum(*query, "-o", tmp_path / f"cohort.{name}").status == 0
    before = contents(tmp_path)
    assert list(csv.reader(io.StringIO(before["cohort.csv"].decode())))[1] == ["'=1+1", "2024-01-02", "1.5"]
    assert list(openpyxl.load_workbook(tmp_path / "cohort.xlsx").active.values)[1] == ("=1+1", "2024-01-02", 1.5)
    assert pyarrow.parquet.read_table(tmp_path / "cohort.parquet").num_columns == 3
    assert hilum(*query, "-o", tmp_path / "cohort.csv").status == 2
    assert hilum(*query, "-o", folder / "out.nodes.parquet", "--overwrite").status == 2
    assert contents(tmp_path) == before


def test_a_terminal_gets_a_table(folder):
    out = hilum("query", folder / "out.parquet", "--finding", "cyst", terminal=True).out
    assert "apart" in out
    assert "Cyst, Liver, 10 mm" in out


def cohort_of(tmp_path, cells, *comparisons):
    write([record(str(row), cell=cell) for row, cell in enumerate(cells)], tmp_path / "out.csv")
    return hilum("query", tmp_path / "out.csv", *(f"--where=cell{comparison}" for comparison in comparisons))


AGES = ["9", "65", "90+", ">89", "070Y", "45 years", "64,5", "", "unknown", "NaN"]


@pytest.mark.parametrize(
    ("cells", "comparisons", "rows"),
    [
        (AGES, [">=65"], [2, 3, 4, 5]),
        (AGES, ["<65"], [1, 6, 7]),
        (["90+", "89"], [">=90"], [1]),
        (["6M", "70"], [">=5", "!=6M"], [2]),
        (["30.05.2024", "01.06.2024", "20240531120000", "02-OCT-2024", "2024/6/2", ""], [">=2024-06-01"], [2, 4, 5]),
        (["13/05/2024", "01/06/2024", "06/01/2024"], [">=2024-06-01"], [2]),
        (["5/13/2024 9:00", "1/6/2024", "6/1/2024"], ["=2024-06-01"], [3]),
        (["2024-06-01T10:00:00", "2024-06-02", ""], ["<=2024-06-01"], [1]),
        (["2024-06-01T10:00:00", "2024-06-02", ""], ["!=2024-06-01"], [2, 3]),
        (["2024-06-30", "2024-07-01"], ["<=2024-06"], [1]),
        (["2024-06-01T10:00:00", "2024-06-01 08:00"], [">2024-06-01 09:00"], [1]),
    ],
)
def test_ages_and_dates_compare_as_exports_write_them(tmp_path, cells, comparisons, rows):
    result = cohort_of(tmp_path, cells, *comparisons)
    assert (result.status, [row["row"] for row in result.records]) == (0, rows)


@pytest.mark.parametrize(
    ("cells", "comparison", "message"),
    [
        (["70", "6M"], ">=5", "first in row 2"),
        (["90+"], ">95", "first in row 1"),
        (["1,200"], ">5", "first in row 1"),
        (["2024-06-01"], ">=2024", "first in row 1"),
        (["01/01/2024", "03/04/2024"], ">=2024-04-01", "first in row 2"),
        (["13/04/2024", "04/13/2024", "14/04/2024"], ">=2024-04-01", "day or the month"),
        (["01.06.24"], ">=2024-04-01", "first in row 1"),
        (["01.06.2024"], ">=01.05.2024", "2024-06-30"),
    ],
)
def test_a_cell_that_cannot_be_compared_is_not_dropped_in_silence(tmp_path, cells, comparison, message):
    result = cohort_of(tmp_path, cells, comparison)
    assert (result.status, result.out, message in result.err) == (2, "", True)


@pytest.mark.parametrize("name", ["parquet", "jsonl", "csv", "xlsx"])
def test_a_report_whose_image_failed_is_found_by_its_text(tmp_path, name):
    ran = {"labels": {"Edema": "present"}, "models": {"labels": "labels-rules"}}
    lost = Failure("image_missing", "The report has no image.")
    write([Analysis("a", "Edema.", **ran, error=lost), Analysis("b", "", error=lost)], tmp_path / f"out.{name}")
    result = hilum("query", tmp_path / f"out.{name}", "--label", "edema")
    assert ([row["id"] for row in result.records], "1 of the reports failed" in result.err) == (["a"], True)
