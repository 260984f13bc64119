"""Weighted F1 of lymph-node stations on unseen bookmarks: nearest keyword, rules and trained models.

    python benchmarks/learned_nodes.py MODELS

Models that the folder MODELS lacks are trained into it first, on the packaged sentences alone.
All sentences, for training and for scoring, are model-written and model-labelled.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from hilum import Pipeline
from hilum.evaluation.results import evaluate
from hilum.evaluation.trial import predict
from hilum.io.gold import load_gold
from hilum.nn.directory import MANIFEST

UNSEEN = Path(__file__).with_name("data") / "nodes_unseen.jsonl"

# The paper's 30 epochs at 1e-5 take hours on a CPU, so these get one epoch of more sentences, at higher rates.
SHORT = "--epochs 1 --set training.decay=linear --set training.warmup=0.1 --set training.head_learning_rate=1e-3"
TRAINED = {
    "paper-bert-base": f"nodes-bluebert --checkpoint google-bert/bert-base-uncased {SHORT} "
    "--set training.learning_rate=1e-4 --set training.batch_size=16 --set model.generated=6000 --set dev_share=0.02",
    "paper-minilm": f"nodes-bluebert --checkpoint sentence-transformers/all-MiniLM-L6-v2 {SHORT} "
    "--set training.learning_rate=3e-4 --set model.generated=15000 --set dev_share=0.02",
    "nodes": "nodes",
}
"""The arguments of `hilum train` for each model."""


def trained(name: str, folder: Path) -> Path:
    directory = folder / name
    if not (directory / MANIFEST).exists():
        command = ["hilum", "train", *TRAINED[name].split(), "-o", str(directory), "--resume"]
        subprocess.run([sys.executable, "-m", *command], check=True)
    return directory


def training_minutes(directory: Path) -> float:
    return sum(stage["cpu_seconds"] for stage in json.loads((directory / "history.json").read_bytes())) / 60


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", type=Path)
    parser.add_argument("--gold", type=Path, default=UNSEEN, help="other gold records to score")
    arguments = parser.parse_args()
    systems = {name: (f"nodes-{name}", "") for name in ("nearest-keyword", "rules")}
    for name in TRAINED:
        directory = trained(name, arguments.models)
        systems[name] = str(directory), f"{training_minutes(directory):.0f}"
    gold = load_gold(arguments.gold)
    print(f"{len(gold)} sentences, {sum(len(record.nodes or ()) for record in gold)} labels, 95% intervals.\n")
    print("| system | coarse F1 | fine F1 | errors | training, CPU minutes |\n|---|---|---|---|---|")
    for name, (model, minutes) in systems.items():
        result = evaluate("nodes", gold, predict(Pipeline("nodes", [model]), gold))
        keys = [(level, "weighted", "f1") for level in ("coarse", "fine")]
        cells = ["{:.3f} ({:.3f}-{:.3f})".format(result.figures[key], *result.intervals[key]) for key in keys]
        print(f"| {name} | {' | '.join(cells)} | {len(result.scores.mistakes)} | {minutes} |")


if __name__ == "__main__":
    main()
