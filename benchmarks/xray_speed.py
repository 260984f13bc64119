"""Images a CPU-second from files, on one thread: a model's fast form against the same model in PyTorch fp32.

    python benchmarks/xray_speed.py GOLD MODEL

PyTorch is timed at its best, in batches of eight, and is charged only for reading the images and encoding them. The
fast form is charged for the whole task, from reports to records. The two take turns, so that other load hits both.
"""

import argparse
import time
from pathlib import Path

import torch

from hilum import Pipeline
from hilum.catalog import load_model
from hilum.evaluation import Trial, evaluate, predict

TURN = 32
BATCH = 8

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("gold", type=Path)
    parser.add_argument("model")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    gold = Trial(arguments.gold).gold
    fast, plain = Pipeline("xray", arguments.model), Pipeline("xray", arguments.model)
    model = plain.annotators["xray"] = load_model(arguments.model, fast=False)
    model.keep_features()
    predict(fast, gold[:1])
    seconds, predicted = {"PyTorch fp32": 0.0, "fast form": 0.0}, {"PyTorch fp32": [], "fast form": []}
    for first in range(0, len(gold), TURN):
        turn = gold[first : first + TURN]
        start = time.process_time()
        predicted["fast form"] += predict(fast, turn)
        seconds["fast form"] += time.process_time() - start
        for at in range(0, len(turn), BATCH):
            paths = [record.image for record in turn[at : at + BATCH]]
            start = time.process_time()
            with torch.inference_mode():
                maps = model.vision(torch.stack([model.vision.read(path) for path in paths]))
            seconds["PyTorch fp32"] += time.process_time() - start
            for path, features in zip(paths, model.summarize(maps), strict=True):
                model.store[path] = features[None]
        predicted["PyTorch fp32"] += predict(plain, turn)
    for name, spent in seconds.items():
        figures = evaluate("xray", gold, predicted[name], resamples=0).figures
        auroc, error = figures["image", "macro", "auroc"], figures["image", "micro", "ece"]
        print(
            f"{name}: {len(gold) / spent:.1f} images a second, macro AUROC {auroc:.4f}, calibration error {error:.4f}"
        )
    print(f"{seconds['PyTorch fp32'] / seconds['fast form']:.2f} times as fast")
