import pytest
import torch
from tiny import make_checkpoint

from hilum import HilumError
from hilum.nn.network import Saved
from hilum.nn.seq2seq import MAX_SOURCE, Pair, Seq2Seq

PROMPTS = ["there is a mass in the liver State All", "the heart is normal State All", "no pleural effusion List"]


@pytest.fixture(scope="module", params=[False, True], ids=["plain", "fast"])
def form(request, trained):
    return Seq2Seq("", Saved(trained, request.param))


def test_the_packed_loss_and_its_gradients_are_those_of_transformers(t5):
    model = Seq2Seq(t5).eval()
    pairs = [Pair(model.encode(a), model.encode(b)) for a, b in [("a mass", "no left rib fracture"), (PROMPTS[0], "a")]]
    weights = list(model.parameters())
    each = [
        model.network(input_ids=torch.tensor([source]), labels=torch.tensor([target])).loss * len(target)
        for source, target in pairs
    ]
    expected, loss = sum(each) / sum(len(pair.target) for pair in pairs), model(pairs)
    torch.testing.assert_close(loss, expected)
    torch.testing.assert_close(torch.autograd.grad(loss, weights), torch.autograd.grad(expected, weights))


def test_a_sampled_softmax_keeps_every_piece_of_the_batch(t5, monkeypatch):
    model = Seq2Seq(t5).eval()
    pairs = [Pair(model.encode("a mass"), model.encode("rib"))]
    torch.testing.assert_close(model(pairs, []), model(pairs))
    monkeypatch.setattr("hilum.nn.seq2seq._RIVALS", 1)
    source, target = pairs[0]
    kept = sorted({*source, *target, 9})
    logits = model.network(input_ids=torch.tensor([source]), labels=torch.tensor([target])).logits[0][:, kept]
    expected = torch.nn.functional.cross_entropy(logits, torch.tensor([kept.index(piece) for piece in target]))
    torch.testing.assert_close(model(pairs, [9]), expected)


@pytest.mark.parametrize("beams", [1, 3])
def test_both_forms_answer_in_order_and_count_pieces(form, beams):
    answers = form.generate(PROMPTS, [40] * 3, beams)
    assert [answer.text for answer in answers] == [
        "Find mass Type mass = mass Site liver Class liver = liver",
        "Find none",
        "Type effusion = problem",
    ]
    assert answers[1][1:] == (True, 7, 3)


def test_each_prompt_has_its_own_limit(form):
    cut, whole = form.generate(PROMPTS[:2], [3, 3])
    assert (cut.text, cut.finished, whole.finished) == ("Find mass Type", False, True)


def test_a_prompt_that_is_too_long_is_refused_alone(form):
    long, short = form.generate(["mass " * MAX_SOURCE, PROMPTS[1]], [9, 9])
    assert (long.text, long.finished, short.text) == ("", False, "Find none")


def test_an_end_mark_in_the_text_ends_nothing(form):
    *body, end = form.encode("a </s> mass")
    assert end not in body


def test_a_checkpoint_that_is_no_t5_is_named(tmp_path):
    with pytest.raises(HilumError, match="no checkpoint folder"):
        Seq2Seq(str(tmp_path / "missing"))
    with pytest.raises(HilumError, match="cannot be had"):
        Seq2Seq(make_checkpoint(tmp_path))
