import json
import random

import pytest

from hilum.errors import HilumError
from hilum.io.brat import write_brat
from hilum.io.gold import load_gold
from hilum.records import Analysis, Anatomy, Finding, Node, Size, Span


def load(tmp_path, *records, encoding="utf-8"):
    path = tmp_path / "gold.jsonl"
    path.write_bytes("".join(json.dumps(r, ensure_ascii=False) + "\r\n\r\n" for r in records).encode(encoding))
    return load_gold(path)


def event(start=0, end=4, parent="Respiratory", **trigger):
    anatomy = [{"start": 0, "end": 1, "parent": parent, "child": "Lung"}]
    trigger |= {"start": start, "end": end}
    return {"findings": [{"type": "Lesion", "assertion": "present", "trigger": trigger, "anatomy": anatomy}]}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_short_forms_become_records(tmp_path, encoding):
    short = {"id": 7, "text": "a\u2028b", "impression": "Normal.", "present": ["Celiac"], "absent": [], "split": "dev"}
    (record,) = load(tmp_path, short, encoding=encoding)
    assert (record.id, record.text, record.impression.text) == ("7", "a\u2028b", "Normal.")
    assert (record.nodes, record.metadata, record.labels) == ([Node(0, 0, "Celiac")], {"split": "dev"}, None)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"labels": {"Effusion": "present"}}, "unknown label 'Effusion'"),
        ({"labels": {"Edema": "yes"}}, "'yes'"),
        ({"present": ["Neck"]}, "unknown station 'Neck'"),
        ({"nodes": [{"start": 2, "end": 99, "station": "Celiac"}]}, "2-99"),
        (event(parent="Digestive"), "unknown anatomy"),
        (event(start=-1), "outside the text"),
        (event(end=99), "outside the text"),
        (event(text="cyst"), "other words"),
    ],
)
def test_faulty_gold_is_refused_by_name_without_quoting_it(tmp_path, fields, cause):
    with pytest.raises(HilumError, match=f"line 3, record 'bad'.*{cause}") as refusal:
        load(tmp_path, {"id": "good", "text": "Mass."}, {"id": "bad", "text": "Mass, secret.", **fields})
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize("seed", range(10))
def test_brat_round_trip(tmp_path, seed):
    rng = random.Random(seed)
    text, words = "", []
    for word in rng.choices(["mass", "lobe", "1½", "🙂", "x"], k=12):
        words.append((len(text), len(text) + len(word)))
        text += word + rng.choice([" ", "\r\n", "\n", " \r\n\r\n", "\t"])

    def span():
        first = rng.randrange(10)
        return words[first][0], words[first + rng.randrange(3)][1]

    anatomy = [Anatomy(*span(), "Musculo-Skeletal", "Bone and or Joint"), Anatomy(*span(), "Head Neck", "Neck")]
    findings = [Finding("Lesion", "possible", Span(*span()), anatomy, Size(*span()), "no-change")]
    nodes = [Node(*span(), "Periportal/peripancreatic", assertion="absent")]
    record = Analysis("../a/b.c", text, findings=findings, nodes=nodes)
    write_brat([record], tmp_path / "out")
    assert load_gold(tmp_path / "out") == [record]
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def brat(tmp_path, annotations, text="One.\r\nTwo.\r\nA mass.\r\n"):
    (tmp_path / "a.txt").write_bytes(text.encode())
    (tmp_path / "a.ann").write_bytes(annotations.encode())
    return load_gold(tmp_path)[0]


@pytest.mark.parametrize("offsets", ["14 18", "12 16"])
def test_brat_offsets_are_true_however_crlf_was_counted(tmp_path, offsets):
    record = brat(tmp_path, f"T1\tLesion {offsets}\tmass\r\n#1\tAnnotatorNotes T1\tsure\r\n")
    assert (record.findings[0].trigger, record.nodes) == (Span(14, 18), None)


@pytest.mark.parametrize(
    ("annotations", "cause"),
    [
        ("T1\tLesion 94 98\tmass", "offsets of T1"),
        ("T1\tTumour 14 18\tmass", "unknown type 'Tumour'"),
        ("E1\tLesion:T1", "E1 refers to T1"),
        ("T1 Lesion 14 18 mass", "line 1"),
    ],
)
def test_faulty_brat_is_refused(tmp_path, annotations, cause):
    with pytest.raises(HilumError, match=f"a.ann.*{cause}"):
        brat(tmp_path, annotations)


def test_brat_does_not_write_one_report_over_another(tmp_path):
    with pytest.raises(HilumError, match="repeats"):
        write_brat([Analysis("a", "x"), Analysis("A", "y")], tmp_path)
    with pytest.raises(HilumError, match="not empty"):
        write_brat([], tmp_path)
