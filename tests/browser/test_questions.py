"""Each type of question in a real browser, by keyboard."""

import json

import pytest

from tests.chromium import centre_of, serious_findings
from tests.live import QuickServer

CHAIN = "She has **3 apples**.\nSo $3 \\times 2 = 7$ halves remain.\nThe answer is 7."
MANY = "".join(f'[[review]]\nkey = "q{n}"\ntype = "yesno"\nper = "step"\n' for n in range(4))
MIXED = """
[[review]]
key = "good"
type = "scale"
options = [1, 2, 3]
[[review]]
key = "tags"
type = "multi"
options = ["Long", "Vague"]
[[review]]
key = "why"
type = "text"
show_if = { good = 1 }
"""
OWN = {"many": MANY, "mixed": MIXED, "growing": MIXED}
FILL = f"""
from tests.cast import add_items, add_run
for study in Study.objects.all():
    add_items(study, 2, options=[], gold=None, prompt="Ann has three apples. She halves each.")
    for name in "ab":
        add_run(study, name, rationale={CHAIN!r})
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    home = tmp_path_factory.mktemp("questions")
    with QuickServer(home, "--no-worker") as running:
        made = "".join(
            f"study_create({name!r}, questions={source}.definition)\n"
            for name, source in {
                **{name: f"preset({name!r})" for name in ("spans", "steps", "scales", "pairwise")},
                **{name: f"questionnaire_read({text!r})" for name, text in OWN.items()},
            }.items()
        )
        imports = (
            "from annolect.questions.toml import *\nfrom annotation.services.studies.protocol import study_create\n"
        )
        running.python(imports + made + FILL)
        yield running


@pytest.fixture
def start(server, new_page):
    def open_study(name, **options):
        page = new_page(**options)
        page.goto(server.run("invite", name).strip())
        with page.expect_navigation():
            page.press("[autofocus]", "Enter")
        page.wait_for_selector("#answer")
        return page

    return open_study


def answer(server, page, *keys):
    """Presses the keys, the last of which saves, and gives what was stored."""
    person, action = page.input_value("#answer [name=member]"), page.get_attribute("#answer", "action")
    for key in keys:
        page.keyboard.press(key)
    page.wait_for_selector(f"#answer[action='{action}']", state="detached")
    found = f"Review.objects.get(member={person}, position={action.split('/')[-2]})"
    return json.loads(server.python(f"import json; print(json.dumps({found}.answers))"))


@pytest.mark.parametrize("name", ["spans", "steps", "pairwise", "mixed"])
def test_each_screen_is_accessible_and_fits_a_phone(start, name):
    page = start(name, width=390, height=800, color_scheme="dark")
    assert serious_findings(page) == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_key_goes_to_the_current_question_and_arrows_go_back(server, start):
    stored = answer(server, start("scales"), "5", "2", "ArrowUp", "3", "1", "Enter")
    assert stored == {"faithfulness": 5, "completeness": 3, "clarity": 1}


def test_a_list_needs_a_choice_and_a_text_appears_when_it_is_asked_for(server, start):
    page = start("mixed")
    page.keyboard.press("3")
    page.keyboard.press("Enter")
    assert "Still to answer: Tags" in page.inner_text("#hint") and not page.is_visible("[name=why]")
    assert answer(server, page, "1", "0", "Enter") == {"good": 3, "tags": [], "why": None}
    assert answer(server, page, "1", "2", "/", "h", "m", "Enter") == {"good": 1, "tags": ["Vague"], "why": "hm"}


def test_a_chain_whose_steps_are_all_fine_takes_one_key(server, start):
    page = start("steps")
    assert answer(server, page, "a") == {"faulty": [False] * 3, "fault": [None] * 3}
    stored = answer(server, page, "n", "y", "3", "a")
    assert stored == {"faulty": [False, True, False], "fault": [None, "Miscalculates", None]}


def test_with_many_questions_to_a_step_one_key_passes_a_step(server, start):
    stored = answer(server, start("many"), ".", "n", "y", ".", ".", "Enter")
    assert stored == {f"q{n}": [False, n == 1, False] for n in range(4)}


def test_marks_on_markdown_keep_their_offsets_into_the_stored_text(server, start):
    page = start("spans")
    assert page.locator("#rationale strong, #rationale math").count() == 2
    page.mouse.click(*centre_of(page, "#rationale", "answer"))
    keys = ["m", "ArrowRight", "ArrowRight", "Shift+ArrowRight", "2", "ArrowRight", "3", "Escape", "Enter"]
    marks = [(CHAIN[mark["start"] : mark["end"]], mark["kind"]) for mark in answer(server, page, *keys)["errors"]]
    assert marks == [("3 apples", "Unsupported"), ("$3 \\times 2 = 7$", "Misleading"), ("answer", "Contradicted")]
    page.keyboard.press("ArrowLeft")
    page.wait_for_selector("text=You answered this")
    page.click("[aria-label^='Remove the mark on “answer']")
    assert page.is_visible("#changed") and page.locator(".marks li").count() == 2
    page.keyboard.press("Backspace")
    assert page.locator(".marks li").count() == 3
    assert answer(server, page, "0", "Enter") == {"errors": []}


def test_a_pair_stands_side_by_side(server, start):
    page = start("pairwise")
    left, right = (one.bounding_box() for one in page.locator(".output").all())
    assert left["y"] == right["y"] and left["x"] < right["x"]
    assert answer(server, page, "b", "Enter") == {"better": "right"}


def test_a_mark_points_at_the_evidence_by_key(server, start):
    keys = ["m", "1", "e", "ArrowDown", "Space", "Escape", "Enter"]
    [mark] = answer(server, start("spans"), *keys)["errors"]
    assert mark == {"start": 0, "end": 3, "kind": "Contradicted", "cites": ["prompt:22-38"]}


def lit(page):
    return page.locator(".facts .lit").all_inner_texts()


def test_a_sentence_lights_its_evidence_by_key_and_by_click(start):
    page = start("pairwise")
    page.keyboard.press("Shift+N")
    page.wait_for_selector("#rationale .aided")
    assert lit(page) == ["Ann has three apples."]
    page.keyboard.press("Shift+L")
    assert page.inner_text(".facts .current") == "Ann has three apples."
    page.locator("#other-rationale [data-at]", has_text="halves").click()
    page.wait_for_selector("#other-rationale .aided")
    assert "She halves each." in lit(page) and not page.is_visible("#rationale .aided")


def test_marked_words_and_the_current_step_light_their_evidence(start):
    page = start("spans")
    page.keyboard.press("m")
    page.wait_for_selector(".facts .lit")
    assert lit(page) == ["Ann has three apples."]
    page = start("steps")
    page.keyboard.press("n")
    page.wait_for_selector(".facts .lit:has-text('She halves each.')")


def test_aids_that_cannot_be_fetched_say_so_and_come_back(start):
    page = start("scales")
    page.context.set_offline(True)
    page.keyboard.press("Shift+N")
    page.wait_for_selector(".aids :text('did not answer')")
    page.context.set_offline(False)
    page.keyboard.press("Shift+N")
    page.wait_for_selector(".facts .lit")


def test_answers_stay_on_screen_when_a_question_is_added_meanwhile(server, start, tmp_path):
    page, questions = start("growing"), tmp_path / "questions.toml"
    for key in "22":
        page.keyboard.press(key)
    questions.write_text(MIXED + '[[review]]\nkey = "new"\ntype = "yesno"\n')
    server.run("study", "growing", "--questions", questions)
    page.keyboard.press("Enter")
    page.wait_for_selector("text=questions changed while this page was open")
    assert answer(server, page, "y", "Enter") == {"good": 2, "tags": ["Vague"], "why": None, "new": True}
