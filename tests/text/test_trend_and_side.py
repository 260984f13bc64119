"""In each sentence the mentions are the words "nodule" and "cyst"."""

import pytest

import hilum
from hilum.text.parse import parse
from hilum.text.side import find_side
from hilum.text.trend import find_trend


def of_each(find, text):
    parsed = parse(text)
    mentions = [(at, at + 1) for at, word in enumerate(parsed.words) if word in ("nodule", "cyst")]
    return [find(parsed, *mention, mentions) for mention in mentions]


@pytest.mark.parametrize(
    ("text", "trends"),
    [
        ("A new nodule.", ["new"]),
        ("No new nodule.", [None]),
        ("No new or enlarging nodule.", [None]),
        ("The nodule was not seen on the prior study.", ["new"]),
        ("The nodule has grown.", ["increasing"]),
        ("The nodule has not grown.", ["no-change"]),
        ("No significant change in the nodule.", ["no-change"]),
        ("The nodule has nearly resolved.", ["decreasing"]),
        ("The nodule has resolved.", ["disappear"]),
        ("A nodule with increased uptake.", [None]),
        ("A nodule larger than 1 cm.", [None]),
        ("Bilateral cysts, right larger than left.", [None]),
        ("A cyst and a new nodule.", [None, "new"]),
        ("A stable cyst and a new nodule.", ["no-change", "new"]),
        ("The cyst and nodule are unchanged.", ["no-change", "no-change"]),
        ("The cyst is smaller, but the nodule is larger.", ["decreasing", "increasing"]),
    ],
)
def test_trend(text, trends):
    assert of_each(find_trend, text) == trends


@pytest.mark.parametrize(
    ("sizes", "trend"),
    [
        ("8 mm in short axis (was 22 mm)", "decreasing"),
        ("42 x 38 mm, previously 30 mm", "increasing"),
        ("4.2 cm in comparison to 3.1 cm", "increasing"),
        ("20 x 9 mm, previously 12 mm", None),
    ],
)
def test_sizes_give_a_trend_if_it_holds_for_either_axis(sizes, trend):
    assert [finding.trend for finding in hilum.analyze(f"A mass measures {sizes}.").findings] == [trend]


@pytest.mark.parametrize(
    ("text", "sides"),
    [
        ("A left renal cyst.", ["left"]),
        ("A nodule in the RUL.", ["right"]),
        ("Cysts in both kidneys.", ["bilateral"]),
        ("Right greater than left nodules.", ["bilateral"]),
        ("Nodules in the left lung and the right lung.", ["bilateral"]),
        ("A cyst and a left nodule.", [None, "left"]),
        ("A cyst on the right and a nodule on the left.", ["right", "left"]),
        ("A nodule to the left of the spine.", [None]),
    ],
)
def test_side(text, sides):
    assert of_each(find_side, text) == sides


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("No effusion on the right, small on the left.", [("present", "left")]),
        ("No left pneumothorax, but a tiny one on the right.", [("present", "right")]),
        ("No right effusion, small effusion on the left.", [("absent", "right"), ("present", "left")]),
        ("No effusion, large or small on the left.", [("absent", "left")]),
    ],
)
def test_a_denial_of_one_side_may_end_by_affirming_the_other(text, expected):
    assert [(finding.assertion, finding.side) for finding in hilum.analyze(text).findings] == expected
