"""Learned drafts on Open-i. GOLD is a folder from impression_data.py, and a system is NAME=MODEL[,MODEL...].

    python benchmarks/impression_models.py table GOLD test constant rules gru=models/gru pair=models/a,models/b
    python benchmarks/impression_models.py beams GOLD mix-held-out plot.png MODEL...
    python benchmarks/impression_models.py speed GOLD dev T5_MODEL

"Abnormal" reports are those that Open-i's curators did not code as normal; "labelled" ones have a CheXpert class in
their impression; "unseen" ones have findings that no training report has, case and punctuation aside.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean

import torch
from matplotlib.figure import Figure
from msgspec.structs import replace

from hilum.catalog import choose_annotators, load_model
from hilum.io.gold import load_gold
from hilum.io.gold_sources import as_report
from hilum.metrics.overlap import rouge, rouge_words
from hilum.metrics.scores import Scores, total
from hilum.metrics.significance import bootstrap, randomization_test
from hilum.nn.batching import map_batches
from hilum.records import Analysis
from hilum.tasks.impression import score as scorer
from hilum.tasks.impression.check import check_draft, checked
from hilum.tasks.impression.learned import drafter, t5
from hilum.tasks.impression.learned.gru import search
from hilum.tasks.impression.learned.texts import as_draft, source_text
from hilum.text.document import Document

CONSTANT = "No acute cardiopulmonary abnormality."
OVERLAP = [("overlap", name, "score") for name in ("ROUGE-1", "ROUGE-2", "ROUGE-L", "BLEU", "METEOR")]
LABEL_F1 = ("label agreement", "micro", "f1")
FALLBACKS = {drafter.NONE_PASSED, drafter.UNLIKE_TRAINING, drafter.TOO_LONG}
WIDTHS = (1, 2, 4, 8, 12)


def documents(gold: Sequence[Analysis]) -> list[Document]:
    return [Document(as_report(record)) for record in gold]


def drafts(system: str, folder: Path, part: str, gate: bool) -> list[Analysis]:
    """A system's records. Without `gate`, a model's first draft stands, as in the papers."""
    models, asked = system.partition("=")[2].split(","), False
    if system == "constant":
        annotate = lambda reports: [{"impression": checked(report, CONSTANT)} for report in reports]  # noqa: E731
    else:
        annotator = choose_annotators(("impression",), tuple(filter(None, models)))["impression"]
        annotate, first = annotator.annotate, getattr(annotator, "members", [annotator])[0]
        if isinstance(first, drafter.Drafter):
            first.options, asked = replace(first.options, gate=gate), getattr(first.options, "indication", False)
    reports = documents(load_gold(folder / f"{part}{'-indication' * asked}.jsonl"))
    answers = zip(reports, annotate(reports), strict=True)
    return [Analysis(d.report.id, d.text, warnings=d.warnings, **fields) for d, fields in answers]


def subsets(gold: Sequence[Analysis], train: Sequence[Analysis]) -> dict[str, list[int]]:
    seen = {tuple(rouge_words(record.text)) for record in train}
    labelled = scorer.score(gold, gold).tallies
    tests: dict[str, Callable[[int], bool]] = {
        "all": lambda _: True,
        "abnormal": lambda at: gold[at].metadata["coded_abnormal"],
        "unseen": lambda at: tuple(rouge_words(gold[at].text)) not in seen,
        "labelled": lambda at: any(key[0] == LABEL_F1[0] for key in labelled[at]),
    }
    return {name: list(filter(test, range(len(gold)))) for name, test in tests.items()}


def has_problem(record: Analysis, omitted: bool) -> bool:
    """An unsupported finding, side, number or assertion or, with `omitted`, a finding that is left out."""
    problems = check_draft(Document(as_report(record)), record.impression.text)
    return any((problem.kind == "omitted") == omitted for problem in problems)


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def label_errors(scores: Scores, rows: Sequence[int]) -> int:
    summed = total(scores.tallies[at] for at in rows)
    return round(sum(count for key, count in summed.items() if key[0] == LABEL_F1[0] and key[2] in ("fp", "fn")))


def table(folder: Path, part: str, systems: Sequence[str]) -> None:
    """The first table has each model's first drafts, and the second its drafts by default. The best has only those."""
    gold = load_gold(folder / f"{part}.jsonl")
    parts = subsets(gold, load_gold(folder / f"{'mix-' * part.startswith('mix')}train.jsonl"))
    print(", ".join(f"{name} {len(rows)}" for name, rows in parts.items()))
    shown = [parts[name] for name in ("all", "abnormal", "unseen")]
    scored, gated = {}, {}
    row("system", *(key[1] for key in OVERLAP), "label F1", "unsupported, %")
    for system in systems:
        name = system.partition("=")[0]
        gated[name] = drafts(system, folder, part, gate=True)
        records = gated[name] if name in ("constant", "rules", "best") else drafts(system, folder, part, gate=False)
        scored[name] = scores = scorer.score(gold, records)
        figures = [scores.summarize(total(scores.tallies[at] for at in rows)) for rows in shown]
        columns = [[each[key] for each in figures] for key in OVERLAP]
        columns.append([100 * each.get(LABEL_F1, 0) for each in figures])
        columns.append([100 * fmean(has_problem(records[at], False) for at in rows) for rows in shown])
        row(name, *(" / ".join(f"{value:.1f}" for value in column) for column in columns))
    row("system", "ROUGE-2", "label F1", "unsupported, %", "omitted, %", "later candidate, %", "rules' draft, %")
    for name, records in gated.items():
        figures = scorer.score(gold, records).figures()
        shares = [map(partial(has_problem, omitted=omitted), records) for omitted in (False, True)]
        shares += [[not said.isdisjoint(r.warnings) for r in records] for said in ({drafter.NEXT_CANDIDATE}, FALLBACKS)]
        cells = figures[scorer.HEADLINE], 100 * figures.get(LABEL_F1, 0), *(100 * fmean(share) for share in shares)
        row(name, *(f"{cell:.1f}" for cell in cells))
    rivals = [name for name in ("gru", "neighbours") if name in scored]
    row("system", "ROUGE-2, 95% interval", *(f"p against {name}" for name in rivals), "label errors")
    for name, scores in scored.items():
        low, high = bootstrap(scores)[scorer.HEADLINE]
        chances = (randomization_test(scores, scored[rival])[scorer.HEADLINE] for rival in rivals)
        errors = " / ".join(str(label_errors(scores, parts[subset])) for subset in ("abnormal", "labelled"))
        row(name, f"{low:.1f} to {high:.1f}", *(f"{p:.3f}" for p in chances), errors)


def mean_rouge(gold: Sequence[Analysis], texts: Sequence[str]) -> float:
    return fmean(rouge(scorer.reference(record), as_draft(text)) for record, text in zip(gold, texts, strict=True))


def beams(folder: Path, part: str, arguments: Sequence[str]) -> None:
    """The paper's Figure 2: ROUGE-2 of first drafts by beam width, for each size of ensemble."""
    gold, members = load_gold(folder / f"{part}.jsonl"), [load_model(model) for model in arguments[1:]]
    reports, figure = documents(gold), Figure(figsize=(6, 3.5), layout="constrained")
    axes = figure.subplots()
    row("models", *(f"beam {width}" for width in WIDTHS))
    for size in range(1, len(members) + 1):
        found = (search(members[:size], reports, width) for width in WIDTHS)
        scores = [mean_rouge(gold, [next(iter(beam), "") for beam in each]) for each in found]
        axes.plot(WIDTHS, scores, marker="o", label=size)
        row(size, *(f"{value:.1f}" for value in scores))
    axes.set(xlabel="beam width", ylabel="ROUGE-2", xticks=WIDTHS)
    figure.legend(title="models", loc="outside right upper")
    figure.savefig(arguments[0], dpi=100)


def speed(folder: Path, part: str, arguments: Sequence[str]) -> None:
    """Each distinct findings text once, with the same beam, in batches of like length and one at a time."""
    gold = list({record.text: record for record in load_gold(folder / f"{part}.jsonl")}.values())
    plain, fast = load_model(arguments[0], fast=False), load_model(arguments[0])
    sources = [source_text(document) for document in documents(gold)]

    def by_transformers(texts: Sequence[str], budget: int) -> list[str]:
        decode = partial(plain.t5._decode, limit=t5.MAX_PIECES, beams=plain.options.beams)
        return plain.t5.tokenizer.decode_batch(map_batches(decode, [plain.encode(text) for text in texts], len, budget))

    ways = {
        "transformers fp32, in batches": partial(by_transformers, budget=512),
        "transformers fp32, one at a time": partial(by_transformers, budget=1),
        "Hilum, fast form": lambda texts: [next(iter(found), "") for found in fast.write(texts)],
    }
    row("way", "reports", "a CPU second", "ROUGE-2")
    for name, way in ways.items():
        stride = 8 if "one at a time" in name else 1
        way(sources[:2])
        start = time.process_time()
        texts = way(sources[::stride])
        rate = len(texts) / (time.process_time() - start)
        row(name, len(texts), f"{rate:.2f}", f"{mean_rouge(gold, texts):.2f}" if stride == 1 else "")


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (table, beams, speed)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("gold", type=Path)
    parser.add_argument("part")
    parser.add_argument("arguments", nargs="+")
    given = parser.parse_args()
    torch.set_num_threads(1)
    with torch.inference_mode():
        jobs[given.job](given.gold, given.part, given.arguments)
