from collections import Counter

import pytest

from hilum import analyze
from hilum.terminology.node_words import find_terms, may_mention_nodes
from hilum.terminology.stations import NOT_A_NODE, covers, group_of, lineage, station_names
from hilum.terminology.words import stems


def test_the_groups_have_the_sizes_of_the_papers_figure():
    assert Counter(map(group_of, station_names())) == {
        "Mediastinal": 4, "Retroperitoneal": 9, "Peritoneal": 21, "Pelvic": 6, "Inguinal": 1,
        "Non-abdominal": 1, NOT_A_NODE: 1,
    }  # fmt: skip


def test_the_tree():
    assert lineage("Portocaval") == ("Portocaval", "Periportal/peripancreatic", "Peritoneal")
    assert covers("Peritoneal", "Portocaval") and covers("Retroperitoneal", "Celiac")
    assert not covers("Celiac", "Celiac") and not covers("Portocaval", "Peritoneal")


@pytest.mark.parametrize("station", [name for name in station_names() if name not in (NOT_A_NODE, "Non-abdominal")])
def test_each_station_is_found_by_its_own_name(station):
    assert [node.station for node in analyze(f"{station} lymph node, 12 mm.", "nodes").nodes] == [station]


@pytest.mark.parametrize("word", ["intrahepatic", "subcapsular", "perineal", "periosteal", "periurethral", "portable"])
def test_a_real_word_is_not_taken_for_a_misspelt_station(word):
    assert find_terms(stems(word)) == []


def test_the_quick_test_passes_over_an_ordinary_report():
    assert not may_mention_nodes("Hilar fullness. A 4 mm nodule. The bladder is normal.")
    assert may_mention_nodes("LN 12 mm") and may_mention_nodes("NO ADENOPATHY")
