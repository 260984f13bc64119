"""The same report gives the same text whatever carried it."""

import random
import subprocess
import sys

import msgspec
import pytest
from carriers import CARRIERS, carry

from hilum.io.read import decode, read

PIECES = [
    *["No effusion.", "FINDINGS:", "Impression", "heart & lungs", "L4\\5", "1½ cm", "<5 mm", "3 × 4", "None", "=1+1"],
    *["\n", "\n\n", "\r\n", "\r", "\t", " ", "  ", ",", ";", '"', '""', "|", "^", "~", "\\", "\\T\\", "\\.br\\"],
    *["}", "]", "{", "_x000D_", "\u2028", "\x85", "µ", "肺", "🫁", "\nOBX|1|", "00123"],
]


def random_pairs(seed, count=30):
    rng = random.Random(seed)
    middles = ("".join(rng.choices(PIECES, k=rng.randrange(40))) for _ in range(count))
    return [(f"{number:04}", f"Lungs are clear. {middle}End.") for number, middle in enumerate(middles)]


def pairs_of(reports):
    return [(report.id, report.error or report.text) for report in reports]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", CARRIERS)
def test_text_and_ids_survive(name, seed, tmp_path):
    pairs = random_pairs(seed)
    assert pairs_of(read(carry(name, tmp_path, pairs))) == pairs


@pytest.mark.parametrize("name", sorted(CARRIERS.keys() - {"folder", "dicom"}))
def test_content_alone_tells_the_format(name, tmp_path, pipe):
    pairs = random_pairs(3)
    path = carry(name, tmp_path, pairs).rename(tmp_path / "export")
    pipe(path.read_bytes())
    assert pairs_of(read(path)) == pairs_of(read("-")) == pairs


@pytest.mark.parametrize("size", [301, 302, 303])
@pytest.mark.parametrize("name", ["reports.jsonl", "reports.json", "reports.csv", "unicode.txt", "escapes.hl7"])
def test_a_chunk_may_end_anywhere(name, size, tmp_path, monkeypatch):
    monkeypatch.setattr(decode, "CHUNK_BYTES", size)
    pairs = random_pairs(size, 200)
    assert pairs_of(read(carry(name, tmp_path, pairs))) == pairs


@pytest.mark.parametrize("name", sorted(CARRIERS.keys() - {"folder", "dicom"}))
def test_damage_gives_records_that_can_be_written_and_messages_that_quote_nothing(name, tmp_path):
    rng = random.Random(name)
    path = carry(name, tmp_path, [(f"a{n}", "Zebra stripes over the left lung are unchanged.") for n in range(5)])
    whole = path.read_bytes()
    for _ in range(20):
        start = rng.randrange(len(whole) // 4, len(whole))
        path.write_bytes(whole[:start] + rng.choice([b"", rng.randbytes(4) + whole[start + 4 :]]))
        reports = list(read(path))
        assert msgspec.json.encode(reports) != b"[]"
        assert not any("Zebra" in report.error.message + report.id for report in reports if report.error)


def test_a_format_imports_its_library_only_when_met(tmp_path):
    path = carry("reports.csv", tmp_path, [("a1", "No effusion.")])
    script = f"import sys, hilum.io.read as r; list(r.read({str(path)!r})); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"pyarrow", "pydicom", "python_calamine", "charset_normalizer", "numpy"} & set(modules)
