import json
import random
import shutil
from pathlib import Path

import pytest

from hilum.errors import HilumError
from hilum.nn.batching import map_batches, shuffled_batches, windows


def test_windows_answer_for_every_position_once_and_with_context():
    for size in (1, 2, 4, 7, 62):
        for length in range(200):
            found = windows(length, size)
            assert [at for w in found for at in range(w.keep_start, w.keep_stop)] == list(range(length))
            for w in found:
                assert w.stop - w.start == min(size, length)
                assert w.start == 0 or w.keep_start - w.start >= size // 4
                assert w.stop == length or w.stop - w.keep_stop >= size // 4


def test_an_epoch_has_every_example_once_with_little_padding():
    lengths = random.Random(0).choices(range(1, 100), k=1003)
    batches = shuffled_batches(lengths, 8, random.Random(1))
    assert sorted(index for batch in batches for index in batch) == list(range(1003))
    assert sum(len(batch) * max(lengths[index] for index in batch) for batch in batches) < 1.1 * sum(lengths)
    assert batches != shuffled_batches(lengths, 8, random.Random(2))


def test_batches_keep_to_the_budget_and_results_to_the_order():
    def work(batch):
        assert len(batch) == 1 or len(batch) * max(map(len, batch)) <= 6
        return [word.upper() for word in batch]

    words = ["ccc", "a", "too long for one", "bb", "d"]
    assert map_batches(work, words, len, budget=6) == [word.upper() for word in words]


@pytest.fixture(scope="module")
def encoder(checkpoint):
    from hilum.nn.encoder import Encoder

    return Encoder(checkpoint, new_tokens=["$BMK$"]).eval()


def test_a_long_sentence_is_read_to_its_end(encoder):
    one, other = (encoder.tokenize(["no mass " * 100 + last])[0].ids for last in ("liver", "spleen"))
    states = encoder([one, other, one[:5]])
    assert states.shape == (3, 203, encoder.width)
    assert states[0, 1].equal(states[1, 1])
    assert not states[0, 199].equal(states[1, 199])


def test_a_window_is_centred_on_a_new_token(encoder):
    [encoding] = encoder.tokenize(["no mass " * 50 + "$BMK$ " + "no cyst " * 50])
    window = encoder.around(encoding.ids, 101)
    assert (len(window), window[0], window[-1]) == (encoder.window, encoding.ids[0], encoding.ids[-1])
    assert window[encoder.window // 2] == encoding.ids[101] == encoder.tokenizer.token_to_id("$BMK$")


def test_the_fast_form_gives_nearly_the_same_states(encoder, tmp_path):
    from hilum.nn.encoder import Encoder
    from hilum.nn.network import Saved

    encoder.save(tmp_path)
    encoder.save_fast(tmp_path)
    ids = [encoding.ids for encoding in encoder.tokenize(["no mass " * 50, "a $BMK$ lymph node"])]
    plain, fast = encoder(ids), Encoder("", Saved(tmp_path, fast=True))(ids)
    for row, sequence in enumerate(ids):
        assert (plain - fast)[row, : len(sequence)].abs().max() < 0.05


def test_an_old_checkpoint_with_a_bare_vocabulary_and_no_model_type_is_read_as_bert(encoder, checkpoint, tmp_path):
    config = json.loads(Path(checkpoint, "config.json").read_text())
    del config["model_type"]
    (tmp_path / "config.json").write_text(json.dumps(config))
    shutil.copy(Path(checkpoint, "model.safetensors"), tmp_path)
    with pytest.raises(HilumError, match="vocab"):
        type(encoder)(str(tmp_path))
    pieces = encoder.tokenizer.get_vocab(with_added_tokens=False)
    (tmp_path / "vocab.txt").write_text("\n".join(sorted(pieces, key=pieces.get)))
    old = type(encoder)(str(tmp_path)).eval()
    ids = [old.tokenize(["No liver mass."])[0].ids]
    assert ids == [encoder.tokenize(["No liver mass."])[0].ids]
    assert old(ids).equal(encoder(ids))


def test_a_checkpoint_that_cannot_be_had_is_named(encoder, tmp_path):
    with pytest.raises(HilumError, match="no checkpoint folder"):
        type(encoder)(str(tmp_path / "missing"))
    with pytest.raises(HilumError, match="cannot be had"):
        type(encoder)(str(tmp_path))
