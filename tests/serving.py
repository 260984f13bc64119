"""Running `hilum serve` in tests, as a process of its own on a free port."""

import re
from contextlib import contextmanager

import httpx
from running import start, wait_until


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
def serving(*arguments, token=None, wait=True, **options):
    with start("serve", "--port", 0, *arguments, *(["--token", token] if token else []), **options) as process:
        try:
            with Service(process, token) as service:
                if wait:
                    service.wait()
                yield service
        finally:
            process.kill()
