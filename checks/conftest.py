"""A headless browser, for the checks of the built pages."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

SITE = Path(__file__).parents[1] / "_build" / "html"
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True}


# Playwright keeps an event loop running, so it must close before another module starts a kernel.
@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if not path:
        pytest.fail(f"These checks need one of {', '.join(names)} on the path.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, args=["--disable-gpu", "--disable-quic"]
        )


@pytest.fixture
def visit(browser):
    """Open pages from disk. A script error, a failed load or an outside request fails the test."""
    faults, contexts = [], []

    def refuse(route):
        faults.append(f"asked the network for {route.request.url}")
        route.abort()

    def open_page(path, *, phone=False, **options):
        contexts.append(browser.new_context(**(PHONE if phone else {}), **options))
        page = contexts[-1].new_page()
        page.route(lambda url: url.startswith("http"), refuse)
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("requestfailed", lambda request: faults.append(f"could not load {request.url}"))
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.goto((SITE / path).as_uri())
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults
