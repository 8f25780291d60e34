"""Chromium, kept to loopback: the peers' pages name other hosts."""

from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.chromium import QUIET, chromium_path

LOOPBACK_ONLY = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]


@contextmanager
def page_as(browser):
    """A page with an empty cache, signed in as the person that `browser` is."""
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=chromium_path(), args=QUIET + LOOPBACK_ONLY)
        context = chromium.new_context(viewport={"width": 1440, "height": 900})
        context.add_cookies([{"name": k, "value": v, "url": browser.url} for k, v in browser.cookies.items()])
        yield context.new_page()


def page_bytes(browser, path, ready):
    """The bytes sent for a page and all that it loads, headers included, until `ready` shows and the network rests."""
    with page_as(browser) as page:
        finished = []
        page.on("requestfinished", lambda request: finished.append(request))
        page.goto(browser.url + path, timeout=120_000)
        page.wait_for_selector(ready, state="attached", timeout=120_000)
        page.wait_for_timeout(1000)
        sizes = [request.sizes() for request in finished if request.url.startswith(browser.url)]
        return sum(size["responseBodySize"] + size["responseHeadersSize"] for size in sizes)
