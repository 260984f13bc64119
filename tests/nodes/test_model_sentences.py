import re
from collections import Counter

import pytest

from hilum.records import Report
from hilum.tasks.nodes.sentences import generated_records, marked_record, written_records
from hilum.terminology.stations import station_names
from hilum.text.document import Document


@pytest.fixture(scope="module", params=["written", "generated"])
def records(request):
    return written_records() if request.param == "written" else generated_records(2000)


def test_marks_become_offsets():
    record = marked_record("1", "No {pelvic|Pelvic|absent} nodes, and a {9 mm|Celiac} celiac one.")
    assert record.text == "No pelvic nodes, and a 9 mm celiac one."
    assert [(record.text[n.start : n.end], n.station, n.group, n.assertion) for n in record.nodes] == [
        ("pelvic", "Pelvic", "Pelvic", "absent"),
        ("9 mm", "Celiac", "Peritoneal", "present"),
    ]


def test_every_label_is_taught(records):
    counts = Counter(node.station for record in records for node in record.nodes)
    assert set(counts) == set(station_names())
    assert min(counts.values()) >= 4


def test_no_notation_is_left_in_the_text(records):
    assert [record.text for record in records if re.search(r"[<>{}|~*]|;;|  |^ | [,.]", record.text)] == []


def test_every_span_lies_in_one_sentence(records):
    for record in records:
        document = Document(Report(record.id, record.text))
        for node in record.nodes:
            sentence, _, _ = document.locate(node.start, node.end)
            assert sentence.start <= node.start < node.end <= sentence.end, record.text


def test_the_seed_alone_decides_the_sentences():
    assert generated_records(50) == generated_records(200)[:50]
    assert len({record.text for seed in (0, 1) for record in generated_records(200, seed)}) > 390


def test_each_size_of_a_list_gets_the_station_in_its_place():
    pattern = re.compile(r"(?:The )?([\w-]+) and ([\w-]+) (?:lymph )?nodes .* respectively\.")
    pairs = [
        (name.replace("-", "").lower(), node.station.replace("-", "").lower())
        for record in generated_records(10_000)
        if (match := pattern.fullmatch(record.text))
        for name, node in zip(match.groups(), record.nodes, strict=True)
    ]
    plain = [(name, station) for name, station in pairs if name in map(str.lower, station_names())]
    assert len(plain) > 5
    assert all(name == station for name, station in plain)
