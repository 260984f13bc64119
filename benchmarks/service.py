"""Speed of `hilum serve`: the API under load and beside large requests, the filters on a large corpus, and models.

    python benchmarks/service.py DATA_FOLDER --db corpus.hilum.db [--only PART] [--seconds 60] [--rate 500]
    python benchmarks/service.py DATA_FOLDER --only models --model DIR [--model DIR]... [--model-reports 400]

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
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import httpx
import psutil
import uvloop
from corpus import compose, write_corpus

from hilum import Pipeline, Report
from hilum.catalog import task_of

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


def seconds_for(client: httpx.Client, reports: Sequence[Report]) -> float:
    """One request. A report with an image is sent by itself."""
    if image := reports[0].image:
        form = {"data": {"text": reports[0].text}, "files": {"image": Path(image).read_bytes()}}
        answer = client.post("/v1/analyze/image", **form)
    else:
        answer = client.post("/v1/analyze", json={"reports": [{"text": report.text} for report in reports]})
    return answer.raise_for_status().elapsed.total_seconds()


def beside(client: httpx.Client, large: Sequence[Report], singles: Iterator[Report]) -> str:
    """Single reports, one after another, for as long as one large request takes."""
    with ThreadPoolExecutor(1) as thread:
        running, times = thread.submit(seconds_for, client, large), []
        while not running.done():
            times.append(seconds_for(client, [next(singles)]) * 1e3)
    return f"median {statistics.median(times):.0f} ms, most {max(times):.0f} ms, in {running.result():.1f} s"


def sharing(data: Path) -> None:
    reports = [Report(*pair) for pair in compose(data, 8000)]
    joined = Report("1", "\n".join(report.text for report in reports)[:900_000])
    with tempfile.TemporaryDirectory() as folder, serving("--db", Path(folder) / "empty.db") as (_, client):
        for name, large in {"3,000 reports": reports[:3000], "one report of 0.9 MB": [joined]}.items():
            print(f"beside a request of {name}: {beside(client, large, cycle(reports[3000:]))}")


def with_model(data: Path, model: str, count: int) -> None:
    """Python beside four clients with requests of 50 reports, each with a model that has seen none of the reports."""
    from interfaces import reports  # It imports this module.

    task = task_of(model)
    fresh = reports(data, with_images=task == "xray")
    warm_up = Report("0", "FINDINGS: A 12 mm left hilar node. No pleural effusion.", next(fresh).image)
    corpus, size = list(islice(fresh, count)), 1 if task == "xray" else 50
    pipeline = Pipeline(task, model)
    pipeline.analyze(warm_up)
    cpu, started = time.process_time(), time.perf_counter()
    list(pipeline.stream(corpus))
    print(f"{model}, Python: {rates(count, time.process_time() - cpu, time.perf_counter() - started)}")
    with (
        tempfile.TemporaryDirectory() as folder,
        serving("--db", Path(folder) / "empty.db", "--tasks", task, "--model", model) as (server, client),
        ThreadPoolExecutor(4) as clients,
    ):
        post = partial(seconds_for, client)
        post([warm_up])
        cpu, started = cpu_seconds(server), time.perf_counter()
        list(clients.map(post, [corpus[at : at + size] for at in range(0, count, size)]))
        print(f"{model}, HTTP: {rates(count, cpu_seconds(server) - cpu, time.perf_counter() - started)}")
        alone = statistics.median(post([report]) for report in islice(fresh, REPEATS))
        print(f"{model}, one report alone: median {alone * 1e3:.0f} ms")
        if task != "xray":
            print(f"{model}, one report beside {count}: {beside(client, list(islice(fresh, count)), fresh)}")


def rates(count: int, cpu: float, elapsed: float) -> str:
    return f"{count / elapsed:.1f} reports a second, {count / cpu:.1f} a CPU second"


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
    parser.add_argument("--only", choices=["load", "sharing", "filters", "models"])
    parser.add_argument("--model", action="append", default=[])
    parser.add_argument("--model-reports", type=int, default=400)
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
    if arguments.only in (None, "models"):
        for model in arguments.model:
            with_model(arguments.data, model, arguments.model_reports)
