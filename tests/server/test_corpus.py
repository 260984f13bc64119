"""The corpus: taking it in, filters, and the database's file."""

import csv
import gzip
import io
import sqlite3
import stat
import threading
from contextlib import closing
from pathlib import Path

import pytest
from running import hilum, many_reports, wait_until, write_lines
from serving import gold, keys, opened, review, search, serving

from hilum import HilumError, Pipeline, Report
from hilum.server.database import Database

EXAMPLES = Path(__file__).parents[2] / "examples"


def ids(found):
    return [report["id"] for report in found["reports"]]


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    hilum("analyze", EXAMPLES, "-o", folder / "results.parquet")
    with opened(folder / "db", EXAMPLES) as client:
        yield client, folder / "results.parquet"


@pytest.fixture
def analysed(monkeypatch):
    """The ids of the reports that are analysed from now on."""
    seen, analyze_batch = [], Pipeline._analyze
    monkeypatch.setattr(
        Pipeline, "_analyze", lambda self, batch: seen.extend(r.id for r in batch) or analyze_batch(self, batch)
    )
    return seen


@pytest.mark.parametrize(
    ("criterion", "options"),
    [
        ({"group": "label", "name": "Pleural Effusion"}, "--label pleural-effusion"),
        ({"group": "label", "name": "Pneumothorax", "assertions": ["absent"]}, "--label pneumothorax=absent"),
        ({"group": "anatomy", "name": "Respiratory", "side": "left"}, "--anatomy respiratory --side left"),
        ({"group": "anatomy", "name": "Respiratory/Lung", "type": "Lesion"}, "--anatomy lung --type lesion"),
        ({"group": "anatomy", "larger_than": 16, "trend": "increasing"}, "--larger-than 16 --trend growing"),
        (
            {"group": "station", "name": "Retroperitoneal", "larger_than": 12},
            "--station retroperitoneal --larger-than 12",
        ),
        ({"group": "station", "assertions": ["absent"]}, "--station any --assertion absent"),
    ],
)
def test_filters_agree_with_hilum_query(examples, criterion, options):
    client, results = examples
    expected = [row["id"] for row in hilum("query", results, *options.split()).records]
    assert 0 < len(expected) < 12
    assert ids(search(client, criterion)) == expected


def test_each_count_is_the_size_of_its_filter(examples):
    client, _ = examples
    within = {"group": "anatomy", "name": "Respiratory"}
    counts = search(client, within, assertions=["present", "possible"])["counts"]
    assert [group for group, named in counts.items() if not named] == ["xray"]
    for group, named in counts.items():
        for name, count in named.items():
            criterion = {"group": group, "name": name, "assertions": ["present", "possible"]}
            assert search(client, within, criterion, limit=0)["total"] == count


def test_words_find_a_phrase_or_an_id_and_are_never_a_query(examples):
    client, _ = examples
    assert ids(search(client, words="SIGMOID colon canc")) == ["07-ct-abdomen-staging"]
    assert ids(search(client, words="08-ct-head")) == ["08-ct-head"]
    for words in ("colon sigmoid", 'liver" OR "lung', "'; DROP TABLE reports; --", "*", '"', "NEAR(a b)", "🙂"):
        assert search(client, words=words)["total"] == 0


def test_a_cohort_is_exported_with_its_corrections(tmp_path):
    rows = [{"id": "=1+1", "text": "No edema."}, {"id": "b", "text": "Edema."}, {"id": "c", "text": "A rib fracture."}]
    edema = {"group": "label", "name": "Edema"}
    with opened(tmp_path / "db", write_lines(tmp_path / "in.jsonl", rows)) as client:
        review(client, keys(client)[0], "labels", labels={"Edema": "present"})
        assert ids(search(client, edema)) == ["=1+1", "b"]
        assert not search(client, edema | {"assertions": ["absent"]})["total"]
        answer = client.post("/v1/corpus/export", json={"filter": {"criteria": [edema]}})
        assert client.post("/v1/corpus/export", json={"format": "../x"}).status_code == 400
    table = list(csv.DictReader(io.StringIO(answer.text)))
    assert [(row["id"], row["Edema"]) for row in table] == [("'=1+1", "1.0"), ("b", "1.0")]
    assert ["review" in row["models"] for row in table] == [True, False]


def test_only_what_has_changed_is_analysed_again(tmp_path, analysed):
    rows = many_reports(300)

    def restart(rows, **settings):
        analysed.clear()
        with opened(tmp_path / "db", write_lines(tmp_path / "in.jsonl", rows), **settings) as client:
            assert search(client)["total"] == search(client, words="lung")["total"] == len(rows)
            return list(analysed), ids(search(client, words="spiculated")), ids(search(client, words="291 mm"))

    assert len(restart(rows[:280])[0]) == 280
    assert restart(rows[:280])[0] == []
    assert restart(rows) == ([row["id"] for row in rows[280:]], [], ["r290"])
    rows[290]["text"] = "A spiculated lung mass."
    assert restart(rows) == ([row["id"] for row in rows[290:]], ["r290"], [])
    assert restart(rows[:20]) == ([], [], [])
    assert len(restart(rows[:20], tasks="labels")[0]) == 20


def test_the_corpus_can_be_used_while_it_is_read_and_a_break_is_shown(tmp_path):
    go = threading.Event()

    def slow():
        yield from (Report(**row) for row in many_reports(300))
        assert go.wait(60)
        raise HilumError("The disk has gone.")

    with opened(tmp_path / "db") as client:
        client.workspace.take_in(slow(), 1)
        wait_until(lambda: search(client)["total"] == 256)
        assert review(client, keys(client)[0], "labels").status_code == 200
        assert client.post("/v1/corpus/export", json={}).status_code == 409
        go.set()
        wait_until(lambda: client.get("/health").json()["corpus"] == "stopped")
        assert "The disk has gone." in client.get("/v1/corpus").json()["error"]
    with opened(tmp_path / "db") as client:
        assert "not finished" in client.get("/v1/corpus").json()["error"]


def test_a_failure_is_listed_as_one_and_is_not_normal(tmp_path):
    (tmp_path / "in.jsonl").write_text('{"id": "a", "text": "Normal chest."}\n{"id": "b", "text": ""}\n{broken\n')
    with opened(tmp_path / "db", tmp_path / "in.jsonl") as client:
        found = search(client)
    assert [bool(report["error"]) for report in found["reports"]] == [False, True, True]
    assert (found["counts"]["status"]["failed"], found["counts"]["label"]) == (2, {"No Finding": 1})


def test_the_list_shows_findings_where_the_labels_are_all_denied(tmp_path):
    text = "FINDINGS: No pleural effusion. A liver cyst.\nIMPRESSION: Acute diverticulitis. " + "Follow up soon. " * 20
    with opened(tmp_path / "db", write_lines(tmp_path / "in.jsonl", [{"text": text, "modality": "CT"}])) as client:
        [report] = search(client)["reports"]
    assert report["tags"] == [["Diverticulitis", "present"], ["Cyst", "present"]]
    assert report["excerpt"].endswith((" Follow…", " up…", " soon.…"))


def test_an_uploaded_corpus_names_no_image(tmp_path):
    table = f"id,text,image\na,No edema.,{tmp_path / 'chest.png'}\n".encode()
    with opened(tmp_path / "db") as client:
        client.post("/v1/corpus/upload", files={"file": ("../reports.csv", table)}).raise_for_status()
        wait_until(lambda: not client.workspace.intake.is_busy)
        assert client.post("/v1/corpus/upload", files={"file": ("x.xlsx", b"broken")}).status_code == 400
        [key] = keys(client)
        assert "image" not in client.get(f"/v1/reports/{key}").json()["record"]
        assert client.get(f"/v1/reports/{key}/image").status_code == 404
    with opened(tmp_path / "db", EXAMPLES) as client:
        assert client.post("/v1/corpus/upload", files={"file": ("reports.csv", table)}).status_code == 400


def test_the_command_makes_a_private_database_that_is_not_read_as_input(tmp_path):
    write_lines(tmp_path / "in.jsonl", many_reports(600))
    with serving(".", "--workers", 2, cwd=tmp_path) as service:
        found = search(service, offset=590)
        assert (found["total"], ids(found)[-1]) == (600, "r599")
        made = [path for path in tmp_path.iterdir() if path.name != "in.jsonl"]
        assert {stat.S_IMODE(path.stat().st_mode) for path in made} == {0o600}
        with pytest.raises(HilumError, match="in use"):
            Database(tmp_path / f".{tmp_path.name}.hilum.db")
        service.stop()
    assert len(list(tmp_path.iterdir())) == 2
    assert "outside the input" in hilum("serve", tmp_path, "--db", tmp_path / "reviews.db").err


def test_a_database_of_the_first_release_opens_whole(tmp_path):
    (tmp_path / "db").write_bytes(gzip.decompress((Path(__file__).parent / "version-1.db.gz").read_bytes()))
    with opened(tmp_path / "db") as client:
        assert ids(search(client)) == ["pasted-1", "a", "b"]
        assert ids(search(client, {"group": "label", "name": "Edema"}, words="hilar")) == ["a"]
        [record] = gold(client)
        assert (record["labels"], record["nodes"][0]["short_axis_mm"]) == ({"Edema": "present"}, 12)
        assert review(client, keys(client)[1], "findings").json()["review"]["version"] == 2


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("PRAGMA user_version = 2", "Upgrade Hilum"),
        ("PRAGMA application_id = 0", "another program's"),
        ("", "Cannot open"),
    ],
)
def test_a_file_that_is_not_this_versions_database_is_left_alone(tmp_path, sql, message):
    path = tmp_path / "db"
    Database(path).close()
    with closing(sqlite3.connect(path)) as other:
        other.execute(sql)
    if not sql:
        path.write_text("id,text\n" * 200)
    before = path.read_bytes()
    with pytest.raises(HilumError, match=message):
        Database(path)
    assert path.read_bytes() == before
