"""A real browser for the tests that need one."""

import os
import shutil

import pytest

from tests.support import require

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def chromium_path():
    names = (os.environ.get("ANNOLECT_TEST_CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


@pytest.fixture(scope="module")
def browser():
    require(chromium_path(), "needs Chromium or Chrome on PATH, or its path in ANNOLECT_TEST_CHROMIUM")
    from playwright.sync_api import sync_playwright

    # Playwright keeps an event loop in this thread, which Django would take for async code.
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        yield playwright.chromium.launch(executable_path=chromium_path(), args=QUIET)


@pytest.fixture
def new_page(browser):
    """Opens a page with its own cookies. The test fails on a script error or a breach of the CSP."""
    contexts, faults = [], []

    def open_page(width=1440, height=900, **options):
        contexts.append(browser.new_context(viewport={"width": width, "height": height}, **options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


def serious_findings(page):
    """What axe-core finds serious or critical."""
    from axe_playwright_python.sync_playwright import Axe

    found = Axe().run(page).response["violations"]
    return [(v["id"], v["nodes"][0]["html"]) for v in found if v["impact"] in ("serious", "critical")]


def centre_of(page, selector, words):
    """Where on the page those words first stand within that element."""
    return page.eval_on_selector(
        selector,
        """(root, words) => {
            const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT), range = new Range();
            while (walker.nextNode() && !walker.currentNode.data.includes(words));
            const node = walker.currentNode, at = node.data.indexOf(words);
            range.setStart(node, at);
            range.setEnd(node, at + words.length);
            const box = range.getClientRects()[0];
            return [box.x + box.width / 2, box.y + box.height / 2];
        }""",
        words,
    )
