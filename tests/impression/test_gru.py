import pytest
from tiny_impressions import PAIRS

torch = pytest.importorskip("torch")

from hilum import Pipeline, Report  # noqa: E402
from hilum.catalog import load_model  # noqa: E402
from hilum.tasks.impression.learned.cgru import END, START, BiGru, ConditionalGru  # noqa: E402
from hilum.tasks.impression.learned.drafter import NEXT_CANDIDATE, NONE_PASSED  # noqa: E402
from hilum.tasks.impression.learned.gru import search  # noqa: E402
from hilum.tasks.impression.learned.texts import as_draft  # noqa: E402
from hilum.text.document import Document  # noqa: E402

FUSIONS = ["encdecinit", "ctxmul", "trgmul", "allv"]
SOURCES, TARGETS = [[4, 5, END], [6, 7, 8, 9, 4, END], [5, END]], [[4, END], [5, END], [6, 7, 8, END]]
SMALL = ["model.width=24", "model.embedding=24", "model.dropout=[0, 0, 0]", "training.learning_rate=0.02"]
QUICK = [*SMALL, "training.epochs=60", "training.check_every=60"]


def network(fusion):
    torch.manual_seed(0)
    return ConditionalGru((10, 10), 6, 5, (0.4, 0.5, 0.5), fusion, features=7).eval()


def test_the_encoder_is_pytorchs_packed_bidirectional_gru():
    layer, reference = BiGru(3, 4), torch.nn.GRU(3, 4, batch_first=True, bidirectional=True)
    reference.load_state_dict(
        layer.ahead.state_dict() | {f"{k}_reverse": v for k, v in layer.back.state_dict().items()}
    )
    states, lengths, first = torch.randn(3, 5, 3), torch.tensor([2, 5, 1]), torch.randn(3, 4)
    packed = torch.nn.utils.rnn.pack_padded_sequence(states, lengths, batch_first=True, enforce_sorted=False)
    expected, _ = torch.nn.utils.rnn.pad_packed_sequence(reference(packed, first.repeat(2, 1, 1))[0], batch_first=True)
    filled = torch.arange(5) < lengths[:, None]
    torch.testing.assert_close(layer(states, lengths, first)[filled], expected[filled])


@pytest.mark.parametrize("fusion", ["none", *FUSIONS])
def test_the_loss_of_a_batch_is_that_of_decoding_each_report_alone_with_its_own_image(fusion):
    gru, images = network(fusion), [torch.randn(7), None, torch.randn(7)]
    losses = []
    for source, target, image in zip(SOURCES, TARGETS, images, strict=True):
        step = gru.decoder([source], [image])
        for last, word in zip([START, *target], target, strict=False):
            losses.append(-step(torch.tensor([0]), torch.tensor([last]))[0, word])
    torch.testing.assert_close(gru(SOURCES, TARGETS, images), torch.stack(losses).mean())


@pytest.mark.parametrize("fusion", FUSIONS)
def test_an_image_matters_and_a_missing_one_leaves_the_text_model(fusion):
    fused, plain = network(fusion), network("none")
    plain.load_state_dict(fused.state_dict(), strict=False)
    assert fused(SOURCES, TARGETS, [None] * 3) == plain(SOURCES, TARGETS, [None] * 3)
    assert fused(SOURCES, TARGETS, list(torch.randn(3, 7))) != fused(SOURCES, TARGETS, list(torch.randn(3, 7)))


@pytest.fixture(scope="module")
def models(teach):
    return [teach("impression-gru", *QUICK, f"seed={seed}", "model.gate=false") for seed in (0, 1)]


def test_it_learns_and_without_the_gate_writes_what_it_learned(models):
    records = Pipeline("impression", models[0]).stream(findings for findings, _ in PAIRS)
    assert [record.impression.text for record in records] == [as_draft(impression) for _, impression in PAIRS]


def test_an_ensemble_sums_log_probabilities_at_each_step(models):
    members, document = [load_model(model) for model in models], Document(Report("", "The left heart is large."))
    words, source = members[0].labels["target"], members[0]._encode("source", document.text)
    with torch.inference_mode():
        steps, path = [member.gru.decoder([source], [None]) for member in members], [START]
        while path[-1] != END:
            path.append(int(sum(step(torch.tensor([0]), torch.tensor(path[-1:])) for step in steps).argmax()))
        assert search(members, [document], 1) == [[" ".join(words[word] for word in path[1:-1])]]
        [[first, *_]] = search(members, [document], 8)
    record = Pipeline("impression", models).analyze(document.text)
    assert record.impression.text == as_draft(first)
    assert record.models["impression"] == " + ".join(member.name for member in members)


def test_a_fused_model_drafts_with_an_image_without_one_and_with_a_broken_one(teach, tmp_path, monkeypatch):
    timm, image = pytest.importorskip("timm"), pytest.importorskip("PIL.Image")
    from hilum.nn.vision import ImageEncoder
    from hilum.tasks.impression.learned.features import BAD_IMAGE, CACHE, NO_IMAGE

    timm.models._hub.save_for_hf(timm.create_model("test_resnet"), tmp_path / "vision", safe_serialization=True)
    film, broken = str(tmp_path / "film.png"), tmp_path / "broken.png"
    image.radial_gradient("L").save(film)
    broken.write_text("no image")
    monkeypatch.setenv(CACHE, str(tmp_path / "cache"))
    model = teach("impression-gru-allv", *QUICK, f"model.checkpoint='{tmp_path / 'vision'}'", images=[film] * 4)
    pipeline, (findings, impression) = Pipeline("impression", model), PAIRS[3]
    without, unread = pipeline.stream([Report("1", findings), Report("2", findings, image=str(broken))])
    assert NO_IMAGE in without.warnings and unread.warnings[0].startswith(BAD_IMAGE.partition("{")[0])
    assert without.impression == unread.impression and "left pleural effusion" in without.impression.text
    monkeypatch.setattr(ImageEncoder, "pooled", None)  # The vector must come from the cache.
    record = pipeline.analyze(Report("3", findings, image=film))
    assert (record.impression.text, record.warnings) == (impression, ())
    called = pipeline.analyze(Report("4", PAIRS[4][0], image=film))
    assert "Quill" not in called.impression.text and {NEXT_CANDIDATE, NONE_PASSED} & set(called.warnings)
