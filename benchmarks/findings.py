"""F1 of the findings rules on one part of the findings data, and their speed.

    python benchmarks/findings.py DATA [--part train|dev|test]

DATA is the data folder, with findings/ in it. Its events are model-labelled.
"""

import argparse
import time
from collections.abc import Sequence
from pathlib import Path

from hilum import Pipeline
from hilum.evaluation.results import evaluate
from hilum.evaluation.trial import predict
from hilum.io.gold import load_gold
from hilum.records import Analysis, Report
from hilum.tasks.findings.rules import FindingRules
from hilum.text.document import Document

TABLES = ("trigger", "anatomy span", "anatomy parent", "anatomy child", "assertion", "size", "trend")
SOURCES = {"all": "", "reports": "parrot", "captions": "ROCO"}


def print_scores(name: str, gold: Sequence[Analysis]) -> None:
    result = evaluate("findings", gold, predict(Pipeline("findings"), gold))
    cells = []
    for table in TABLES:
        key = (table, "micro", "f1")
        low, high = result.intervals.get(key, (None, None))
        interval = f" ({low:.3f}-{high:.3f})" if low is not None and table in ("trigger", "anatomy child") else ""
        cells.append(f"{result.figures[key]:.3f}{interval}" if key in result.figures else "")
    events = sum(len(record.findings or ()) for record in gold)
    print(f"| {name} ({len(gold)}) | {events} | {' | '.join(cells)} |")


def characters_a_second(texts: Sequence[str]) -> float:
    """In CPU time, with the pass that all tasks share, and with no sentence remembered from an earlier run."""
    documents = [Document(Report("", text)) for text in texts]
    for document in documents:
        for sentence in document.sentences:
            sentence.parse.memo.clear()
    start = time.process_time()
    FindingRules().annotate([Document(Report("", text)) for text in texts])
    return sum(map(len, texts)) / (time.process_time() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", choices=("train", "dev", "test"), default="dev")
    arguments = parser.parse_args()
    gold = load_gold(arguments.data / "findings" / f"{arguments.part}.jsonl")
    print(f"| texts | events | {' | '.join(TABLES)} |\n{'|---' * (len(TABLES) + 2)}|")
    for name, prefix in SOURCES.items():
        print_scores(name, [record for record in gold if record.id.startswith(prefix)])
    print(f"\n{characters_a_second([record.text for record in gold]):,.0f} characters a CPU-second.")


if __name__ == "__main__":
    main()
