import random

import pytest

from hilum import Pipeline, analyze
from hilum.records import Node, Report
from hilum.tasks.nodes.rules import GUESSED, NodeRules
from hilum.tasks.nodes.targets import annotate_nodes
from hilum.terminology.stations import group_of
from hilum.text.document import Document

BOOKMARK = "Bookmark1[[(2.8 cm x 1.3 cm) (series 6, image 24)]]"


def nodes(text):
    return analyze(text, "nodes").nodes


def test_a_bookmark_fills_the_whole_record():
    text = f"FINDINGS: New left para-aortic node {BOOKMARK}."
    start = text.index(BOOKMARK)
    assert nodes(text) == [
        Node(
            start, start + len(BOOKMARK), "Para-aortic", "Retroperitoneal", "present", BOOKMARK,
            long_axis_mm=28, short_axis_mm=13, series=6, image=24, side="left", trend="new", section="findings",
        )
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("size", "long", "short"),
    [
        ("9 x 22 mm", 22, 9),
        ("1.2 cm", None, 12),
        ("1.2 cm in long axis", 12, None),
        ("1.2 cm in short axis and 2 cm in long axis", 20, 12),
    ],
)
def test_axes(size, long, short):
    (node,) = nodes(f"A celiac node measures {size}.")
    assert (node.long_axis_mm, node.short_axis_mm) == (long, short)


@pytest.mark.parametrize(
    ("text", "sides"),
    [
        ("Bilateral inguinal nodes, 12 mm on the right and 9 mm on the left.", ["right", "left"]),
        ("Bilateral iliac nodes, right 12 mm and left 9 mm.", ["right", "left"]),
        ("Right hilar and left axillary nodes are enlarged.", ["right", "left"]),
        ("Right hilar and subcarinal nodes.", ["right", None]),
        ("Inguinal nodes bilaterally.", ["bilateral"]),
        ("A left gastric node.", [None]),
    ],
)
def test_sides(text, sides):
    assert [node.side for node in nodes(text)] == sides


def test_each_node_has_its_own_trend():
    found = nodes("A new celiac node of 14 mm and a stable 9 mm obturator node.")
    assert [node.trend for node in found] == ["new", "no-change"]
    found = nodes("Celiac and aortocaval nodes measure 14 and 11 mm, previously 9 and 15 mm.")
    assert [node.trend for node in found] == ["increasing", "decreasing"]
    (gone,) = nodes("The inguinal adenopathy has resolved.")
    assert (gone.assertion, gone.trend) == ("absent", "disappear")


def test_a_node_with_no_place_is_kept_and_the_guess_is_declared():
    result = analyze("EXAM: CT pelvis\nFINDINGS: An enlarged node measures 12 mm.", "nodes")
    assert [node.station for node in result.nodes] == ["Pelvic"]
    assert list(result.warnings) == [GUESSED]


def test_a_station_is_not_carried_from_one_report_to_the_next():
    texts = ["An inguinal node measures 9 mm.", "A node measures 12 mm."]
    assert [record.nodes for record in Pipeline("nodes").stream(texts)] == [nodes(text) for text in texts]


def test_another_picker_changes_the_station_alone():
    documents = [Document(Report("a", "A stable left inguinal node measures 9 mm."))]
    (node,) = annotate_nodes(documents, lambda targets: ["Psoas"] * len(targets))[0]["nodes"]
    assert (node.station, node.group, node.short_axis_mm, node.side) == ("Psoas", "Pelvic", 9, "left")


def test_any_run_of_node_words_gives_true_offsets():
    pieces = f"""node|nodes|adenopathy|mass|cyst|no|not|and|or|,|;|:|(|)|/|with|but|the|a|is a|likely|respectively|in|at
    between|posterior to|level of|aorta|IVC|spleen|para-|pre|celiac|iliac|left|on the|largest|former|measures|12 mm|İ|½
    3 x 2 cm|previously|now|from|to|5|bookmark2|[[|]]|dissection|.|{BOOKMARK}""".replace("\n    ", "|").split("|")
    generator, rules = random.Random(0), NodeRules()
    for _ in range(1500):
        text = " ".join(generator.choices(pieces, k=generator.randint(1, 16)))
        for node in rules.annotate([Document(Report("a", text))])[0]["nodes"]:
            assert node.text == text[node.start : node.end] != ""
            assert node.group == group_of(node.station)
