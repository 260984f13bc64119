"""Write Open-i's summarization splits as gold files, for `hilum train` and `hilum evaluate`.

    python benchmarks/impression_data.py DATA_FOLDER OUTPUT_FOLDER

train, dev, test     the published split, with the findings as the only text
*-indication         the same, with the indication too
mix-train            1,500 of the summarization paper's 2,000 indiana-dev reports, none of them a test report
mix-held-out         the other 500: all 393 test reports, and mix-dev, the 107 on which training stops
"""

import argparse
import csv
import random
from pathlib import Path

import msgspec

import hilum
from hilum.records import Analysis, Impression
from hilum.text.document import Document

MIX_TRAIN = 1500


def splits(data: Path) -> dict[str, list[Analysis]]:
    with (data / "openi" / "index.csv").open(newline="") as index:
        rows = {row["id"]: row for row in csv.DictReader(index)}
    parts: dict[str, list[Analysis]] = {}
    mixed: dict[bool, list[Analysis]] = {False: [], True: []}
    for report in hilum.read(data / "openi" / "NLMCXR_reports.tgz"):
        row, section = rows[report.id], Document(report).section_text
        record = Analysis(
            report.id,
            f"FINDINGS: {section('findings')}",
            impression=Impression(section("impression")),
            image=str((data / "openi" / row["image"]).resolve()) if row["image"] else None,
            metadata={"coded_abnormal": row["No Finding"] == "0"},
        )
        if row["in_summary_benchmark"] == "1":
            asked = msgspec.structs.replace(record, text=f"INDICATION: {section('indication')}\n\n{record.text}")
            parts.setdefault(row["split"], []).append(record)
            parts.setdefault(f"{row['split']}-indication", []).append(asked)
        if row["in_mediqa_dev"] == "1":
            mixed[row["split"] == "test"].append(record)
    others = random.Random(0).sample(mixed[False], len(mixed[False]))
    train, dev = others[:MIX_TRAIN], others[MIX_TRAIN:]
    return parts | {"mix-train": train, "mix-dev": dev, "mix-held-out": dev + mixed[True]}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)
    for name, records in splits(arguments.data).items():
        (arguments.output / f"{name}.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(records))
        print(f"{name}: {len(records):,} reports")
