"""Speed of `hilum serve` by rules: the API under load and beside large requests, and the filters on a large corpus.

    python benchmarks/service.py DATA_FOLDER --db corpus.hilum.db [--only PART] [--seconds 60] [--rate 500]

The reports are composed from Open-i sentences by corpus.py, and no two are the same. The first run analyses the corpus
into --db, and later runs reuse it. The server is a process of its own, and shares the machine with the clients.

Each of 16 clients keeps one connection, and sends one report a request on a fixed timetable. A request's latency
counts from the time that it was due, so a server that falls behind cannot hide it. With --rate 0, each client sends
as fast as it is answered.
"""

import argparse
import asyncio
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path

import httpx
import psutil
import uvloop
from corpus import compose, write_corpus

CLIENTS = 16
REPEATS = 7

EFFUSION = {"group": "label", "name": "Pleural Effusion"}
DENIED = {"assertions": ["absent"]}
FILTERS = {
    "none": {},
    "a label": {"criteria": [EFFUSION]},
    "two denied labels": {"criteria": [EFFUSION | DENIED, {"group": "label", "name": "Pneumothorax"} | DENIED]},
    "an organ system": {"criteria": [{"group": "anatomy", "name": "Respiratory"} | DENIED]},
    "lung lesions over 5 mm": {
        "criteria": [{"group": "anatomy", "name": "Respiratory/Lung", "type": "Lesion", "larger_than": 5}]
    },
    "a station": {"criteria": [{"group": "station", "name": "Mediastinal"}]},
    "unreviewed": {"criteria": [{"group": "status", "name": "unreviewed"}]},
    "a rare word": {"words": "sarcoid"},
    "a common phrase": {"words": "no pleural effusion"},
    "the commonest word": {"words": "the"},
    "a phrase and a label": {"words": "lungs are clear", "criteria": [EFFUSION | DENIED]},
}


@contextmanager
def serving(*arguments: object) -> Iterator[tuple[psutil.Popen, httpx.Client]]:
    command = [sys.executable, "-m", "hilum", "serve", "--port", "0", *map(str, arguments)]
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            line = server.stderr.readline()
            address = re.search(r"http://\S+", line) or sys.exit(line)
            with httpx.Client(base_url=address[0], timeout=600, trust_env=False) as client:
                client.get("/health").raise_for_status()
                yield server, client
        finally:
            server.terminate()


def cpu_seconds(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:4])


def load(data: Path, seconds: float, rate: float) -> None:
    texts = compose(data, round(seconds * (rate or 2500)))
    bodies = [(name, json.dumps({"reports": [{"id": name, "text": text}]}).encode()) for name, text in texts]
    latencies: list[float] = []
    errors = 0

    async def send(port: int, first: int, started: float) -> None:
        nonlocal errors
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for number in range(first, len(bodies), CLIENTS):
            due = started + number / rate if rate else time.perf_counter()
            if due > started + seconds:
                break
            while (early := due - time.perf_counter()) > 0:
                await asyncio.sleep(max(early, 0.001))
            name, body = bodies[number]
            head = b"POST /v1/analyze HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\n"
            writer.write(b"%sContent-Length: %d\r\n\r\n%s" % (head, len(body), body))
            head = await reader.readuntil(b"\r\n\r\n")
            answer = json.loads(await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1])))
            latencies.append(time.perf_counter() - due)
            record = answer["results"][0] if head.startswith(b"HTTP/1.1 200") else {}
            errors += record.get("id") != name or "error" in record or len(record["models"]) != 4
        writer.close()

    async def clients(port: int) -> None:
        started = time.perf_counter()
        await asyncio.gather(*(send(port, first, started) for first in range(CLIENTS)))

    with tempfile.TemporaryDirectory() as folder, serving("--db", Path(folder) / "empty.db") as (server, client):
        cpu, started = cpu_seconds(server), time.perf_counter()
        uvloop.run(clients(client.base_url.port))
        elapsed, cpu = time.perf_counter() - started, cpu_seconds(server) - cpu
    count, cuts = len(latencies), statistics.quantiles(latencies, n=100)
    print(f"{count:,} requests in {elapsed:.1f} s: {count / elapsed:.0f} a second, {errors} errors")
    print(f"latency: median {cuts[49] * 1e3:.1f} ms, p99 {cuts[98] * 1e3:.1f} ms, most {max(latencies) * 1e3:.1f} ms")
    print(f"server CPU: {cpu / count * 1e3:.2f} ms a request")


def sharing(data: Path) -> None:
    """Single reports, one after another, for as long as one large request takes."""
    texts = [text for _, text in compose(data, 8000)]
    single = cycle(texts[3000:])
    large = {"3,000 reports": texts[:3000], "one report of 0.9 MB": ["\n".join(texts)[:900_000]]}
    with (
        tempfile.TemporaryDirectory() as folder,
        serving("--db", Path(folder) / "empty.db") as (_, client),
        ThreadPoolExecutor(1) as thread,
    ):

        def seconds(texts: list[str]) -> float:
            answer = client.post("/v1/analyze", json={"reports": [{"text": text} for text in texts]})
            return answer.raise_for_status().elapsed.total_seconds()

        for name, sent in large.items():
            running, times = thread.submit(seconds, sent), []
            while not running.done():
                times.append(seconds([next(single)]) * 1e3)
            print(
                f"beside a request of {name} ({running.result():.1f} s): "
                f"median {statistics.median(times):.0f} ms, most {max(times):.0f} ms"
            )


def take_in(corpus: Path, database: Path, what: str) -> None:
    started = time.perf_counter()
    with serving(corpus, "--db", database) as (server, client):
        answering = time.perf_counter() - started
        while (state := client.get("/health").json()["corpus"]) in ("checking", "analysing"):
            time.sleep(0.2)
        print(
            f"{what}: answers after {answering:.1f} s, {state} after {time.perf_counter() - started:.1f} s, "
            f"{cpu_seconds(server):.0f} CPU s"
        )


def filters(data: Path, database: Path, reports: int) -> None:
    if not database.exists():
        with tempfile.TemporaryDirectory() as folder:
            write_corpus(data, reports, corpus := Path(folder) / "corpus.jsonl")
            take_in(corpus, database, "first start")
            take_in(corpus, database, "second start")
    with serving("--db", database) as (server, client):
        overview = client.get("/v1/corpus").json()
        if (overview["state"], overview["reports"]) != ("ready", reports):
            sys.exit(f"{database} does not hold {reports:,} analysed reports. Delete it, and run again.")
        print(f"{reports:,} reports in {database.stat().st_size / 1e6:.0f} MB.")
        for name, asked in FILTERS.items():
            times, cpu = [], cpu_seconds(server)
            for repeat in range(REPEATS):
                counted = [["present"], ["absent"], ["present", "possible"]][repeat % 3]
                answer = client.post("/v1/corpus/search", json={"filter": asked, "assertions": counted})
                times.append(answer.raise_for_status().elapsed.total_seconds() * 1e3)
            print(
                f"{name:24} {answer.json()['total']:8,} reports: median {statistics.median(times):4.0f} ms, "
                f"most {max(times):4.0f} ms, CPU {(cpu_seconds(server) - cpu) / REPEATS * 1e3:4.0f} ms"
            )
        print(f"server memory: {server.memory_info().rss / 1e6:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--db", type=Path, default=Path("corpus.hilum.db"))
    parser.add_argument("--only", choices=["load", "sharing", "filters"])
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--rate", type=float, default=500)
    parser.add_argument("--reports", type=int, default=200_000)
    arguments = parser.parse_args()
    if arguments.only in (None, "load"):
        load(arguments.data, arguments.seconds, arguments.rate)
    if arguments.only in (None, "sharing"):
        sharing(arguments.data)
    if arguments.only in (None, "filters"):
        filters(arguments.data, arguments.db, arguments.reports)
