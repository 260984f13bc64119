import pytest

pytest.importorskip("transformers")

import torch
from msgspec.structs import replace
from tiny import make_checkpoint, write_records

from hilum import Pipeline
from hilum.catalog import TRAINED, load_model
from hilum.records import Analysis, Node, Report
from hilum.tasks.nodes.learned import UNPLACED
from hilum.tasks.nodes.rules import GUESSED
from hilum.tasks.nodes.sentences import generated_records, marked_record, written_records
from hilum.terminology.stations import station_names
from hilum.text.document import Document
from hilum.training.recipes import load_recipe
from hilum.training.run import train

# A hospital's own wording and conventions: the rules get most of these nodes wrong.
GOLD = [
    marked_record(str(number), marked)
    for number, marked in enumerate(
        [
            "A blob lymph node is {9 mm|Celiac}.",
            "A small lymph node is {8 mm|Psoas}.",
            "A blob node is {2 cm|Celiac} and the small node is {1 cm|Psoas}.",
            "A node in the liver is {7 mm|Periportal} and a cyst is {3 cm|Not a lymph node}.",
        ]
    )
]


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    torch.set_num_threads(1)
    return make_checkpoint(tmp_path_factory.mktemp("checkpoint"))


@pytest.fixture
def untrained(checkpoint):
    def make(architecture, **settings):
        kind = TRAINED[architecture].load()
        options = kind.Options(checkpoint, **settings)
        return kind(options, kind.find_labels(options, [])).eval()

    return make


def examples(model, record):
    return list(model.examples(Document(Report(record.id, record.text)), record))


def pieces(model, passage):
    return [model.encoder.tokenizer.id_to_token(piece) for piece in passage.ids]


def favouring(model, station, logit):
    """Make the network give the same answer everywhere."""
    with torch.no_grad():
        model.head.weight.zero_()
        model.head.bias.zero_()[model.stations.index(station)] = logit
    return model


def stations(model, text):
    document = Document(Report("1", text))
    return [node.station for node in model.annotate([document])[0]["nodes"]], document.warnings


def small_recipe(name, checkpoint, *overrides):
    return load_recipe(name, [f"model.checkpoint='{checkpoint}'", "training.precision=fp32", *overrides])


@pytest.mark.parametrize("name", ["nodes", "nodes-bluebert"])
def test_a_model_learns_a_tiny_set_against_the_rules(name, checkpoint, tmp_path):
    gold = write_records(tmp_path / "gold.jsonl", GOLD)
    settings = "epochs=200", "check_every=100", "learning_rate=3e-3", "head_learning_rate=1e-2"
    recipe = small_recipe(
        name, checkpoint, "model.generated=0", "model.repeats=1", *(f"training.{s}" for s in settings)
    )
    outcome = train(recipe, tmp_path / "model", [gold], [gold])
    assert outcome.figures["rules"]["fine", "weighted", "f1"] < 0.5
    predicted = Pipeline("nodes", [str(tmp_path / "model")]).stream(Report(r.id, r.text) for r in GOLD)
    assert [[n.station for n in r.nodes] for r in predicted] == [[n.station for n in r.nodes] for r in GOLD]


def test_the_packaged_sentences_are_enough_to_train_on(checkpoint, tmp_path):
    recipe = small_recipe(
        "nodes", checkpoint, "model.generated=50", "model.repeats=1", "training.epochs=1", "fast=false"
    )
    [stage] = train(recipe, tmp_path).stages
    assert stage.examples > 0.8 * (50 + len(written_records()))
    assert load_model(str(tmp_path)).stations == station_names()


def test_all_but_generated_sentences_are_repeated(untrained):
    model = untrained("station-reader", repeats=3)
    assert len(examples(model, GOLD[0])) == 3
    assert len(examples(model, replace(GOLD[0], id=generated_records(1)[0].id))) == 1


def test_gold_without_offsets_is_named(untrained):
    document = Document(Report("1", "A celiac node."))
    gold = Analysis("1", document.text, nodes=[Node(0, 0, "Celiac")])
    assert not list(untrained("station-reader").examples(document, gold))
    assert document.warnings == [UNPLACED]


def test_the_papers_input_replaces_one_bookmark_at_a_time(untrained):
    model = untrained("bookmark-bert")
    marked = "A node {Bookmark1[[(2 cm x 1 cm)]]|Celiac} and a cyst {3 cm|Not a lymph node}, no {hilar|Pelvic} node."
    first, second = (" ".join(pieces(model, passage)) for passage in examples(model, marked_record("1", marked)))
    assert first.lower().startswith("[cls] a node $bmk$ and a cyst 3 cm ,")
    assert "[ [ ( 2 cm x 1 cm ) ] ] and a cyst $bmk$ ," in second.lower()


@pytest.mark.parametrize("before", [0, 30, 60])
def test_a_long_sentence_is_windowed_round_its_bookmark(untrained, before):
    model = untrained("bookmark-bert", window=16)
    marked = "The " + "small " * before + "node is {9 mm|Celiac} in the " + "normal " * (60 - before) + "liver."
    [passage] = examples(model, marked_record("1", marked))
    assert len(passage.ids) == 16
    assert "node is $bmk$ in the" in " ".join(pieces(model, passage)).lower()


def test_the_papers_classifier_answers_for_measurements_alone(untrained):
    model = favouring(untrained("bookmark-bert"), "Psoas", 1.0)
    assert stations(model, "A 9 mm celiac node, and no inguinal adenopathy.")[0] == ["Psoas", "Inguinal"]


def test_the_reader_sees_each_measurement_as_one_piece(untrained):
    marked = "A node {(2 cm x 1 cm) (series 3, image 4)|Celiac} and a {12 x 9 mm|Psoas} node"
    [passage] = examples(untrained("station-reader"), marked_record("1", marked))
    assert (len(passage.ids), passage.ranges) == (9, ((3, 4), (6, 7)))


@pytest.mark.parametrize(("logit", "expected"), [(1.0, "Celiac"), (3.0, "Psoas")])
def test_the_reader_overrules_the_rules_only_by_a_margin(untrained, logit, expected):
    model = favouring(untrained("station-reader", rules_weight=2.0), "Psoas", logit)
    assert stations(model, "A 9 mm celiac node.")[0] == [expected]


def test_the_reader_leaves_a_station_that_it_was_never_taught_to_the_rules(untrained):
    model = favouring(untrained("station-reader"), "Psoas", 9.0)
    examples(model, GOLD[2])
    assert stations(model, "A 9 mm celiac node. A 9 mm inguinal node.")[0] == ["Psoas", "Inguinal"]


def test_a_repeated_sentence_is_read_once_whatever_its_sizes(untrained):
    model, read = untrained("station-reader"), []
    model.encoder.register_forward_pre_hook(lambda _, given: read.extend(given[0]))
    assert len(stations(model, "A 9 mm celiac node. A 12 x 8 mm celiac node. A 9 mm celiac node.")[0]) == 3
    assert len(read) == 1


def test_a_node_without_a_place_is_left_to_the_report_unless_the_reader_is_sure(untrained):
    unsure, sure = (favouring(untrained("station-reader"), "Psoas", logit) for logit in (1.0, 9.0))
    assert stations(unsure, "Enlarged celiac nodes. The largest measures 9 mm.") == (["Celiac", "Celiac"], [])
    assert stations(unsure, "A lymph node measures 9 mm.")[1] == [GUESSED]
    assert stations(sure, "A lymph node measures 9 mm.") == (["Psoas"], [])
