"""Painting and selecting stretches of drawn text, by their offsets in the stored text."""

import random

import pytest

from annolect import paths
from annolect.markup import render_text

PLAIN = "😀 One two\r\nthree <b> four 𝒳 five."
MARKED_UP = "😀 One **two** and $x^2$ too\n\n- three\n- four"
PAINT = "([stretches, group]) => ranges.paint(text, stretches, group).map(ms => ms.map(m => m.textContent).join(''))"


@pytest.fixture
def drawn(new_page):
    def draw(text):
        page = new_page()
        page.set_content(f'<p id="before">Before</p><div id="text">{render_text(text)}</div><p id="after">After</p>')
        page.add_script_tag(path=paths.STATIC / "js/ranges.js")
        return page

    return draw


def stretch(text, words, **more):
    return {"start": text.index(words), "end": text.index(words) + len(words), **more}


def test_any_overlapping_stretches_are_painted_and_leave_no_trace(drawn):
    page, rng = drawn(PLAIN), random.Random(0)
    clean = page.inner_html("#text")
    for _ in range(40):
        pairs = [sorted(rng.sample(range(len(PLAIN) + 1), 2)) for _ in range(3)]
        painted = page.evaluate(PAINT, [[{"start": start, "end": end} for start, end in pairs], rng.choice("ab")])
        assert painted == [PLAIN[start:end].replace("\r", "") for start, end in pairs]
    for group in "ab":
        page.evaluate(PAINT, [[], group])
    assert page.inner_html("#text") == clean


def test_a_group_replaces_only_its_own_paint_and_a_formula_is_painted_whole(drawn):
    page = drawn(MARKED_UP)
    page.evaluate(PAINT, [[stretch(MARKED_UP, "One", className="old")], "a"])
    page.evaluate(PAINT, [[stretch(MARKED_UP, "ne **tw", className="kept"), stretch(MARKED_UP, "^")], "b"])
    page.evaluate(PAINT, [[stretch(MARKED_UP, "four", className="new")], "a"])
    assert "".join(page.locator("mark:not(:has(math))").all_inner_texts()) == "ne twfour"
    assert [page.locator(each).count() for each in (".old", ".new", "mark > math")] == [0, 1, 1]


def test_a_selection_is_given_in_code_points_and_cut_to_the_container(drawn):
    page = drawn(MARKED_UP)
    assert page.evaluate("ranges.selected(text)") is None
    page.evaluate(PAINT, [[stretch(MARKED_UP, "ne **t")], "a"])
    page.dblclick("strong")
    assert page.evaluate("ranges.selected(text)") == stretch(MARKED_UP, "two")
    page.evaluate("getSelection().setBaseAndExtent(after.firstChild, 2, text.querySelector('mn').firstChild, 0)")
    assert page.evaluate("ranges.selected(text)") == stretch(MARKED_UP, "$x^2$ too\n\n- three\n- four")
    page.evaluate("getSelection().selectAllChildren(before)")
    assert page.evaluate("ranges.selected(text)") is None
