"""An admin starts a run in the browser, and a real worker does it."""

import json

import pytest
from playwright.sync_api import expect

from tests.chromium import serious_findings
from tests.inference.mock_server import HANG, completion, first_option
from tests.inference.support import text_items
from tests.live import QuickServer

pytest_plugins = ["tests.inference.support"]


@pytest.fixture
def page(mock, new_page, tmp_path):
    server = QuickServer(tmp_path / "home").start()  # after the mock, whose endpoint it inherits
    try:
        (batch := tmp_path / "batch.jsonl").write_text("".join(json.dumps(item) + "\n" for item in text_items(12)))
        server.run("load", "pilot", batch)
        page = new_page()
        page.goto(server.admin_link)
        page.locator("main button.primary").click()
        page.goto(f"{server.url}/s/pilot/runs/")
        yield page
    finally:
        server.stop()


def test_preview_start_watch_pause_resume_and_retry(page, mock):
    patiently = {"timeout": 60_000}
    mock.script = [completion("junk")]
    mock.reply = lambda body: HANG if len(mock.requests) > 5 else first_option(body)
    page.get_by_role("link", name="New run").click()
    page.get_by_label("Model", exact=True).fill("tiny")
    expect(page.locator("#preview")).to_contain_text("12 items, about", **patiently)
    expect(page.locator("#preview pre")).to_contain_text("Question 0?")
    assert serious_findings(page) == [] and mock.requests == []

    page.get_by_role("button", name="Start").click()
    expect(page.locator("main")).to_contain_text("5 of 12 items", **patiently)
    page.get_by_role("button", name="Pause").click()
    mock.reply = first_option
    assert serious_findings(page) == []
    page.get_by_role("button", name="Resume").click()
    page.get_by_role("button", name="Retry 1 failure").click(**patiently)
    expect(page.locator(".badge.good")).to_have_text("done", **patiently)
    expect(page.locator("main")).to_contain_text("12 of 12 items 0 failed")
