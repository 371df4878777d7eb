"""A real `th-memory ui` on a throwaway store, in the Chromium that is on PATH."""

import shutil

import pytest
from driver import Product
from playwright.sync_api import expect, sync_playwright

from th_memory_core import Memory

# Generous, because a busy machine is not a failure.
expect.set_options(timeout=20_000)


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    found = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    assert found, "install Chromium, and put it on PATH"
    with sync_playwright() as playwright:
        environment = {"HOME": str(tmp_path_factory.mktemp("browser")), "PATH": "/usr/bin:/bin"}
        options = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
        yield playwright.chromium.launch(executable_path=found, args=options, env=environment)


@pytest.fixture
def memory():
    with Memory() as opened:
        yield opened


@pytest.fixture
def product(home):
    with Product(home) as installed:
        # The default store, as `Memory()` has in the test's own process.
        del installed.env["MEMORY_DB_PATH"]
        yield installed


@pytest.fixture
def started_in():
    """A folder of the home, which is itself no project."""
    return "."


@pytest.fixture
def viewer(product, started_in):
    return product.viewer(cwd=product.home / started_in)


@pytest.fixture
def zone():
    """The browser's time zone, which need not be the viewer's."""
    return "UTC"


@pytest.fixture
def visit(browser, viewer, zone):
    """Open a view. The test also fails on a script error, a breach of the policy, or a request to anywhere else."""
    problems = []
    origin = viewer.address.partition("?")[0]
    with browser.new_context(viewport={"width": 1280, "height": 800}, timezone_id=zone, locale="en-GB") as context:
        page = context.new_page()
        page.on("pageerror", lambda error: problems.append(error.message))
        page.on("console", lambda said: "Failed to load resource" in said.text or problems.append(said.text))
        page.on("request", lambda request: request.url.startswith(origin) or problems.append(request.url))

        def opened(view="memories"):
            page.goto(f"{viewer.address}#{view}")
            return page

        yield opened
    assert problems == []
