"""The rules and trained extractors on one part of the findings data: micro F1, with 95% bootstrap intervals.

    python benchmarks/learned_findings.py DATA MODEL... [--part test]

A p-value is that of a paired randomization test against the rules. No report text is printed.
"""

import argparse
from pathlib import Path

from hilum import Pipeline
from hilum.evaluation import Result, evaluate, predict
from hilum.io.gold import load_gold

TABLES = ("trigger", "anatomy span", "anatomy parent", "anatomy child", "assertion")


def cell(result: Result, table: str) -> str:
    key = table, "micro", "f1"
    low, high = result.intervals[key]
    test = f", p = {result.p_values[key]:.3f}" if result.p_values else ""
    return f"{result.figures[key]:.3f} ({low:.3f} to {high:.3f}{test})"


def main(data: Path, models: list[Path], part: str) -> None:
    gold = load_gold(data / "findings" / f"{part}.jsonl")
    by_rules = predict(Pipeline("findings"), gold)
    results = {"rules": evaluate("findings", gold, by_rules)}
    for model in models:
        results[model.name] = evaluate("findings", gold, predict(Pipeline("findings", [model]), gold), by_rules)
    print(f"| {part} part | {' | '.join(TABLES)} |\n| --- |{' --- |' * len(TABLES)}")
    for name, result in results.items():
        print(f"| {name} | {' | '.join(cell(result, table) for table in TABLES)} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--part", choices=["dev", "test"], default="dev")
    arguments = parser.parse_args()
    main(arguments.data, arguments.models, arguments.part)
