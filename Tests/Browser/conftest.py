import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from visitor import Visitor

pytest_plugins = ["server_fixtures"]
expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def browser():
    program = shutil.which("chromium")
    assert program, "chromium is not installed; scripts/setup.sh test installs it"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--no-proxy-server"])


@pytest.fixture
def visit(browser):
    """Opens an address. The test fails on any console error that it has not allowed."""
    visitors = []

    def open_page(url, allowing=(), **options):
        visitors.append(Visitor(browser, allowing, **options))
        visitors[-1].page.goto(url)
        return visitors[-1]

    yield open_page
    for visitor in visitors:
        visitor.leave()
