"""Settings in a real browser: old tabs, aid sheets, and the way back from an error."""

import json

import pytest
from playwright.sync_api import expect

from tests.chromium import serious_findings


@pytest.fixture
def page(server, new_page):
    server.run("study", "pilot", "--create")
    page = server.sign_in(new_page())
    page.goto(server.url + "/s/pilot/settings/")
    return page


def save(page):
    with page.expect_navigation():
        page.get_by_role("button", name="Save settings").click()


def choose_sheet(page, name, width):
    image = f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="9"/>'
    page.set_input_files("[type=file]", {"name": name, "mimeType": "image/svg+xml", "buffer": image.encode()})


def test_an_old_tab_keeps_newer_settings_and_shows_a_conflict(server, page):
    other = page.context.new_page()
    other.goto(page.url)
    other.get_by_label("Guidelines").fill("Their words\nin two lines")
    other.get_by_label("Consent", exact=True).fill("May we?")
    save(other)
    page.get_by_label("Guidelines").fill("My words")
    save(page)
    expect(page.get_by_text("Their words")).to_be_visible()
    expect(page.get_by_label("Guidelines")).to_have_value("My words")
    assert serious_findings(page) == []
    save(page)
    other.get_by_label("Title").fill("Birds")
    other.get_by_label("Title").press("Enter")
    expect(other.get_by_label("Guidelines")).to_have_value("My words")
    stored = json.loads(server.run("study", "pilot"))
    assert [stored[name] for name in ("title", "guidelines", "consent_version")] == ["Birds", "My words", 1]


def test_a_chosen_sheet_is_attached_and_a_replaced_one_shows_in_an_open_page(server, page, tmp_path):
    items = tmp_path / "items.csv"
    items.write_text("id,prompt,options\na,First?,yes|no\n")
    server.run("load", "pilot", items)
    choose_sheet(page, "other.svg", 10)
    page.get_by_role("button", name="Attach").click()
    expect(page.get_by_text("other.svg is attached.")).to_be_visible()
    choose_sheet(page, "aid.svg", 100)
    page.get_by_role("button", name="Remove other.svg").click()
    expect(page.get_by_text("other.svg is no longer attached.")).to_be_visible()
    save(page)
    expect(page.get_by_text("aid.svg is attached.")).to_be_visible()

    work = page.context.new_page()
    work.goto(server.url + "/s/pilot/work/")
    for width in (100, 200):
        work.keyboard.press("g")
        work.wait_for_function(f"() => document.querySelector('#guide img')?.naturalWidth === {width}")
        work.keyboard.press("Escape")
        choose_sheet(page, "aid.svg", 200)
        with page.expect_response("**/aid-sheets/"):
            page.get_by_role("button", name="Attach").click()


def test_an_error_leads_back_to_what_was_typed(server, page):
    page.get_by_label("Title").fill("Mine")
    page.context.clear_cookies(name="csrftoken")
    save(page)
    assert serious_findings(page) == []
    server.run("study", "pilot", "--title", "Theirs", "--round-size", 5)
    page.get_by_role("link", name="Go back").click()
    expect(page.get_by_label("Title")).to_have_value("Mine")
    save(page)
    expect(page.get_by_text("Saved meanwhile: Theirs")).to_be_visible()
    save(page)
    stored = json.loads(server.run("study", "pilot"))
    assert (stored["title"], stored["round_size"]) == ("Mine", 5)
