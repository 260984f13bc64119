"""The drafts and the checker on Open-i: overlap with the radiologists' impressions, injected faults, and speed.

    python benchmarks/impression.py DATA_FOLDER [--part test]

Faults are injected one at a time into the reports' own impressions, by patterns that know nothing of the checker.
A fault is "decidable" if the findings name that side or that finding, or call the lungs clear of one that is now
affirmed. "No acute ..." turned affirmative is counted apart, and is decidable if the findings affirm nothing acute.
"""

import argparse
import csv
import re
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import get_args

import hilum
from hilum.evaluation import evaluate
from hilum.records import Analysis, Impression, ProblemKind, Report
from hilum.tasks.findings.rules import document_events
from hilum.tasks.impression import check_impression
from hilum.tasks.impression.rules import ImpressionRules
from hilum.tasks.labels.rules import document_evidence
from hilum.text.document import Document

CONSTANT = "No acute cardiopulmonary abnormality."
SIDE = re.compile(r"(?i)\b(left|right)\b")
FINDING = re.compile(
    r"(?i)cardiomegaly|effusion|pneumothora|consolidation|atelectasis|edema|opacit|infiltrate|pneumonia|nodule|\bmass"
    r"|fracture|emphysema|hernia|granuloma|scarring|congestion|air ?space disease|adenopathy|thickening"
)
SENTENCE = re.compile(r"(?:[A-Za-z]|\d[\d.]*(?= ?[cmx]))(?:[^.]|\.(?=\d))*")
ABOUT_CHANGE = re.compile(r"(?i)(?:no )?(?:interval|change|increas|decreas|improv|worsen|consideration)")
"""A "no" before these denies the change, not the finding."""
DENIAL = re.compile(
    r"(?i)(?:there (?:is|are) no|no|negative for) (?:(?:radiographic |definite )?evidence (?:of|for) )?"
)
NOT_PLAIN = re.compile(
    r"(?i)\b(?:no|not|without|negative|resol\w+|clear\w*|recommend\w*|if|is|are|was|has|have|may|could)\b"
)
JOINT = re.compile(r"(?i),| with | and ")
LINK = re.compile(r"(?<!consistent)(?<!compatible)(?<!keeping) (with|without) (?=((?:\w+ ){0,4}\w+))")
SEEN = re.compile(r" (?:(?:is|are) )?(?:seen|identified|present|noted)\b")
USUAL = re.compile(r"(?i)no (?:acute|active) (?:\w+ ){0,2}(?:abnormalit(?:y|ies)|disease|process|findings?)")
ACUTE = re.compile(
    r"(?i)(?:^|\.)(?:(?!\b(?:no|not|without|negative|free|clear)\b)[^.])*"
    r"(?:effusion|pneumo|consolidat|edema|opaci|infiltrate|air ?space|congestion|\bmass)"
)
"""An acute finding with no denial before it in its sentence."""
IN_LUNGS = re.compile(r"(?i)consolidation|atelectasis|edema|opacit|infiltrate|pneumonia|nodule|mass|air ?space")

Pair = tuple[str, str]
"""A report's findings and its impression."""
Fault = tuple[str, str, bool]
"""The kind of fault, the faulty impression, and whether the fault is decidable."""


def read_pairs(data: Path, parts: Sequence[str]) -> list[Pair]:
    """The reports of the published summarization split."""
    with (data / "openi" / "index.csv").open(newline="") as index:
        wanted = {r["id"] for r in csv.DictReader(index) if r["split"] in parts and r["in_summary_benchmark"] == "1"}
    documents = (
        Document(report) for report in hilum.read(data / "openi" / "NLMCXR_reports.tgz") if report.id in wanted
    )
    return [(document.section_text("findings"), document.section_text("impression")) for document in documents]


def whole(findings: str, impression: str) -> str:
    return f"FINDINGS: {findings}\nIMPRESSION: {impression}"


def faults(findings: str, impression: str) -> Iterator[Fault]:
    for side in SIDE.finditer(impression):
        other = "right" if side[1].lower() == "left" else "left"
        yield "side", impression[: side.start()] + other + impression[side.end() :], side[1].lower() in findings.lower()
    for sentence in SENTENCE.finditer(impression):
        before, after = impression[: sentence.start()], impression[sentence.end() :]
        if USUAL.fullmatch(sentence[0]):
            yield "usual statement", before + sentence[0][3:].capitalize() + after, not ACUTE.search(findings)
        for flipped, finding, affirms in flips(sentence[0]):
            cleared = affirms and IN_LUNGS.match(finding) and "clear" in findings.lower()
            yield "assertion", before + flipped + after, bool(cleared) or finding.lower() in findings.lower()


def flips(text: str) -> Iterator[tuple[str, str, bool]]:
    """The sentence turned in each way that fits, the finding's word, and whether it is now affirmed."""
    for link in LINK.finditer(text):
        if finding := FINDING.search(link[2]):
            affirms = link[1] == "without"
            yield text[: link.start(1)] + ("with" if affirms else "without") + text[link.end(1) :], finding[0], affirms
    if not (finding := FINDING.search(text)) or ABOUT_CHANGE.match(text):
        return
    if denial := DENIAL.match(text):
        subject = SEEN.sub("", text[denial.end() :])
        yield f"There is {subject}", finding[0], True
        if not NOT_PLAIN.search(subject):
            yield f"{subject} is present", finding[0], True
    elif not NOT_PLAIN.search(text) and not JOINT.search(text[: finding.start()]):
        yield f"No {text[0].lower()}{text[1:]}", finding[0], False
        if not JOINT.search(text):
            yield f"{text} is absent", finding[0], False


def score_drafts(pairs: Sequence[Pair]) -> None:
    """Drafts are made from the findings alone."""
    gold = [Analysis(str(n), f"FINDINGS: {f}", impression=Impression(i)) for n, (f, i) in enumerate(pairs)]
    drafts = list(hilum.Pipeline("impression").stream(record.text for record in gold))
    constant = [Analysis(record.id, record.text, impression=Impression(CONSTANT)) for record in gold]
    result = evaluate("impression", gold, drafts, constant)
    for key in [key for key in result.figures if key[0] == "overlap"] + [("label agreement", "micro", "f1")]:
        low, high = result.intervals[key]
        print(
            f"{' '.join(key[:2]):22} {result.figures[key]:6.2f} ({low:.2f}-{high:.2f})"
            f"  constant sentence {result.rival[key]:6.2f}  p {result.p_values[key]:.3f}"
        )
    problems = [problem.kind for record in drafts for problem in check_impression(record.text, record.impression.text)]
    print(f"alarms on the drafts: {problems.count('unsupported')} unsupported, {len(problems)} in all")
    print(f"label recall of the drafts: {result.figures['label agreement', 'micro', 'recall']:.3f}")


def score_checker(pairs: Sequence[Pair]) -> None:
    """A fault is caught if it raises more alarms of its kind than the untouched report does."""
    untouched = [[problem.kind for problem in check_impression(whole(*pair))] for pair in pairs]
    for kinds in (["side", "assertion"], ["side"], ["assertion"], ["number"], ["unsupported"], ["omitted"]):
        print(f"untouched reports with {' or '.join(kinds)}:", share([bool(set(kinds) & set(k)) for k in untouched]))
    outcomes = []
    for (findings, impression), before in zip(pairs, untouched, strict=True):
        for kind, faulty, decidable in faults(findings, impression):
            after = [problem.kind for problem in check_impression(whole(findings, faulty))]
            due: ProblemKind = "side" if kind == "side" else "assertion"
            outcomes.append((kind, decidable, after.count(due) > before.count(due), len(after) > len(before)))
    for kind in ("side", "assertion", "usual statement"):
        rows = [row for row in outcomes if row[0] == kind]
        print(f"{kind} faults caught: decidable", share([caught for _, decidable, caught, _ in rows if decidable]))
        print("  all", share([row[2] for row in rows]), " all, by any alarm", share([row[2] or row[3] for row in rows]))


def score_other_exams(data: Path) -> None:
    """PARROT's whole reports of CT, MRI, ultrasound and other exams, outside the test part of the findings data."""
    files = [data / "findings" / f"{part}.jsonl" for part in ("train", "dev", "unlabelled")]
    reports = [r for r in hilum.read(*files) if r.id.startswith("parrot") and Document(r).section_text("impression")]
    records = [record for record in hilum.Pipeline("impression").stream(reports) if record.impression.text]
    for kind in get_args(ProblemKind):
        alarmed = [any(problem.kind == kind for problem in record.impression.report_problems) for record in records]
        print(f"PARROT reports with {kind}:", share(alarmed))
    print("PARROT drafts with an alarm:", share([bool(check_impression(r.text, r.impression.text)) for r in records]))


def share(outcomes: Sequence[bool]) -> str:
    return f"{sum(outcomes) / len(outcomes):.1%} ({sum(outcomes)}/{len(outcomes)})"


def time_rules(pairs: Sequence[Pair]) -> None:
    """One pass, after the findings and labels that the task builds on."""
    rules, spent = ImpressionRules(), 0.0
    rules.annotate([Document(Report("", whole("Small left effusion.", "Left effusion.")))])
    for pair in pairs:
        document = Document(Report("", whole(*pair)))
        document_events(document), document_evidence(document)
        start = time.process_time()
        rules.annotate([document])
        spent += time.process_time() - start
    print(f"draft and check: {spent / len(pairs) * 1e6:.0f} CPU microseconds a report")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", nargs="+", choices=("train", "dev", "test"), default=["train", "dev"])
    arguments = parser.parse_args()
    reports = read_pairs(arguments.data, arguments.part)
    print(f"{len(reports)} reports")
    time_rules(reports)
    score_drafts(reports)
    score_checker(reports)
    score_other_exams(arguments.data)
