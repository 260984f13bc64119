import os
import random
from unittest.mock import Mock

import pytest

torch = pytest.importorskip("torch")
pytest.importorskip("timm")

from msgspec import structs  # noqa: E402
from tiny import write_records  # noqa: E402
from tiny_xray import RELEASE, SIZE, draw, make_release, make_resnet  # noqa: E402

from hilum import HilumError, Pipeline, Report  # noqa: E402
from hilum.catalog import load_model  # noqa: E402
from hilum.evaluation import Trial, evaluate  # noqa: E402
from hilum.io.gold import load_gold  # noqa: E402
from hilum.nn import vision_fast  # noqa: E402
from hilum.nn.network import Saved  # noqa: E402
from hilum.nn.vision import ImageEncoder  # noqa: E402
from hilum.nn.vision_fast import FastImageEncoder  # noqa: E402
from hilum.nn.word_vectors import read_word_vectors  # noqa: E402
from hilum.tasks.xray import ridge  # noqa: E402
from hilum.tasks.xray.calibration import Calibration  # noqa: E402
from hilum.training.run import train  # noqa: E402

SEEN, ASKED = ["Cardiomegaly", "Pleural Effusion"], ["Support Devices"]
LEARNS = {
    "xray": SEEN + ASKED,
    "mmbt": SEEN + ASKED,
    "xray-attentive": SEEN + ASKED,
    "xray-resnet": SEEN,
    "xray-bert": ASKED,
}


@pytest.mark.parametrize("name", LEARNS)
def test_each_recipe_learns_what_its_inputs_show(trained, data, name):
    trial = Trial(data / "dev.jsonl")
    predicted = trial.run([trained(name)])
    figures = evaluate("xray", trial.gold, predicted, resamples=0).figures
    assert [label for label in SEEN + ASKED if figures["image", label, "auroc"] > 0.95] == LEARNS[name]
    assert all(list(record.xray) == SEEN + ASKED for record in predicted), "Edema had no training positive"


@pytest.mark.parametrize("name", LEARNS)
def test_findings_and_impression_cannot_reach_the_model(trained, data, name, monkeypatch):
    pipeline = Pipeline("xray", trained(name))
    model, given = pipeline.annotators["xray"], []
    scores = model.scores
    monkeypatch.setattr(model, "scores", lambda features, texts: given.extend(texts) or scores(features, texts))
    texts = [
        "INDICATION: Cough.",
        "INDICATION: Cough.\nFINDINGS: Check tube placement. Cardiomegaly.\nIMPRESSION: Effusion.",
        "IMPRESSION: Chest tube placement.\nHISTORY: Cough.\nCOMPARISON: Tube.\nADDENDUM: Cardiomegaly.",
        "Indication: Cough. Findings: A chest tube is in place.",
    ]
    reports = [Report("1", text, str(data / "s0.png"), metadata={"impression": "Tube."}) for text in texts]
    answers = [record.xray for record in pipeline.stream(reports)]
    assert given == ["Cough."] * len(texts) and answers == answers[:1] * len(texts)
    pipeline.analyze(Report("1", "There is a chest tube. The heart is enlarged.", str(data / "s0.png")))
    assert given[-1] == ""


def test_mmbt_lays_its_tokens_out_as_the_paper_does(trained, data):
    model, given = load_model(str(trained("mmbt"))), {}
    model.encoder.network.register_forward_pre_hook(lambda _, __, inputs: given.update(inputs), with_kwargs=True)
    model.scores(model.summarize(model.vision(torch.rand(2, SIZE, SIZE))), ["no __ mass", ""])
    assert given["position_ids"][0].tolist() == [*range(51), 0, 1, 2]
    assert given["token_type_ids"][0].tolist() == [1] * 51 + [0] * 3
    assert given["attention_mask"].sum(1).tolist() == [54, 52]
    assert "Image training: 48 examples" in (trained("mmbt") / "README.md").read_text()
    [warning] = (
        Pipeline("xray", trained("mmbt"))
        .analyze(Report("1", "HISTORY: " + "mass " * 99, str(data / "s0.png")))
        .warnings
    )
    assert "only the start" in warning


def test_training_drops_and_swaps_indications_at_the_rates_asked(trained):
    model = load_model(str(trained("xray-bert")))
    model.options = structs.replace(model.options, indication_dropout=0.1, indication_swap=0.3)
    model._indications = ["another"]
    random.seed(0)
    drawn = [model._disturbed("own") for _ in range(2000)]
    assert [drawn.count(text) / 2000 for text in ("", "another", "own")] == pytest.approx([0.1, 0.3, 0.6], abs=0.03)


def test_the_closed_form_is_that_of_training_with_drops_and_swaps():
    torch.manual_seed(0)
    image, text, targets = (part - part.mean(0) for part in torch.randn(30, 9).split([4, 3, 2], 1))
    fit = ridge.fit_ridge(lambda at: (image[at], text[at]), targets, [n % 5 for n in range(30)], 2.0, 0.1, 0.2)
    versions = [(0.7, text), (0.1, text * 0), *((0.2 / 30, text.roll(by, 0)) for by in range(30))]
    rows = [(share, torch.cat([image, version], 1)) for share, version in versions]
    gram, moment = sum(s * x.T @ x for s, x in rows), sum(s * x.T @ targets for s, x in rows)
    assert torch.allclose(fit.weights, torch.linalg.solve(gram + 2 * torch.eye(7), moment), atol=1e-4)


def test_more_studies_than_landmarks_still_learn(small, data, tmp_path, monkeypatch):
    monkeypatch.setattr(ridge, "LANDMARKS", 20)
    outcome = train(small("xray"), tmp_path, [data / "train.jsonl"], [data / "dev.jsonl"])
    assert outcome.figures["model"]["image", "macro", "auroc"] > 0.95


def test_calibration_undoes_overconfidence_even_for_a_class_without_dev_positives():
    torch.manual_seed(0)
    calibration = Calibration(4)
    calibration.base = torch.tensor([-1.0, -1.0, -2.0, -9.0])
    true = calibration.base + torch.randn(1500, 4)
    targets = torch.bernoulli(true.sigmoid())
    targets[:500, 0] = torch.nan
    scores = calibration.base + 3 * (true - calibration.base) + 1
    calibration.fit(scores, targets)
    assert (calibration(scores) - true).abs().mean(0).max() < 0.3
    assert (calibration.threshold[:3] < 0).all() and -9 < calibration.threshold[3] < -6


def test_the_heat_lies_on_the_finding_and_the_words_have_true_offsets(trained, tmp_path):
    pipeline = Pipeline(models=trained("xray"))
    text = "FINDINGS: Naïve 😀.\nINDICATION: Check tube placement."
    report = Report("1", text, draw(tmp_path / "a.png", heart=True, effusion=True))
    for label, quarter in (("Cardiomegaly", (slice(4), slice(4))), ("Pleural Effusion", (slice(4, 8), slice(4, 8)))):
        heat = torch.tensor(pipeline.explain(report, label).heat)
        assert heat.min() >= 0 and heat[quarter].max() == 1 and heat[quarter].sum() > heat.sum() / 2
    words = pipeline.explain(report, "Support Devices").words
    assert text[(word := max(words, key=lambda word: word.weight)).start : word.end] == "placement"
    probabilities = pipeline.analyze(report).xray
    assert probabilities[pipeline.explain(report).label] == max(probabilities.values())
    assert pipeline.explain(Report("1", text)) is None and Pipeline().explain(report) is None
    with pytest.raises(HilumError, match="no such class"):
        pipeline.explain(report, "Edema")


@pytest.mark.parametrize("name", ["mmbt", "xray-attentive", "xray-resnet", "xray-bert"])
def test_every_network_explains(trained, data, name):
    explanation = Pipeline("xray", trained(name)).explain(Report("1", "HISTORY: Check tube.", str(data / "s1.png")))
    assert (bool(explanation.heat), name == "xray-resnet" and bool(explanation.words)) == (name != "xray-bert", False)


def test_an_ensemble_takes_the_mean(trained, data):
    report, names = Report("1", "HISTORY: Cough.", str(data / "s1.png")), ["xray", "xray-resnet"]
    alone = [Pipeline("xray", trained(name)).analyze(report).xray["Cardiomegaly"] for name in names]
    together = Pipeline("xray", map(trained, names))
    assert together.analyze(report).xray["Cardiomegaly"] == pytest.approx(sum(alone) / 2, abs=1e-3)
    assert together.explain(report).heat


def test_bad_training_images_are_left_out_with_a_warning(small, data, tmp_path, capsys):
    gold = load_gold(data / "train.jsonl")
    lost = structs.replace(gold[0], image=str(tmp_path / "lost.png"), xray={"Fracture": 1})
    path = write_records(tmp_path / "train.jsonl", [lost, structs.replace(gold[1], metadata={"view": "LL"}), *gold[2:]])
    train(small("xray"), tmp_path / "model", [path], [data / "dev.jsonl"])
    said = capsys.readouterr().err
    assert "image_missing" in said and "1 of 48 training reports have no frontal image" in said
    assert "Fracture" not in Pipeline("xray", tmp_path / "model").analyze(Report("1", "", gold[0].image)).xray


@pytest.mark.parametrize("layers", [(), (2, 3)])
def test_a_convolutional_encoders_fast_form_is_close(data, tmp_path, layers):
    encoder = FastImageEncoder(make_resnet(tmp_path), size=SIZE, layers=layers)
    images = torch.stack([encoder.read(str(data / f"s{number}.png")) for number in range(8)])
    encoder.save(tmp_path)
    (tmp_path / "fast").mkdir()
    encoder.save_fast(tmp_path)
    fast = FastImageEncoder("", Saved(tmp_path, True), SIZE, layers)
    assert 0 < (fast(images) - encoder(images)).norm() < 0.15 * encoder(images).norm()
    assert torch.equal(ImageEncoder(str(tmp_path), size=SIZE, layers=layers)(images), encoder(images))


def test_onnx_runtimes_telemetry_is_off_before_it_is_imported(monkeypatch):
    seen, runtime = [], Mock()
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "0")
    monkeypatch.setattr(vision_fast, "require", lambda *_: seen.append(os.environ["ORT_DISABLE_TELEMETRY"]) or runtime)
    vision_fast._runtime()
    assert seen == ["1"] and runtime.disable_telemetry_events.called


def test_torchxrayvision_gives_its_own_answers_under_our_names(data, tmp_path, monkeypatch):
    file = make_release(tmp_path)
    import torchxrayvision as xrv

    monkeypatch.setattr(xrv.utils, "download", None)
    monkeypatch.setattr(xrv.utils, "get_cache_dir", lambda: str(tmp_path))
    pipeline = Pipeline("xray", f"torchxrayvision:{RELEASE}")
    record = pipeline.analyze(Report("1", "", str(data / "s3.png")))
    theirs = xrv.models.DenseNet(weights=RELEASE)
    pixels = torch.from_numpy(xrv.utils.normalize(pipeline.annotators["xray"].vision.read(record.image).numpy(), 1))
    with torch.no_grad():
        raw, scaled = theirs.classifier(theirs.features2(pixels[None, None])).sigmoid(), theirs(pixels[None, None])
    for ours, name in (("Pleural Effusion", "Effusion"), ("Fracture", "Fracture")):
        assert record.xray[ours] == pytest.approx(raw[0, theirs.targets.index(name)].item(), abs=1e-3)
        assert (ours in record.xray_calls) == (scaled[0, theirs.targets.index(name)] >= 0.5)
    assert len(record.xray) == 11 and "Pleural Other" not in record.xray, "these weights were not trained for it"
    assert Pipeline("xray", f"torchxrayvision:{file}").analyze(Report("1", "", record.image)).xray == record.xray
    with pytest.raises(HilumError, match="not one of TorchXRayVision's"):
        Pipeline("xray", "torchxrayvision:resnet")


def test_word_vectors_in_both_forms(tmp_path):
    (tmp_path / "v.txt").write_text("2 2\ncough 1 2\nfever 3 4\n")
    rows = [word + b" " + torch.tensor(v).numpy().tobytes() for word, v in ((b"cough", [1.0, 2]), (b"fever", [3.0, 4]))]
    (tmp_path / "v.bin").write_bytes(b"\n".join([b"2 2", *rows]))
    for name in ("v.txt", "v.bin"):
        assert {w: v.tolist() for w, v in read_word_vectors(str(tmp_path / name), {"fever"}, 2).items()} == {
            "fever": [3, 4]
        }
    with pytest.raises(HilumError, match="vectors of 2 numbers"):
        read_word_vectors(str(tmp_path / "v.txt"), {"fever"}, 200)


def test_attentive_starts_from_the_files_vectors(small, data, tmp_path):
    from hilum.tasks.xray.attentive import Attentive

    (tmp_path / "v.txt").write_text("cough 1 2 3 4\n")
    options = Attentive.Options(**small("xray-attentive").model | {"word_vectors": str(tmp_path / "v.txt")})
    model = Attentive(options, Attentive.find_labels(options, load_gold(data / "train.jsonl")))
    assert model.embedding.weight[model.rows["cough"]].tolist() == [1, 2, 3, 4]
    assert "cardiomegaly" not in model.rows
