"""Running `hilum serve` in tests, in this process or in one of its own on a free port."""

import json
import re
import threading
from contextlib import closing, contextmanager

import httpx
import uvicorn
from running import start, wait_until
from starlette.testclient import TestClient

from hilum import Pipeline, read
from hilum.server.app import create_app, listen
from hilum.server.workspace import Workspace


class Service(httpx.Client):
    """A client of one running service."""

    def __init__(self, process, token=None):
        self.process = process
        self.log = process.stderr.readline()
        address = re.search(r"http://\S+", self.log)
        assert address, self.log
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        super().__init__(base_url=address[0], headers=headers, timeout=120, trust_env=False)

    def wait(self):
        wait_until(lambda: self.get("/health").json()["corpus"] in ("ready", "stopped"))

    def stop(self):
        """End it as a service manager would, and give all that it printed."""
        self.process.terminate()
        return self.log + "".join(self.process.communicate(timeout=60))


@contextmanager
def opened(database, *inputs, token=None, **settings):
    """A client of a service in this process, which is quicker to start. Its corpus is ready."""
    workspace = Workspace(Pipeline(**settings), database, print)
    with closing(workspace), TestClient(create_app(workspace, token), base_url="http://127.0.0.1") as client:
        client.workspace = workspace
        if inputs:
            workspace.take_in(read(*inputs), 1)
            wait_until(lambda: not workspace.intake.is_busy)
        yield client


@contextmanager
def listening(client):
    """The address of an `opened` service, for a browser."""
    server = uvicorn.Server(uvicorn.Config(client.app, log_level="error", ws="none"))
    with listen("127.0.0.1", 0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
        finally:
            server.should_exit = True
            thread.join()


def search(client, *criteria, words="", **more):
    asked = {"filter": {"criteria": criteria, "words": words}, "limit": 200, **more}
    return client.post("/v1/corpus/search", json=asked).raise_for_status().json()


def keys(client):
    return [report["key"] for report in search(client)["reports"]]


def review(client, key, *accepted, **answers):
    """Accept tasks as they stand, but for `answers`."""
    view = client.get(f"/v1/reports/{key}").json()
    answers = view["review"]["answers"] | {task: view["record"][task] for task in accepted} | answers
    body = {"version": view["review"]["version"], "answers": answers, "accepted": accepted}
    return client.put(f"/v1/reports/{key}/review", json=body)


def gold(client, **parameters):
    return list(map(json.loads, client.get("/v1/gold", params=parameters).raise_for_status().text.splitlines()))


@contextmanager
def serving(*arguments, token=None, wait=True, **options):
    with start("serve", "--port", 0, *arguments, *(["--token", token] if token else []), **options) as process:
        try:
            with Service(process, token) as service:
                if wait:
                    service.wait()
                yield service
        finally:
            process.kill()
