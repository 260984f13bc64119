"""Sentences a CPU-second of trained models, beside the same encoder in plain transformers.

    python benchmarks/inference.py REPORTS MODEL...

The baseline is the encoder alone, in fp32, in batches of 32 in report order. It is given the very texts that Hilum's
encoder was given, so a sentence that Hilum reads once for several reports counts once on both sides. "Whole task" is
from report text to records, with sections, rules and heads. Each figure is the best of several passes on one thread.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import torch
from transformers import AutoModel, AutoTokenizer

from hilum import Pipeline, Report
from hilum.catalog import load_model, task_of
from hilum.io.read import read
from hilum.nn.batching import map_batches
from hilum.nn.encoder import FOLDER
from hilum.text import parse


def cpu_seconds(work: Callable[[], object], passes: int) -> float:
    times = []
    for _ in range(passes):
        parse._shared.cache_clear()
        start = time.process_time()
        with torch.inference_mode():
            work()
        times.append(time.process_time() - start)
    return min(times)


def encoder_inputs(pipeline: Pipeline, encoder: torch.nn.Module, reports: list[Report]) -> list[str]:
    """Run the pipeline once, and note each distinct text that its encoder tokenizes."""
    texts: list[str] = []
    tokenize = encoder.tokenize
    encoder.tokenize = lambda batch: texts.extend(batch) or tokenize(batch)
    list(pipeline.stream(reports))
    del encoder.tokenize
    return list({tuple(encoding.ids): text for text, encoding in zip(texts, tokenize(texts), strict=True)}.values())


def measure(model: Path, reports: list[Report], passes: int) -> None:
    task = task_of(str(model))
    pipeline = Pipeline(task, [model])
    encoder = pipeline.annotators[task].encoder
    form = "int8" if encoder.fast else "fp32 (it has no fast form)"
    texts = encoder_inputs(pipeline, encoder, reports)
    network = AutoModel.from_pretrained(model / FOLDER, dtype=torch.float32).eval()
    tokenizer = AutoTokenizer.from_pretrained(model / FOLDER)

    def plain() -> None:
        for at in range(0, len(texts), 32):
            network(**tokenizer(texts[at : at + 32], padding=True, truncation=True, return_tensors="pt"))

    seconds = {
        "transformers, fp32, encoder alone": cpu_seconds(plain, passes),
        f"Hilum, {form}, encoder alone": cpu_seconds(
            lambda: map_batches(encoder, [encoding.ids for encoding in encoder.tokenize(texts)], len), passes
        ),
        f"Hilum, {form}, whole task": cpu_seconds(lambda: list(pipeline.stream(reports)), passes),
    }
    if encoder.fast:
        pipeline.annotators[task] = load_model(str(model), fast=False)
        seconds["Hilum, fp32, whole task"] = cpu_seconds(lambda: list(pipeline.stream(reports)), passes)
    baseline = next(iter(seconds.values()))
    print(f"\n{model.name}: {len(texts):,} sentences of {len(reports):,} reports\n")
    print("| run | sentences a CPU-second | times the baseline |\n| --- | --- | --- |")
    for name, taken in seconds.items():
        print(f"| {name} | {len(texts) / taken:,.0f} | {baseline / taken:.1f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("reports", type=Path)
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--passes", type=int, default=3)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    given = [Report(report.id, report.text) for report in read(arguments.reports)]
    for directory in arguments.models:
        measure(directory, given, arguments.passes)
