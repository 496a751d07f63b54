import json
from pathlib import Path

import pytest

from benchmarks.browser import CHROMIUM, chromium


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("chromium is not on the PATH")
    with chromium() as launched:
        yield launched


@pytest.fixture
def run(repass, write):
    def run(text, *more):
        repass("run", write("p.toml", text), "--work", "work", *more)
        return json.loads(Path("work/results.json").read_text())

    return run


@pytest.fixture
def visit(browser):
    """Opens the run's page. It must make no request, dialog or noise in the console."""
    context, faults = browser.new_context(offline=True), []
    context.set_default_timeout(30_000)

    def visit(*loads):
        """`loads` are what the addresses that it may ask for begin with."""
        address, page = Path("work/report.html").resolve().as_uri(), context.new_page()
        page.on("request", lambda r: r.url.startswith((address, *loads)) or faults.append(r.url))
        page.on("dialog", lambda dialog: (faults.append(dialog), dialog.dismiss()))
        page.on("console", faults.append)
        page.on("pageerror", faults.append)
        page.goto(address)
        assert not faults
        return page

    yield visit
    context.close()
    assert not faults
