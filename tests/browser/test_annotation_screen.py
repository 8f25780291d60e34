"""The annotation screens in a real browser."""

import json

import pytest

from annolect.bodies import CutShort
from tests.chromium import centre_of, serious_findings
from tests.live import QuickServer
from typology.items import sample_items

RATIONALE = "😀 Most family\r\nneighbours <b>agree</b>."
ARABIC = "هل هذه الجملة صحيحة؟ <script>alert(1)</script>"
THIRTY = [f"Option number {n} of a long list" for n in range(30)]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    home = tmp_path_factory.mktemp("screens")
    running = QuickServer(home, "--no-worker").start()
    said = [{"run": "model", "value": "1", "confidence": "high", "rationale": RATIONALE}]
    studies = {
        "evidence": [item | {"predictions": said} for item in list(sample_items(per_stratum=1, seed=1))[-3:]],
        "text": [{"id": "a", "prompt": ARABIC, "options": THIRTY}],
    }
    running.links = {}
    for name, items in studies.items():
        (home / "batch.jsonl").write_text("".join(json.dumps(item) + "\n" for item in items))
        running.run("load", name, home / "batch.jsonl")
        running.links[name] = running.run("invite", name, "--count", 30).split()
    yield running
    running.stop()


@pytest.fixture
def join(server, new_page):
    def open_study(name="evidence", **options):
        page = new_page(**options)
        page.goto(server.links[name].pop())
        with page.expect_navigation():
            page.press("[autofocus]", "Enter")
        return page

    return open_study


def press(page, *keys, then=None):
    for key in keys:
        page.keyboard.press(key)
    if then:
        page.wait_for_selector(then)


def reach_review(page):
    for then in ("h1:has-text('Item 2')", "h1:has-text('Item 3')", "#lock"):
        press(page, "y", "h", "Enter", then=then)
    press(page, "Shift+Enter", then="#rationale")


@pytest.mark.parametrize("options", [{}, {"width": 390, "height": 800, "color_scheme": "dark"}])
def test_both_stages_are_accessible_and_fit_the_width(join, options):
    page = join(**options)
    for step in (lambda: None, lambda: (reach_review(page), press(page, "y"))):
        step()
        assert serious_findings(page) == []
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_first_page_is_small_and_all_from_this_server(server, join):
    page = join()
    sizes = {}
    page.on("response", lambda response: sizes.update({response.url: len(response.body())}))
    page.route("**/*", lambda route: route.continue_())  # routing turns the cache off
    page.reload(wait_until="networkidle")
    assert all(url.startswith(server.url) for url in sizes)
    assert 50_000 < sum(sizes.values()) < 200_000


def test_what_is_missing_is_named_and_a_draft_outlives_a_reload(join):
    page = join()
    press(page, "1", "Enter", then="text=Still to answer: How sure")
    page.reload()
    assert page.is_checked("[name=value][value='1']")


def stored(server, page):
    """The labels of the person at that page."""
    person = page.input_value("#answer [name=member]")
    saved = f"Label.objects.filter(member={person}, version__gt=0)"
    code = f"print([(one.state, one.answers['label'], one.comment) for one in {saved}])"
    return server.python(code).strip()


def test_skipping_asks_why_and_going_back_allows_a_change(join):
    page = join()
    press(page, "s", then="#skipping[open]")
    page.keyboard.type("shy, help")
    assert page.locator("#answer :checked").count() == 0
    press(page, "Enter", then="h1:has-text('Item 2')")
    press(page, "ArrowLeft", then="text=You skipped this because: shy, help")
    press(page, "n", "l", "/", "x", "Enter", then="h1:has-text('Item 2')")
    press(page, "ArrowLeft", then="text=You answered this")
    press(page, "s", then="text=This replaces the answer that you saved, and its comment")


def test_leaving_a_skip_and_saving_from_the_comment_stores_an_answer(server, join):
    page = join()
    press(page, "s", then="#skipping[open]")
    press(page, "Escape", "y", "h", "/", "x", "Enter", then="h1:has-text('Item 2')")
    assert stored(server, page) == "[('done', '1', 'x')]"


@pytest.mark.parametrize("skips", [False, True])
def test_a_retry_sends_the_first_request_whatever_is_pressed_meanwhile(server, join, skips):
    page, bodies = join(), []
    page.on("request", lambda request: request.method == "POST" and bodies.append(request.post_data))
    press(page, "y", "h")
    page.context.set_offline(True)
    page.click("#skip" if skips else "#save")
    press(page, *(["x", "Enter"] if skips else []), then=f"text=Your {'skip' if skips else 'answer'} stays here")
    page.click(".facts h2")
    press(page, "Tab", "Tab", "n", "s", "Enter", "ArrowLeft")
    page.wait_for_timeout(700)
    page.context.set_offline(False)
    page.wait_for_selector("h1:has-text('Item 2')")
    assert len(bodies) > 1 and len(set(bodies)) == 1  # the time taken too
    assert stored(server, page) == ("[('skipped', None, 'x')]" if skips else "[('done', '1', '')]")


def test_a_change_that_is_not_saved_is_marked_and_named_before_the_lock(join):
    page = join()
    for then in ("h1:has-text('Item 2')", "h1:has-text('Item 3')", "#lock"):
        press(page, "y", "h", "Enter", then=then)
    press(page, "ArrowLeft", then="text=You answered this")
    press(page, "n", "ArrowRight", then="#drafts a:text-is('Item 3')")
    press(page, "ArrowLeft", then="#changed")
    assert not page.is_visible("#saved")
    press(page, "Backspace", then="text=You answered this")
    assert page.is_checked("[name=value][value='1']")
    press(page, "ArrowRight", then="#lock")
    assert not page.is_visible("#drafts")


def test_a_slow_save_says_so_and_a_failed_prompt_shows_no_earlier_one(join):
    page, held = join(), []
    press(page, "p", then="#prompt pre")
    page.route("**/label/1/", lambda route: held.append(route))
    press(page, "Escape", "y", "h", "Enter", then="text=Saving…")
    held[0].continue_()
    page.wait_for_selector("h1:has-text('Item 2')")
    page.route("**/prompt/", lambda route: route.abort())
    press(page, "p", then="#prompt :text('could not be loaded')")
    assert page.locator("#prompt pre").count() == 0


def test_a_choice_made_by_key_is_not_hidden_behind_the_save_bar(join):
    page = join("text", width=1280, height=500)
    press(page, "h")
    choice, bar = (page.locator(part).bounding_box() for part in (".choice:has(:checked)", ".actions"))
    assert choice["y"] + choice["height"] <= bar["y"] + 1


def test_a_choice_made_by_key_in_a_long_list_stays_in_view(join):
    page = join("text", width=1280, height=500)
    press(page, page.locator("[name=value]").first.get_attribute("aria-keyshortcuts"))
    choice, pane = (page.locator(part).bounding_box() for part in (".choice:has(:checked)", ".asks"))
    assert choice["y"] >= pane["y"] - 1


def test_on_a_phone_a_long_list_has_one_column(join):
    page = join("text", width=390, height=800)
    assert len({choice.bounding_box()["x"] for choice in page.locator(".many .choice").all()}) == 1


def test_a_short_rationale_stays_whole_when_more_questions_open(join):
    page = join(width=1280, height=600)
    reach_review(page)
    press(page, "y")
    assert page.eval_on_selector("#rationale", "text => text.scrollHeight - text.clientHeight") < 5


def test_on_a_phone_no_column_of_the_evidence_is_out_of_sight(join):
    page = join(width=390, height=800)
    assert page.evaluate("[...document.querySelectorAll('.facts .scroll')].every(e => e.scrollWidth <= e.clientWidth)")


def test_a_drag_that_ends_outside_and_a_double_click_both_mark(join):
    page = join(width=950)
    reach_review(page)
    press(page, "y")
    page.mouse.dblclick(*centre_of(page, "#rationale", "Most"))
    x, y = centre_of(page, "#rationale", "agree")
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 60, y + 70, steps=4)
    page.mouse.up()
    assert [words[:5] for words in page.locator(".marked").all_inner_texts()] == ["Most", "agree"]
    press(page, "m")
    assert page.evaluate("document.activeElement.id") == "rationale"


def test_the_prompt_and_the_guidelines_are_one_key_away(join):
    page = join()
    press(page, "p", then="#prompt[open] pre:has-text('Family neighbours')")
    press(page, "Escape", "g", then="#guide[open]")
    press(page, "g", "y", "h", "Enter", then="h1:has-text('Item 2')")


@pytest.mark.parametrize("reaches_server", [False, True])
def test_an_answer_stays_on_screen_and_is_retried_when_the_network_drops(join, reaches_server):
    page = join()
    page.route("**/label/1/", lambda route: (reaches_server and route.fetch(), route.abort()))
    press(page, "y", "h", "Enter", then="text=Not saved yet")
    press(page, "n")
    assert page.is_checked("[name=value][value='1']")
    page.unroute("**/label/1/")
    page.wait_for_selector("h1:has-text('Item 2')")
    press(page, "ArrowLeft", then="text=You answered this")
    assert (page.is_checked("[name=value][value='1']"), page.input_value("[name=version]")) == (True, "1")


@pytest.mark.parametrize("status", [CutShort.status, 429, 502])
def test_an_answer_that_was_cut_short_or_held_back_by_a_proxy_is_sent_again(join, status):
    page = join()
    page.route("**/label/1/", lambda route: route.fulfill(status=status, content_type="text/plain", body="No."))
    press(page, "y", "h", "Enter", then="text=Your answer stays here")
    assert not page.is_visible("#problem")
    page.unroute("**/label/1/")
    page.wait_for_selector("h1:has-text('Item 2')")


def test_words_are_marked_by_key_and_by_mouse(join):
    page = join()
    reach_review(page)
    press(page, "y", "1", "m", "ArrowRight", "Space", "Space")
    page.mouse.click(*centre_of(page, "#rationale", "agree"))
    spans = [mark.values() for mark in json.loads(page.input_value("[name=spans]"))]
    stored = json.loads(page.get_attribute("#rationale", "data-text"))
    assert [stored[start:end] for start, end in spans] == ["Most family", "agree"]
    press(page, "Enter", then="h1:has-text('Review 2')")
    press(page, "ArrowLeft", then="text=You answered this")
    assert page.locator(".marked").all_inner_texts() == ["Most family", "agree"]
    assert page.is_checked("[name=kinds][value='Misstates the votes']")


def test_right_to_left_text_with_thirty_options_fits_and_every_option_has_a_key(join):
    page = join("text")
    assert page.inner_text(".text") == ARABIC
    assert page.evaluate("document.querySelector('.text [data-text]').matches(':dir(rtl)')")
    assert page.evaluate(
        "(({scrollHeight, clientHeight}) => scrollHeight <= clientHeight)(answer.querySelector('.asks'))"
    )
    for option, radio in zip(THIRTY, page.locator("[name=value]").all(), strict=True):
        press(page, radio.get_attribute("aria-keyshortcuts"))
        assert page.input_value("[name=value]:checked") == option


def test_a_draft_is_not_shown_to_the_next_person_at_the_computer(server, join):
    page = join("text")
    page.fill("[name=comment]", "mine")
    page.context.clear_cookies()
    page.goto(server.links["text"].pop())
    with page.expect_navigation():
        page.press("[autofocus]", "Enter")
    assert page.input_value("[name=comment]") == ""
