import pytest

from hilum.text.measurements import find_measurements, find_uptakes
from hilum.text.parse import parse


def found(text):
    return find_measurements(parse(text))


@pytest.mark.parametrize(
    ("size", "mm"),
    [
        ("4 mm", (4,)),
        ("5-mm", (5,)),
        ("2.8x1.3cm", (28, 13)),
        ("3 × 2 × 1 CM", (30, 20, 10)),
        ("3 by 2 centimetres", (30, 20)),
        ("1.2 cm x 8 mm", (12, 8)),
        ("30\u2009×\u200930-mm", (30, 30)),
        ("1,5 cm", (15,)),
        (".8 cm", (8,)),
        ("1½ cm", (15,)),
        ("one centimeter", (10,)),
        ("two by three cm", (20, 30)),
        ("<5 mm", (5,)),
        ("3-4 mm", (4,)),
        ("3 to 4 mm", (4,)),
        ("3 cm AP x 2 cm", (30, 20)),
        ("8 cm in length, 4 cm in width and 3 cm", (80, 40, 30)),
    ],
)
def test_ways_to_write_a_size(size, mm):
    text = f"A lesion of {size} in depth."
    (measurement,) = found(text)
    assert (text[measurement.start : measurement.end], measurement.mm) == (size, mm)
    assert measurement.is_size and not measurement.prior


@pytest.mark.parametrize("text", ["No digits.", "Gradient 40 mm Hg.", "Velocity 120 cm/s.", "Volume 30 cm3.", "L4-5."])
def test_what_is_no_length(text):
    assert not found(text)


@pytest.mark.parametrize(
    ("text", "mm"),
    [("Nodules of 12, 10 and 8 mm.", [12, 10, 8]), ("Image 12 and 8 mm cyst.", [8]), ("Segment 4, 8 mm cyst.", [8])],
)
def test_a_list_shares_its_unit(text, mm):
    assert [measurement.mm[0] for measurement in found(text)] == mm


@pytest.mark.parametrize(
    ("text", "prior"),
    [
        ("It measures 8 mm (previously 5 mm).", [False, True]),
        ("It measures 8 mm compared to 5 mm on the prior study.", [False, True]),
        ("It has grown from 5 to 8 mm.", [True, False]),
        ("It has grown to 8 mm from 5 mm.", [False, True]),
        ("It was 5 mm on the previous CT and is now 8 mm.", [True, False]),
        ("The 5 mm nodule now measures 8 mm.", [True, False]),
        ("They are 8 and 9 mm, previously 5 and 6 mm.", [False, False, True, True]),
        ("The previously seen 5 mm nodule is stable.", [False]),
        ("Compared with the prior study, the nodule measures 5 mm.", [False]),
        ("The cyst was 5 mm and the larger solid nodule was 8 mm.", [False, False]),
    ],
)
def test_prior_sizes(text, prior):
    assert [measurement.prior for measurement in found(text)] == prior


@pytest.mark.parametrize(
    ("text", "is_size"),
    [
        ("The tube ends 3 cm above the carina.", False),
        ("Midline shift of 5 mm.", False),
        ("Acquired with 1.25 mm slices.", False),
        ("No node larger than 1 cm.", False),
        ("Nodes are below the 1 cm threshold.", False),
        ("Nodes measure less than 1 cm.", True),
        ("Nodes measure no more than 7 mm.", True),
    ],
)
def test_distances_and_thresholds(text, is_size):
    assert [measurement.is_size for measurement in found(text)] == [is_size]


@pytest.mark.parametrize(
    ("text", "axis"),
    [("9 mm in short axis", "short"), ("short-axis diameter of 9 mm", "short"), ("9 mm long", "long"), ("9 mm", None)],
)
def test_stated_axis(text, axis):
    assert found(text)[0].axis == axis


@pytest.mark.parametrize("cited", ["(series 6, image 24)", "(se 6/im 24)", "(6:24)", "on image 24 of series 6"])
def test_series_and_image(cited):
    first, second = found(f"A 9 mm node {cited} and a 5 mm cyst.")
    assert (first.series, first.image, second.series, second.image) == (6, 24, None, None)


@pytest.mark.parametrize(
    "text",
    [
        "Nodes of 12 mm and 15 mm (series 4, images 88 and 102).",
        "Nodes of 12 and 15 mm (4:88, 4:102).",
        "One node (series 4, image 88) is 12 mm and another (series 4, image 102) is 15 mm.",
    ],
)
def test_each_size_has_its_own_image(text):
    assert [(size.series, size.image) for size in found(text)] == [(4, 88), (4, 102)]


@pytest.mark.parametrize("text", ["A twenty-five mm cyst.", "One point five cm."])
def test_part_of_a_spelled_number_is_no_size(text):
    assert not found(text)


def test_a_bookmark_is_one_measurement():
    text = "Node Bookmark1[[(2.8 cm x 1.3 cm) (series 6, image 24)]] is new."
    (mark,) = found(text)
    assert (mark.start, mark.end, mark.bookmark) == (5, text.index(" is"), True)
    assert (mark.mm, mark.series, mark.image) == ((28, 13), 6, 24)
    assert parse(text).words[mark.stop :] == ["is", "new"]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("SUVmax 4.5", [(4.5, False)]),
        ("SUV max of 4,5 (previously SUVmax 2)", [(4.5, False), (2, True)]),
        ("SUVmax rose from 3.1 to 7.2", [(7.2, False)]),
        ("SUV mean 2.4", []),
        ("Low SUV in the 12 mm node", []),
    ],
)
def test_uptake(text, values):
    assert [(uptake.value, uptake.prior) for uptake in find_uptakes(parse(text))] == values
