"""Editing a study's questions in a real browser."""

import json

import pytest
from playwright.sync_api import expect

from tests.chromium import serious_findings


@pytest.fixture
def editor(server, new_page):
    server.run("study", "pilot", "--create")
    page = new_page()
    server.sign_in(page)
    page.goto(f"{server.url}/s/pilot/settings/")
    page.click("text=Edit the questions")
    expect(page.frame_locator("iframe").locator("#answer")).to_contain_text("How sure are you?")
    return page


def stored(server):
    return json.loads(server.run("study", "pilot"))["questions"]


def test_the_form_edits_a_preset_and_the_real_screen_follows(server, editor):
    screen = editor.frame_locator("iframe").locator("#answer")
    editor.select_option("#preset", "pairwise")
    expect(screen).to_contain_text("Output B")
    editor.click("text=Add a review question")
    editor.keyboard.type("How fluent is it?")
    card = editor.locator(".question[open]")
    card.locator("[data-setting=type]").select_option("scale")
    card.locator("[data-setting=key]").fill("fluency")
    expect(screen).to_contain_text("How fluent is it?")
    assert serious_findings(editor) == [] and "label" in stored(server)
    editor.click("text=Save questions")
    editor.wait_for_selector("text=The questions are saved")
    added = {"key": "fluency", "type": "scale", "text": "How fluent is it?", "options": [1, 2, 3, 4, 5]}
    assert stored(server)["review"][1] == added and "label" not in stored(server)
    for width in (1280, 390):
        editor.set_viewport_size({"width": width, "height": 800})
        editor.wait_for_function("() => document.documentElement.scrollWidth <= innerWidth")


def test_bad_toml_names_its_line_and_an_old_tab_overwrites_nothing_unseen(server, editor):
    editor.click("[name=view][value=toml]")
    text = '[[review]]\nkey = "mine"\ntype = "yes-no"\n'
    editor.fill("#toml", text)
    expect(editor.locator("#problem-of-draft")).to_contain_text("Line 3")
    editor.click("[name=view][value=cards]")
    editor.click("text=Save questions")
    editor.wait_for_selector("text=Nothing was saved. Line 3")
    assert editor.input_value("#toml") == text
    server.run("study", "pilot", "--preset", "steps")
    editor.fill("#toml", text.replace("yes-no", "yesno"))
    editor.click("text=Save questions")
    editor.wait_for_selector("text=someone else changed the questions")
    assert stored(server)["review"][0]["key"] == "faulty"
    editor.click("text=Save questions")
    editor.wait_for_selector("text=The questions are saved")
    assert stored(server) == {"review": [{"key": "mine", "type": "yesno"}]}
