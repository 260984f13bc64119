import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

WAIT_MILLISECONDS = 30_000


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not path:
        give_up = pytest.fail if os.environ.get("HILUM_TEST_BROWSER") else pytest.skip
        give_up("The page is tested in Chromium, which is not on PATH. On Debian: apt-get install chromium")
    expect.set_options(timeout=WAIT_MILLISECONDS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])
        yield browser
        browser.close()


@pytest.fixture
def new_page(browser):
    """Opens an address in a new session. A script error, policy breach, alert or outside request fails the test."""
    contexts, faults = [], []

    def open_page(address, height=1200):
        contexts.append(browser.new_context(viewport={"width": 1366, "height": height}))
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on(
            "console", lambda line: line.type != "error" or "to load resource" in line.text or faults.append(line.text)
        )
        page.on(
            "request", lambda sent: sent.url.startswith((str(address), "data:", "blob:")) or faults.append(sent.url)
        )
        page.goto(str(address))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []
