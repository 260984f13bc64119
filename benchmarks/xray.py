"""The X-ray paper's Tables 1 to 3 on Open-i, at a scale that one CPU thread can train.

    python benchmarks/xray.py DATA WORK [--part dev] [--only NAME...] [--seeds N]

Models and their scores are kept in WORK, and what is already there is not made again.
"""

import argparse
import json
import time
from pathlib import Path
from statistics import fmean, stdev

import numpy as np
import torch
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import StandardScaler
from xray_data import write_gold

from hilum import Analysis, Pipeline, Report, write
from hilum.evaluation import Trial, evaluate, predict, robustness
from hilum.io.gold import load_gold
from hilum.nn.vision import ImageEncoder
from hilum.tasks.xray.calibration import Calibration
from hilum.tasks.xray.study import indication_of
from hilum.text.document import Document
from hilum.training.recipes import load_recipe
from hilum.training.run import train

SHORT = ["training.accumulation=1", "training.epochs=3", 'watch=[["image","macro","auroc"]]']
MINILM = [
    "model.checkpoint=sentence-transformers/all-MiniLM-L6-v2",
    *("training.learning_rate=1e-4", "training.head_learning_rate=5e-4", "fast=false"),
]
MMBT = [*SHORT, *MINILM, "model.image_checkpoint={resnet}", "model.image_first=false", "model.freeze_images=true"]
ATTENTIVE = ["model.checkpoint={resnet}", "model.freeze_images=true", "model.width=256", "training.learning_rate=5e-4"]
RUNS = {
    "resnet": ("xray-resnet", False, [*SHORT, "model.checkpoint=timm/resnet18.a1_in1k", "training.learning_rate=5e-4"]),
    "bert": ("xray-bert", True, [*SHORT, *MINILM]),
    "attentive": ("xray-attentive", True, [*SHORT, *ATTENTIVE, "fast=false"]),
    "mmbt": ("mmbt", True, MMBT),
    "mmbt-disturbed": ("mmbt", True, [*MMBT, "model.indication_dropout=0.1", "model.indication_swap=0.4"]),
    "xray": ("xray", False, []),
}
"""By name: the recipe, whether seeds may be repeated, and the overrides."""
ROBUST = ("mmbt", "mmbt-disturbed", "xray")
SWAPS = 10
PROBES = ("prevalence", "probe-text", "probe-image", "probe-both")
COLUMNS = [("micro", "accuracy")]
COLUMNS += [(row, figure) for figure in ("precision", "recall", "f1", "auroc") for row in ("macro", "micro")]


def trained(work: Path, name: str, seed: int) -> Path:
    directory = work / f"{name}-{seed}"
    if not (directory / "README.md").exists():
        recipe, _, overrides = RUNS[name]
        overrides = [override.replace("{resnet}", str(work / "resnet-1")) for override in overrides]
        start = time.process_time()
        data = [work / "train.jsonl"], [work / "dev.jsonl"]
        train(load_recipe(recipe, [*overrides, f"seed={seed}"]), directory, *data, overwrite=True)
        print(f"{directory.name}: {(time.process_time() - start) / 60:.1f} CPU minutes", flush=True)
    return directory


def save_scores(stem: Path, gold: list[Analysis], predicted: list[Analysis], tests: dict | None = None) -> None:
    write(predicted, f"{stem}.jsonl", overwrite=True)
    results = tests or {"unchanged": evaluate("xray", gold, predicted)}
    Path(f"{stem}.json").write_text(json.dumps({name: result.to_json() for name, result in results.items()}))


def score_model(work: Path, part: str, name: str, seed: int) -> None:
    model = "xray-indication" if name == "labeler" else trained(work, name, seed)
    if not (work / f"{part}-{name}-{seed}.json").exists():
        gold, pipeline = Trial(work / f"{part}.jsonl").gold, Pipeline("xray", model)
        tests = robustness(pipeline, gold) if name in ROBUST else None
        save_scores(work / f"{part}-{name}-{seed}", gold, predict(pipeline, gold), tests)


def print_swaps(work: Path, part: str, name: str) -> None:
    """One draw of other patients' indications can be off by half a point, so this takes the mean of several."""
    gold, pipeline = Trial(work / f"{part}.jsonl").gold, Pipeline("xray", trained(work, name, 1))

    def auroc(test: str, seed: int) -> float:
        return 100 * robustness(pipeline, gold, resamples=2, seed=seed, only=test)[test].scores.headline_figure()

    unchanged = auroc("unchanged", 0)
    changes = [auroc("indication swap", seed) - unchanged for seed in range(SWAPS)]
    print(f"{name}, over {SWAPS} indication swaps: {fmean(changes):+.2f}, with a deviation of {stdev(changes):.2f}")


def score_probes(work: Path, part: str) -> None:
    """Logistic regression, with its penalty, its calibration and its thresholds chosen on dev."""
    parts = [load_gold(work / f"{name}.jsonl") for name in ("train", "dev", part)]
    classes = list(parts[0][0].xray)
    targets = [np.array([[record.xray[name] for name in classes] for record in records]) for records in parts]
    texts = [[indication_of(Document(Report(r.id, r.text))) for r in records] for records in parts]
    words = TfidfVectorizer(min_df=2, sublinear_tf=True).fit(texts[0])
    encoder = ImageEncoder("timm/resnet50.a1_in1k")
    with torch.inference_mode(), torch.autocast("cpu"):
        pixels = (
            [torch.stack([encoder.read(r.image) for r in rs[at : at + 8]]) for at in range(0, len(rs), 8)]
            for rs in parts
        )
        pooled = [torch.cat([encoder(batch).float().mean((1, 2)) for batch in batches]).numpy() for batches in pixels]
    scaler = StandardScaler().fit(pooled[0])
    text = [words.transform(some).toarray().astype("float32") for some in texts]
    image = [scaler.transform(some) / encoder.width**0.5 for some in pooled]
    both = [np.hstack(pair) for pair in zip(text, image, strict=True)]
    base = torch.tensor(targets[0].mean(0)).float().logit()
    for name, features in zip(PROBES, (None, text, image, both), strict=True):
        calibration = Calibration(len(classes))
        scores = base.expand(len(parts[2]), -1)
        if features:
            fits = [[LogisticRegression(C=c).fit(features[0], y) for y in targets[0].T] for c in (0.1, 1, 10)]
            tried = [[np.stack([one.decision_function(x) for one in fit], 1) for x in features[1:]] for fit in fits]
            dev, scores = (torch.tensor(s).float() for s in max(tried, key=lambda s: roc_auc_score(targets[1], s[0])))
            calibration.base = base
            calibration.fit(dev, torch.tensor(targets[1]).float())
        predicted = [
            Analysis(
                record.id,
                record.text,
                xray=dict(zip(classes, row.sigmoid().tolist(), strict=True)),
                xray_calls=[
                    label for label, called in zip(classes, row >= calibration.threshold, strict=True) if called
                ],
            )
            for record, row in zip(parts[2], calibration(scores), strict=True)
        ]
        save_scores(work / f"{part}-{name}-1", parts[2], predicted)


def cell(runs: list[dict], row: str, figure: str, test: str = "unchanged", interval: bool = False) -> str:
    """The mean over seeds, their deviation, and the mean of their intervals' bounds."""
    cells = [run[test]["tables"]["image"][row][figure] for run in runs]
    values = [100 * one["value"] for one in cells]
    text = f"{fmean(values):.1f}"
    if interval:
        low, high = (100 * fmean(one["interval"][side] for one in cells) for side in (0, 1))
        text += (f" ± {stdev(values):.1f}" if len(values) > 1 else "") + f" ({low:.1f}-{high:.1f})"
    return text


def table(header: list[str], rows: list[list[str]]) -> None:
    print("", *(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows)), sep="\n")


def report(work: Path, part: str) -> None:
    found = {name: sorted(work.glob(f"{part}-{name}-?.json")) for name in (*PROBES, "labeler", *RUNS)}
    scores = {name: [json.loads(path.read_text()) for path in paths] for name, paths in found.items() if paths}
    header = [" ".join(column) for column in COLUMNS]

    def line(runs: list[dict], test: str = "unchanged") -> list[str]:
        return [cell(runs, row, figure, test, figure == "auroc") for row, figure in COLUMNS]

    table(["system", "seeds", *header], [[name, str(len(runs)), *line(runs)] for name, runs in scores.items()])
    for name in filter(scores.__contains__, ROBUST):
        runs = scores[name]
        means = {test: 100 * fmean(run[test]["headline"]["value"] for run in runs) for test in runs[0]}
        rows = [[test, *line(runs, test), f"{mean - means['unchanged']:+.2f}"] for test, mean in means.items()]
        table([name, *header, "change"], rows)
    shown = [name for name in RUNS if name in scores]
    classes = next(iter(scores.values()))[0]["unchanged"]["tables"]["image"]
    rows = [
        [label, str(figures["support"]), *(cell(scores[name], label, "auroc", interval=True) for name in shown)]
        for label, figures in classes.items()
    ]
    table(["AUROC", "positives", *shown], rows)
    rows = [[name, cell(runs, "micro", "ece"), cell(runs, "micro", "brier")] for name, runs in scores.items()]
    table(["system", "calibration error", "Brier"], rows)
    trial = Trial(work / f"{part}.jsonl")
    for pair in (("mmbt", "resnet"), ("attentive", "resnet"), ("probe-both", "probe-image"), ("xray", "mmbt")):
        if all(name in scores for name in pair):
            result = evaluate("xray", trial.gold, *(trial.read(work / f"{part}-{name}-1.jsonl") for name in pair))
            print(f"{' against '.join(pair)}, first seed: p = {result.p_values[result.scores.headline]:.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--part", choices=["dev", "test"], default="test")
    parser.add_argument("--only", nargs="*", default=["probes", "labeler", *RUNS])
    parser.add_argument("--seeds", type=int, default=1)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    write_gold(arguments.data, arguments.work)
    for name in arguments.only:
        if name != "probes":
            for seed in range(1, arguments.seeds + 1 if name in RUNS and RUNS[name][1] else 2):
                score_model(arguments.work, arguments.part, name, seed)
        elif not (arguments.work / f"{arguments.part}-{PROBES[-1]}-1.json").exists():
            score_probes(arguments.work, arguments.part)
    report(arguments.work, arguments.part)
    for name in filter(arguments.only.__contains__, ROBUST):
        print_swaps(arguments.work, arguments.part, name)
