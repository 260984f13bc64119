"""Compose any number of distinct reports, of about 700 characters, from the sentences of Open-i's train and dev parts.

    python benchmarks/corpus.py DATA_FOLDER 227835 corpus.jsonl

The reports are for timing only: their sentences are real, but are put together at random.
"""

import argparse
import csv
import json
import random
import re
from collections.abc import Iterator
from pathlib import Path

from hilum.io.read import read

MEAN_CHARACTERS = 700

_SECTION = re.compile(r"^(INDICATION|COMPARISON|FINDINGS|IMPRESSION):(.*?)(?=^[A-Z]+:|\Z)", re.MULTILINE | re.DOTALL)
_SENTENCE_END = re.compile(r"(?<=[A-Za-z]\.)\s+")


def compose(data: Path, count: int, seed: int = 0) -> Iterator[tuple[str, str]]:
    """`count` pairs of id and text, no two with the same findings. A shorter run is the start of a longer one."""
    pools = sentences(data)
    chance = random.Random(seed)
    seen: set[int] = set()
    while len(seen) < count:
        start = "".join(f"{name}: {chance.choice(pools[name])}\n\n" for name in ("INDICATION", "COMPARISON"))
        end = "\n\nIMPRESSION: " + " ".join(chance.choices(pools["IMPRESSION"], k=2))
        # The last sentence overshoots by half its length on average.
        room = chance.randint(MEAN_CHARACTERS - 200, MEAN_CHARACTERS + 200) - len(start) - len(end) - 30
        findings = "FINDINGS:"
        while len(findings) < max(room, 100):
            findings += " " + chance.choice(pools["FINDINGS"])
        if hash(findings) not in seen:
            seen.add(hash(findings))
            yield f"s{len(seen):08d}", start + findings + end


def sentences(data: Path) -> dict[str, list[str]]:
    """Each section's sentences, each as often as it was written."""
    with (data / "openi" / "index.csv").open(newline="") as index:
        usable = {row["id"] for row in csv.DictReader(index) if row["split"] in ("train", "dev")}
    pools: dict[str, list[str]] = {}
    for report in read(data / "openi" / "NLMCXR_reports.tgz"):
        if report.id in usable:
            for name, body in _SECTION.findall(report.text):
                whole = [" ".join(part.split()).rstrip(".") + "." for part in _SENTENCE_END.split(body) if part.strip()]
                pools.setdefault(name, []).extend(whole)
    return pools


def write_corpus(data: Path, count: int, path: Path) -> float:
    """Write the reports as JSON Lines, and give their mean length."""
    characters = 0
    with path.open("w", encoding="utf-8") as file:
        for name, text in compose(data, count):
            file.write(json.dumps({"id": name, "text": text}) + "\n")
            characters += len(text)
    return characters / max(count, 1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("count", type=int)
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    mean = write_corpus(arguments.data, arguments.count, arguments.output)
    print(f"{arguments.count:,} reports of {mean:.0f} characters on average")
