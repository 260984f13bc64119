"""What every annotator promises: each built-in one, each trained architecture in both forms, and an ensemble."""

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec
import pytest
from tiny import finding_gold
from tiny_impressions import impression_gold
from tiny_t5 import make_t5
from tiny_xray import SIZE, make_dino, make_release, make_resnet, unseen_images, xray_gold

from hilum.catalog import BUILT_IN, TRAINED, choose_annotators, load_model, task_of
from hilum.records import Analysis, Report
from hilum.text.document import Document

TEXTS = [
    "FINDINGS: There is a mass in the liver. No pleural effusion.\nIMPRESSION: Liver mass.",
    "Naïve 😀 İ café\u200b — a 1.2 x 0.8 cm left para-aortic lymph node.\r\nA small nodule in the left lung.",
    "The heart is normal.",
    "INDICATION: Cough.\n\nFINDINGS: There is a rib fracture. There is a rib fracture. No hilar lymphadenopathy.",
    "The liver, " + "the normal spleen, " * 60 + "and a cyst in the right kidney beside a 2 cm aortocaval lymph node.",
]


def documents(task, texts=TEXTS):
    images = unseen_images() if task == "xray" else [None] * len(texts)
    return [Document(Report(str(number), text, images[number])) for number, text in enumerate(texts)]


class Tiny(NamedTuple):
    """How an architecture is set up small: the kind of its checkpoint, if it has one, its gold and its options."""

    checkpoint: str | None = "bert"
    gold: Callable = finding_gold
    options: Mapping = {}
    has_fast_form: bool = True


TINY = {name: Tiny() for name in TRAINED} | {
    "findings-t5": Tiny("t5"),
    "impression-gru": Tiny(None, impression_gold, {"embedding": 8, "width": 8, "gate": False}, has_fast_form=False),
    "impression-t5": Tiny("t5", impression_gold, {"beams": 2, "gate": False}),
    "impression-neighbours": Tiny(None, impression_gold, has_fast_form=False),
    "impression-consensus": Tiny(None, impression_gold, {"style": True, "crowding": 0.5}, has_fast_form=False),
    "xray-regional": Tiny("dino", xray_gold, {"size": SIZE, "layers": (1, 2)}),
    "xray-mmbt": Tiny("bert", xray_gold, {"size": SIZE}, has_fast_form=False),
    "xray-image": Tiny("resnet", xray_gold, {"size": SIZE}),
    "xray-text": Tiny("bert", xray_gold, has_fast_form=False),
    "xray-attentive": Tiny("resnet", xray_gold, {"size": SIZE, "width": 8}, has_fast_form=False),
    "xray-pretrained": Tiny("release", xray_gold, has_fast_form=False),
}
FORMS = [*TRAINED, *(f"{name} fast" for name in TRAINED if TINY[name].has_fast_form)]


@pytest.fixture(scope="module")
def checkpoint_for(checkpoint, tmp_path_factory):
    """A random T5 never ends an answer, so it is taught a little first."""
    makers = {
        None: lambda: None,
        "bert": lambda: checkpoint,
        "t5": cache(lambda: make_t5(tmp_path_factory.mktemp("t5"), steps=100)),
        "dino": cache(lambda: make_dino(tmp_path_factory.mktemp("dino"))),
        "resnet": cache(lambda: make_resnet(tmp_path_factory.mktemp("resnet"))),
        "release": cache(lambda: make_release(tmp_path_factory.mktemp("release"))),
    }
    return lambda architecture: makers[TINY[architecture].checkpoint]()


def untrained(architecture, checkpoint):
    """Random weights give many answers, and odd ones."""
    import torch

    kind, tiny = TRAINED[architecture].load(), TINY[architecture]
    options, gold = kind.Options(**tiny.options, **{"checkpoint": checkpoint} if checkpoint else {}), tiny.gold()
    if architecture == "xray-mmbt":
        options = msgspec.structs.replace(options, image_checkpoint=make_resnet(Path(checkpoint) / "resnet"))
    torch.manual_seed(0)
    model = kind(options, kind.find_labels(options, gold))
    model.remember((Document(Report(record.id, record.text, record.image)) for record in gold), gold)
    return model.eval()


def saved(architecture, checkpoint, directory, fast):
    from hilum.nn.storage import save_network

    model = untrained(architecture, checkpoint)
    save_network(model, directory, architecture, TRAINED[architecture].task, fast)
    return model


@pytest.fixture(scope="module", params=[*BUILT_IN, *FORMS, "ensemble"])
def case(request, tmp_path_factory):
    """A task and an annotator for it."""
    name, _, fast = request.param.partition(" ")
    if name == "ensemble":
        return "nodes", choose_annotators(("nodes",), ("nodes-rules", "nodes-nearest-keyword"))["nodes"]
    if name in TRAINED:
        directory = tmp_path_factory.mktemp(name)
        saved(name, request.getfixturevalue("checkpoint_for")(name), directory, bool(fast))
        name = str(directory)
    return task_of(name), load_model(name)


def spans(value):
    if isinstance(value, dict):
        if "start" in value:
            yield value
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from spans(item)


def test_no_documents_give_no_answers(case):
    assert case[1].annotate([]) == []


def test_a_document_without_sentences_gets_the_tasks_field(case):
    task, annotator = case
    [fields] = annotator.annotate(documents(task, ["..."]))
    assert fields[task] is not None


def test_answers_fit_the_record_and_have_true_offsets(case):
    task, annotator = case
    assert annotator.name
    for text, fields in zip(TEXTS, annotator.annotate(documents(task)), strict=True):
        record = msgspec.json.decode(msgspec.json.encode(Analysis("1", text, **fields)), type=Analysis)
        assert getattr(record, task) is not None
        for span in spans(msgspec.to_builtins([record.evidence, record.findings, record.nodes])):
            assert 0 <= span["start"] < span["end"] <= len(text)
            assert span["text"] == text[span["start"] : span["end"]]


def test_the_answer_is_the_same_in_any_batch(case):
    task, annotate = case[0], case[1].annotate
    together = annotate(documents(task))
    assert [annotate([document])[0] for document in documents(task)] == together
    assert annotate(documents(task)[::-1])[::-1] == together


@pytest.mark.parametrize("architecture", TRAINED)
def test_the_answer_is_the_same_after_saving_and_loading_with_no_network(
    architecture, checkpoint_for, tmp_path, monkeypatch
):
    attempts, task = [], TRAINED[architecture].task
    for name in ("socket.socket.connect", "socket.getaddrinfo"):
        monkeypatch.setattr(name, lambda *arguments, **_: attempts.append(arguments))
    expected = saved(architecture, checkpoint_for(architecture), tmp_path, fast=True).annotate(documents(task))
    assert any(fields[task] for fields in expected)
    assert load_model(str(tmp_path), fast=False).annotate(documents(task)) == expected
    assert len(load_model(str(tmp_path)).annotate(documents(task))) == len(TEXTS)
    assert not attempts
