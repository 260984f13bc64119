"""Write Open-i's frontal images, reports and MeSH classes as gold: train.jsonl, dev.jsonl and test.jsonl."""

import argparse
import csv
import json
from pathlib import Path

from hilum import read
from hilum.records import CHEXPERT_CLASSES

PARTS = ("train", "dev", "test")


def write_gold(data: Path, folder: Path) -> None:
    openi = data.absolute() / "openi"
    texts = {report.id: report.text for report in read(openi / "NLMCXR_reports.tgz")}
    with (openi / "index.csv").open(newline="") as index:
        rows = [row for row in csv.DictReader(index) if row["view"] == "frontal" and row["No Finding"]]
    folder.mkdir(parents=True, exist_ok=True)
    for part in PARTS:
        records = [
            {
                "id": row["id"],
                "text": texts[row["id"]],
                "image": str(openi / row["image"]),
                "view": row["view"],
                "xray": {name: int(row[name]) for name in CHEXPERT_CLASSES if name in row},
            }
            for row in rows
            if row["split"] == part
        ]
        (folder / f"{part}.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
        print(f"{part}: {len(records):,} studies")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    write_gold(arguments.data, arguments.folder)
