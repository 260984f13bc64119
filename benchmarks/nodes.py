"""Weighted F1 of lymph-node stations, by rules and by the nearest keyword, and the rules' speed.

    python benchmarks/nodes.py DATA

DATA is the data folder, with nodes/ and findings/ in it. All labels are model-labelled.
"""

import argparse
import json
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from hilum import Pipeline
from hilum.evaluation.results import evaluate
from hilum.evaluation.trial import predict
from hilum.io.gold import load_gold
from hilum.records import Analysis, Report
from hilum.tasks.nodes.rules import NodeRules
from hilum.text.document import Document

OWN_DATA = Path(__file__).with_name("data")
SYSTEMS = ("nodes-rules", "nodes-nearest-keyword")


def json_lines(path: Path) -> list[dict]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def real_sentences(data: Path) -> list[Analysis]:
    """The labels hold offsets alone, so that no borrowed text is kept here. Each sentence is cut from its report."""
    texts = {record["id"]: record["text"] for record in json_lines(data / "findings" / "unlabelled.jsonl")}
    records = [
        {"id": str(n), "text": texts[r["id"]][r["start"] : r["end"]], "present": r["present"], "absent": r["absent"]}
        for n, r in enumerate(json_lines(OWN_DATA / "nodes_real.jsonl"))
    ]
    with TemporaryDirectory() as folder:
        path = Path(folder) / "real.jsonl"
        path.write_text("\n".join(map(json.dumps, records)), encoding="utf-8")
        return load_gold(path)


def gold_sets(data: Path) -> Iterator[tuple[str, list[Analysis]]]:
    yield "written, development", load_gold(data / "nodes" / "written.jsonl")
    yield "real, development", load_gold(data / "nodes" / "real.jsonl")
    yield "written, unseen", load_gold(OWN_DATA / "nodes_unseen.jsonl")
    yield "real, unseen", real_sentences(data)


def microseconds(texts: list[str]) -> float:
    """CPU time of the task alone for one text, after the pass that all tasks share."""
    rules = NodeRules()
    rules.annotate([Document(Report("warm-up", "A node measures 9 mm and the spleen measures 9 cm."))])
    documents = [Document(Report("", text)) for text in texts]
    for document in documents:
        for sentence in document.sentences:
            sentence.parse.memo.clear()
    start = time.process_time()
    rules.annotate(documents)
    return (time.process_time() - start) / len(texts) * 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    print("| sentences | labels | system | fine F1 | 95% interval | coarse F1 |\n|---|---|---|---|---|---|")
    for name, gold in gold_sets(data):
        labels = sum(len(record.nodes or ()) for record in gold)
        for system in SYSTEMS:
            result = evaluate("nodes", gold, predict(Pipeline("nodes", [system]), gold))
            fine, coarse = (result.figures[level, "weighted", "f1"] for level in ("fine", "coarse"))
            low, high = result.intervals["fine", "weighted", "f1"]
            print(f"| {name} ({len(gold)}) | {labels} | {system} | {fine:.3f} | {low:.3f}-{high:.3f} | {coarse:.3f} |")
    about_nodes = [record["text"] for record in json_lines(data / "nodes" / "written.jsonl")]
    texts = [record["text"] for record in json_lines(data / "findings" / "train.jsonl")]
    others = [text for text in texts if "node" not in text.lower() and "adenop" not in text.lower()]
    print(
        f"\nA node sentence: {microseconds(about_nodes):.0f} µs. A text without nodes: {microseconds(others):.1f} µs."
    )


if __name__ == "__main__":
    main()
