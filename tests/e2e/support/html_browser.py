"""Fixtures that open HTML reports in Chromium. Any script error, policy violation or request fails the test."""

import json
import subprocess
from itertools import count

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="session")
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path="/usr/bin/chromium")


@pytest.fixture
def open_page(chromium):
    """open_page(path, address="") returns the page."""
    context = chromium.new_context(viewport={"width": 1360, "height": 1000}, offline=True)
    complaints = []

    def open_file(path, address=""):
        page = context.new_page()
        page.on("pageerror", complaints.append)
        page.on("console", lambda message: complaints.append(message.text))
        page.on("dialog", complaints.append)
        page.on("request", lambda r: r.url.startswith((path.as_uri(), "data:")) or complaints.append(r.url))
        page.goto(path.as_uri() + address)
        return page

    yield open_file
    context.close()
    assert complaints == []


@pytest.fixture
def render(stridescope, tmp_path):
    """render(result) returns the path of the result's HTML report."""
    numbers = count()

    def run(result):
        source, page = tmp_path / "input.json", tmp_path / f"report{next(numbers)}.html"
        source.write_text(json.dumps(result))
        process = subprocess.run([stridescope, "report", "--html", page, source], capture_output=True, check=False)
        assert process.returncode in (0, 66, 69), process.stderr[-2000:]
        return page

    return run


@pytest.fixture
def show(render, open_page):
    """show(result, address="") returns the page of the result's report."""
    return lambda result, address="": open_page(render(result), address)
