"""Report text stays on the machine, and out of messages."""

import json
import os
import random
import subprocess
import sys

import pytest
from carriers import CARRIERS, carry
from running import hilum, write_lines
from tiny import finding_gold, make_checkpoint, write_records

SECRET = "zebulonquartz"
TEXT = f"INDICATION: {SECRET}.\nFINDINGS: A 9 mm {SECRET} nodule in the left lung.\nIMPRESSION: Right {SECRET} nodule."
PAIRS = [(f"r{number}", TEXT.replace("9", str(number + 2))) for number in range(4)]

WATCH = """
import pathlib, sys

log = pathlib.Path(__file__).with_name("network")
log.touch()


def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.sendmsg", "socket.getaddrinfo", "socket.gethostbyname"):
        with log.open("a") as file:
            print(event, file=file)
        raise OSError("No network here.")


sys.addaudithook(watch)
"""
"""Start-up code for a process and its workers, which notes and stops each attempt to reach another."""


def network_attempts(folder, *arguments):
    (folder / "sitecustomize.py").write_text(WATCH)
    paths = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
    subprocess.run([sys.executable, *map(str, arguments)], env=os.environ | {"PYTHONPATH": paths}, check=True)
    return (folder / "network").read_text().split()


def test_the_watch_sees_an_attempt_that_is_caught(tmp_path):
    program = "import contextlib, socket\nwith contextlib.suppress(OSError): socket.getaddrinfo('127.0.0.1', 0)"
    assert network_attempts(tmp_path, "-c", program) == ["socket.getaddrinfo"]


def test_rules_open_no_connection_in_any_format_or_worker(tmp_path):
    sources = [carry(name, tmp_path, PAIRS) for name in CARRIERS]
    output = tmp_path / "out.parquet"
    assert not network_attempts(tmp_path, "-m", "hilum", "analyze", *sources, "-o", output, "--workers", 2)
    assert not network_attempts(tmp_path, "-m", "hilum", "query", output, "--anatomy", "lung", "--count")


def test_a_local_model_opens_no_connection_as_it_trains_or_analyses(tmp_path):
    gold, model = write_records(tmp_path / "gold.jsonl", finding_gold()), tmp_path / "model"
    training = "findings", "--train", gold, "--checkpoint", make_checkpoint(tmp_path / "bert"), "--epochs", 1
    assert not network_attempts(tmp_path, "-m", "hilum", "train", *training, "-o", model)
    assert not network_attempts(tmp_path, "-m", "hilum", "analyze", gold, "--model", model, "-o", tmp_path / "o.jsonl")


def messages(result):
    """All that a run tells people, apart from the records' own text."""
    records = [json.loads(line) for line in result.out.split("\n") if line]
    return result.err + json.dumps([[record.get("error"), record.get("warnings")] for record in records])


@pytest.mark.parametrize("name", CARRIERS)
def test_no_message_about_a_damaged_file_quotes_it(name, tmp_path):
    source = carry(name, tmp_path, PAIRS)
    file = min(source.iterdir()) if source.is_dir() else source
    whole, chance = file.read_bytes(), random.Random(name)
    for _ in range(12):
        at = chance.randrange(len(whole))
        rest = chance.choice([b"", whole[at:], whole[at + chance.randint(1, 30) :]])
        file.write_bytes(whole[:at] + chance.choice([b"", b'"', b"\n", b"\x00", b"\xff", b",", b"|", b"{"]) + rest)
        result = hilum("analyze", source)
        assert result.status in (0, 1, 2)
        assert SECRET not in messages(result)


@pytest.mark.parametrize("row", [f'"{TEXT}","{TEXT}"', f"No {SECRET} nodule.,Small {SECRET} effusion."])
def test_a_table_without_a_header_is_not_quoted_as_its_columns(row, tmp_path):
    (tmp_path / "reports.csv").write_text(f"{row}\n" * 3)
    assert SECRET not in messages(hilum("analyze", tmp_path / "reports.csv"))


@pytest.mark.parametrize("command", [["evaluate"], ["train", "findings", "-o", "unused", "--train"]])
@pytest.mark.parametrize(
    "fields",
    [
        {"findings": TEXT},
        {"findings": [{"type": "Lesion", "assertion": "present", "trigger": {"start": 0, "end": 999, "text": TEXT}}]},
        {"findings": [{"type": "Lesion", "assertion": "present", "trigger": {"start": 0, "end": 9, "text": TEXT}}]},
        {"findings": [{"type": TEXT, "assertion": "present", "trigger": {"start": 0, "end": 9}}]},
        {"labels": {"Edema": TEXT}},
        {"labels": {TEXT: "present"}},
        {"nodes": [{"start": 0, "end": 9, "station": TEXT}]},
    ],
)
def test_no_message_about_wrong_gold_quotes_it(command, fields, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = hilum(*command, write_lines(tmp_path / "gold.jsonl", [{"id": "g1", "text": TEXT, **fields}]))
    assert result.status == 2
    assert "g1" in result.err
    assert SECRET not in result.out + result.err
