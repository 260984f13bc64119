"""Accuracy of the labels: against Open-i's MeSH codes, on model-labelled findings, and on marked cases.

    python benchmarks/labels.py DATA_FOLDER [--part test] [--peer PYTHON SCRIPT]

`--peer` names medspaCy's Python and its labeler script, which is then scored on the same reports.
"""

import argparse
import csv
import json
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import hilum
from hilum.metrics.classification import count, precision_recall_f1
from hilum.metrics.scores import Scores, total
from hilum.metrics.significance import bootstrap
from hilum.records import CHEXPERT_CLASSES, Analysis
from hilum.tasks.labels.score import HEADLINE, score
from hilum.text.document import Document

HERE = Path(__file__).parent
CORE = ("Atelectasis", "Cardiomegaly", "Consolidation", "Pleural Effusion", "Pneumothorax", "Fracture")
CODING = {"1.0": "present", "0.0": "absent", "-1.0": "possible"}

Labels = dict[str, dict[str, str]]
"""By report id."""
Labeler = Callable[[dict[str, str]], Labels]


def rows(path: Path) -> list[dict]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file) if path.suffix == ".csv" else map(json.loads, file))


def by_hilum(texts: dict[str, str]) -> Labels:
    reports = (hilum.Report(name, text) for name, text in texts.items())
    return {record.id: dict(record.labels or {}) for record in hilum.Pipeline("labels").stream(reports)}


def by_peer(command: Sequence[str]) -> Labeler:
    def label(texts: dict[str, str]) -> Labels:
        with tempfile.TemporaryDirectory() as folder:
            source, target = Path(folder, "in.jsonl"), Path(folder, "out.jsonl")
            source.write_text("".join(json.dumps({"id": name, "text": text}) + "\n" for name, text in texts.items()))
            subprocess.run([*command, source, target], check=True)
            return {row["id"]: row["labels"] for row in rows(target)}

    return label


def summary(scores: Scores) -> str:
    low, high = bootstrap(scores)[HEADLINE]
    return f"micro F1 {scores.headline_figure():.3f} ({low:.3f} to {high:.3f})"


def against_mesh(name: str, labels: Labels, codes: list[dict], classes: Sequence[str]) -> Scores:
    """Cells answered "possible" are not scored; their share of the flagged cells is printed."""
    tallies, answers = [], Counter()
    for row in codes:
        tally = Counter()
        for label in classes:
            answers[answer := labels[row["id"]].get(label)] += 1
            if answer != "possible":
                count(tally, "label", label if row[label] == "1" else None, label if answer == "present" else None)
        tallies.append(tally)
    scores = Scores(tallies, precision_recall_f1, HEADLINE, [], [])
    unscored = answers["possible"] / (answers["possible"] + answers["present"])
    print(f"  {name:9} {summary(scores)}, {unscored:.1%} of flagged cells unscored")
    return scores


def print_classes(systems: dict[str, Scores], classes: Sequence[str]) -> None:
    figures = {name: precision_recall_f1(total(scores.tallies)) for name, scores in systems.items()}
    for label in classes:
        cells = [f"{name} {found.get(('label', label, 'f1'), 0):.3f}" for name, found in figures.items()]
        print(f"    {label:27} {'  '.join(cells)}  n={figures['Hilum'].get(('label', label, 'support'), 0):.0f}")


def mesh(labelers: dict[str, Labeler], texts: dict[str, str], codes: list[dict], stored: Labels) -> None:
    answers = {name: label({row["id"]: texts[row["id"]] for row in codes}) for name, label in labelers.items()}
    answers |= {"CheXbert": stored} if stored else {}
    print(f"  {len(codes)} reports, six classes")
    print_classes({name: against_mesh(name, found, codes, CORE) for name, found in answers.items()}, CORE)
    others = [label for label in CHEXPERT_CLASSES if label in codes[0] and label not in CORE]
    print("  The classes whose codes follow other conventions")
    print_classes({name: against_mesh(name, found, codes, others) for name, found in answers.items()}, others)


def model_labelled(labelers: dict[str, Labeler], findings: dict[str, str], gold: list[dict], stored: Labels) -> None:
    answers = {name: label({row["id"]: findings[row["id"]] for row in gold}) for name, label in labelers.items()}
    systems = {}
    for name, found in (answers | {"CheXbert": stored}).items():
        judged = [row for row in gold if row["id"] in found]
        wanted = [Analysis(row["id"], "", labels=row["labels"]) for row in judged]
        systems[name] = score(wanted, [Analysis(row["id"], "", labels=found[row["id"]]) for row in judged])
        print(f"  {name:9} {summary(systems[name])} on {len(judged)} sections")
    print_classes(systems, CHEXPERT_CLASSES[1:])


def cases(labelers: dict[str, Labeler], path: Path) -> None:
    marked = rows(path)
    for name, label in labelers.items():
        found = label({case["id"]: case["text"] for case in marked})
        right = sum(
            all((found[case["id"]].get(key) or "unmentioned") in wanted.split(" or ") for key, wanted in expected)
            for case in marked
            if (expected := case["expect"].items())
        )
        print(f"  {name:9} {right} of {len(marked)} label cases right, {right / len(marked):.1%}")


def section_cases(path: Path) -> None:
    marked, right = rows(path), 0
    for case in marked:
        document = Document(hilum.Report(case["id"], case["text"]))
        right += all(document.section_text(key).split() == (body or "").split() for key, body in case["expect"].items())
    print(f"  Hilum     {right} of {len(marked)} section cases right, {right / len(marked):.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", default="test", choices=("train", "dev", "test"))
    parser.add_argument("--peer", nargs=2, metavar=("PYTHON", "SCRIPT"))
    arguments = parser.parse_args()
    labelers = {"Hilum": by_hilum} | ({"medspaCy": by_peer(arguments.peer)} if arguments.peer else {})
    openi = arguments.data / "openi"
    reports = list(hilum.read(openi / "NLMCXR_reports.tgz"))
    findings = {report.id: f"FINDINGS: {Document(report).section_text('findings')}" for report in reports}
    codes = [row for row in rows(openi / "index.csv") if row["split"] == arguments.part and row["Cardiomegaly"]]
    chexbert = {
        row["id"]: {label: CODING[cell] for label, cell in row.items() if cell in CODING}
        for row in rows(openi / "chexbert_on_findings.csv")
    }
    print(f"MeSH codes, {arguments.part} part, whole reports")
    mesh(labelers, {report.id: report.text for report in reports}, codes, {})
    print(f"MeSH codes, {arguments.part} part, findings alone, where CheXbert's output is published")
    mesh(labelers, findings, [row for row in codes if row["id"] in chexbert], chexbert)
    print("Held-out model-labelled findings sections, class and certainty")
    model_labelled(labelers, findings, rows(HERE / "data" / "openi_labels.jsonl"), chexbert)
    print("Held-out model-written cases")
    cases(labelers, HERE / "data" / "label_cases.jsonl")
    section_cases(HERE / "data" / "section_cases.jsonl")


if __name__ == "__main__":
    main()
