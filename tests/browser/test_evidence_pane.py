"""The evidence pane in a real browser: scrolling, searching, lighting and pointing."""

import json

import pytest

from annolect.evidence import facts_of_line
from tests.chromium import serious_findings
from tests.evidence import studies
from tests.evidence.examples import BLOCKS, line
from tests.live import QuickServer

LONG = {"type": "text", "text": "\n\n".join(f"😀 Line {n} is about **Itajaí**. It has {n} goals." for n in range(60))}
WIDE = {"type": "table", "rows": [{f"column_{n}": f"cell {row}/{n}" for n in range(20)} for row in range(3)]}
ITEM = line(*BLOCKS.values(), LONG, WIDE, prompt="An item's own text.")
FACTS = facts_of_line(ITEM)
PICK = "window.picked = 'waiting'; void evidence.pick().then(citation => window.picked = citation)"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with QuickServer(tmp_path_factory.mktemp("pane"), "--no-worker") as running:
        running.links = load(running, "all", [ITEM, ITEM | {"id": "b"}])
        yield running


def load(server, study, items):
    (server.home / "batch.jsonl").write_text("".join(json.dumps(item) + "\n" for item in items))
    server.run("load", study, server.home / "batch.jsonl")
    return server.run("invite", study, "--count", 20).split()


@pytest.fixture
def join(server, new_page):
    def open_study(links=server.links, **options):
        page = new_page(**options)
        page.goto(links.pop())
        with page.expect_navigation():
            page.press("[autofocus]", "Enter")
        return page

    return open_study


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def in_view(page, selector):
    """Whether nothing covers the element's middle."""
    seen = "e => { const b = e.getClientRects()[0]; return e.contains(document.elementFromPoint(b.x + 3, b.y + b.height / 2)) }"  # noqa: E501
    return page.locator(selector).first.evaluate(seen)


def citation_of(words):
    return next(part.citation for part in FACTS.parts() if words in part.text)


def test_long_evidence_scrolls_by_key_in_its_own_pane(join):
    page = join()
    press(page, "PageDown")
    assert page.evaluate("[document.querySelector('.facts').scrollTop > 400, scrollY]") == [True, 0]
    assert page.evaluate("document.documentElement.scrollHeight <= innerHeight")


def test_a_search_counts_and_steps_and_neither_answers_nor_saves(join):
    page, posts = join(), []
    page.on("request", lambda request: request.method == "POST" and posts.append(request))
    press(page, "y", "h", "Shift+F")
    page.keyboard.type("about itajai. it has 5")
    assert page.inner_text(".search output") == "1 of 11"
    press(page, "Enter", "Enter", "Enter", "Shift+Enter")
    assert page.inner_text(".search output") == "3 of 11"
    assert page.locator("#answer :checked").count() == 2 and page.is_checked("[name=value][value='1']")
    assert posts == [] and page.locator("dialog[open]").count() == 0
    press(page, "Escape")
    page.evaluate(PICK)
    assert in_view(page, "mark.current")
    press(page, "ArrowDown", "Space")
    assert FACTS.text_of(page.evaluate("picked")) == "It has 51 goals."
    page.fill(".search input", "0/1cell")
    assert page.inner_text(".search output") == "No match"


def test_light_unfolds_and_scrolls_to_the_first_and_an_empty_list_clears(join):
    page = join()
    clean = page.inner_html(".evidence-blocks [data-text='5:']")
    page.click("summary:text-is('events')")
    page.evaluate("evidence.light", [citation_of("has 59"), "2:events/1/who", "4:family", "3:0/9-13", "9:0"])
    assert in_view(page, "[data-text='5:'] mark.lit") and page.is_visible("tr.lit")
    assert page.locator("mark.lit").all_inner_texts() == ["FACT", "It has 59 goals."]
    page.evaluate("evidence.next()")
    assert in_view(page, "tr.lit")
    page.evaluate("evidence.light([])")
    assert (
        page.locator(".facts :is(.lit, .current)").count() == 0
        and page.inner_html(".evidence-blocks [data-text='5:']") == clean
    )


def test_the_arrow_keys_reach_every_part_and_the_screen_sees_none_of_them(join):
    page, posts = join(), []
    page.on("request", lambda request: request.resource_type == "xhr" and posts.append(request))
    press(page, "y", "h")
    for index, part in enumerate(FACTS.parts()[:26]):
        page.evaluate(PICK)
        press(page, *(["ArrowRight"] if index else ["Home"]), "Enter" if index % 2 else "Space")
        assert page.evaluate("picked") == part.citation
        page.evaluate("evidence.light", [part.citation])
    page.evaluate(PICK)
    press(page, "End")
    assert "cell 2/0" in page.text_content(".facts [role=status]") and serious_findings(page) == []
    press(page, "Escape")
    assert (page.evaluate("picked"), posts, page.is_visible(".pointing")) == (None, [], False)


@pytest.mark.parametrize("width", [1440, 390])
def test_a_click_picks_a_part_and_a_drag_picks_words(join, width):
    page = join(width=width)
    for target, citation in [
        ("td:text-is('FACTb')", "1:1"),
        ("bdi:text-is('FACTodd')", "2:FACTteams/a~1b~0"),
        ("th:has-text('FACTcousin')", "4:family/1"),
        ("strong:has-text('FACTbold')", citation_of("FACTone")),
    ]:
        page.evaluate(PICK)
        page.click(target)
        assert page.evaluate("picked") == citation
    page.evaluate(PICK)
    word = page.locator("[data-text='5:'] strong").nth(7)
    word.scroll_into_view_if_needed()
    box = word.bounding_box()
    page.mouse.move(box["x"] + 1, box["y"] + 8)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] - 1, box["y"] + 8, steps=3)
    page.mouse.up()
    start = LONG["text"].index("Itajaí**. It has 7")
    assert page.evaluate("picked") == f"5:{start}-{start + 6}"


def test_picking_ends_with_nothing_when_the_person_turns_to_something_else(join):
    page = join()
    page.evaluate(PICK)
    press(page, "/")
    assert page.evaluate("[picked, document.activeElement.name]") == [None, "comment"]
    press(page, "Escape", "y", "h", "PageDown")
    left_at = page.evaluate("document.querySelector('.facts').scrollTop")
    press(page, "Enter")
    page.wait_for_selector("h1:has-text('Item 2')")
    assert page.evaluate("document.querySelector('.facts').scrollTop") == left_at > 0  # as the evidence is the same
    page.evaluate(PICK)
    page.evaluate("htmx.ajax('GET', 'label/1/', '#work')")
    assert page.evaluate("picked") is None


def test_columns_out_of_sight_are_counted_and_can_be_reached_by_key(join):
    page = join()
    table = page.locator(".scroll:has-text('column_19')")
    assert table.get_attribute("data-more") == "right"
    hidden = table.locator("th").evaluate_all("ths => ths.filter(th => th.offsetLeft + th.offsetWidth > th.closest('div').clientWidth + 4).length")  # noqa: E501  # fmt: skip
    assert page.get_attribute(".more button", "aria-label") == f"{hidden} more columns"
    table.focus()
    press(page, *["ArrowRight"] * 40)
    page.wait_for_selector(".scroll[data-more=left]")


def test_a_large_table_comes_whole_after_an_answer_and_keeps_its_header_in_view(server, join):
    rows = [{f"column_{n}": f"cell {row}/{n}" for n in range(20)} for row in range(200)]
    page = join(load(server, "large", [line({"type": "table", "rows": rows[n:]}, id=n) for n in (0, 1)]))
    press(page, "1", "h", "Enter")
    page.wait_for_selector("h1:has-text('Item 2')")
    page.wait_for_selector("td:text-is('cell 199/0')")
    page.evaluate("evidence.light(['0:150'])")
    page.wait_for_selector("thead[style*=translate]")
    assert in_view(page, "tr.lit") and in_view(page, "thead th") and in_view(page, ".more")


def test_the_items_page_has_the_same_pane(server, new_page):
    page = server.sign_in(new_page())
    page.goto(f"{server.url}/s/all/items/")
    with page.expect_navigation():
        page.click("tbody a")
    press(page, "Shift+F")
    page.keyboard.type("Itaja")
    assert page.inner_text(".search output") == "1 of 60"
    page.evaluate("evidence.light", [citation_of("has 59")])
    assert in_view(page, "mark.lit") and serious_findings(page) == []


@pytest.mark.parametrize("options", [{}, {"width": 390, "height": 800, "color_scheme": "dark"}])
def test_real_evidence_is_accessible_and_fits_the_width(server, join, data_dir, options):
    blocks = [studies.d2t(data_dir, domain)[0][0][0] for domain in ("football", "gsmarena", "openweather")]
    blocks += [*studies.mt_bench(data_dir)[1][0], {"type": "text", "text": studies.faithbench(data_dir)[-1]["source"]}]
    page = join(load(server, f"real{len(options)}", [line(*blocks)]), **options)
    assert serious_findings(page) == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    unsigned = "e => e.scrollWidth > e.clientWidth + 1 && !e.previousElementSibling?.matches('.more:has(button)')"
    assert page.evaluate(f"[...document.querySelectorAll('.facts, .facts .scroll')].filter({unsigned}).length") == 0
