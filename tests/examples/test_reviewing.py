"""Real items of each published study, reviewed by keyboard in a real browser."""

import json

import pytest

from tests.examples.recipes import commands_of
from tests.live import ROOT, QuickServer

# The items that each study is cut down to.
KEPT = {
    "d2t-eval": ["d2t-football-3"],
    "roscoe": ["gsm8k-1", "gsm8k-2", "esnli-4"],
    "faithbench": ["source-2a0cb26b"],
    "mt-bench": ["82-2", "114-1", "123-2"],
}
STORED = """
import json
reviews = Review.objects.filter(member__study__name={!r}).order_by("position")
print(json.dumps([
    dict(answers=one.answers, text=one.prediction.rationale, run=one.prediction.run.name,
         evidence=one.prediction.item.evidence, other=one.other and one.other.run.name)
    for one in reviews if one.answers
]))
"""


@pytest.fixture(scope="module")
def server(data_dir, tmp_path_factory):
    """Has each recipe's study with a few of its items, their outputs, and nobody's reviews."""
    commands = []
    for recipe, kept in KEPT.items():
        folder = tmp_path_factory.mktemp(recipe)
        create = commands_of(ROOT / "examples" / recipe / "README.md", data_dir / "studies" / recipe, folder)[0]
        files = [folder / "converted" / recipe / name for name in ("items.jsonl", "outputs.jsonl")]
        for path, key in zip(files, ("id", "item"), strict=True):
            lines = path.read_text().splitlines()
            path.write_text("\n".join(line for line in lines if json.loads(line)[key] in kept))
        commands += [[*create[:-1], str(folder / create[-1])], ["load", recipe, *map(str, files)]]
    with QuickServer(tmp_path_factory.mktemp("home"), "--no-worker") as running:
        running.python(f"from django.core.management import call_command\nfor one in {commands!r}: call_command(*one)")
        yield running


@pytest.fixture
def start(server, new_page):
    def open_study(name):
        page = new_page()
        page.goto(server.run("invite", name).strip())
        with page.expect_navigation():
            page.press("[autofocus]", "Enter")
        page.wait_for_selector("#answer")
        return page

    return open_study


def answer(page, *keys):
    """Presses the keys, the last of which saves."""
    action = page.get_attribute("#answer", "action")
    for key in keys:
        page.keyboard.press(key)
    page.wait_for_selector(f"#answer[action='{action}']", state="detached")


def stored(server, study):
    return json.loads(server.python(STORED.format(study)))


def test_d2t_eval_has_four_unnamed_outputs_marked_beside_a_whole_table(server, start):
    page, runs = start("d2t-eval"), {"gpt4o", "gemma2", "llama3-3", "phi3-5"}
    page.keyboard.press("End")
    assert page.locator(".facts .scroll[data-more='']").count() == 1 and not page.is_visible(".facts .more")
    assert [run for run in runs if run in page.content()] == []
    answer(page, "m", "3", "Escape", "Enter")
    for _ in range(3):
        answer(page, "0", "Enter")
    first, *others = reviews = stored(server, "d2t-eval")
    [mark] = first["answers"]["errors"]
    assert (mark["start"], mark["kind"]) == (0, "Misleading") and first["text"][: mark["end"]].isalnum()
    assert [one["answers"] for one in others] == [{"errors": []}] * 3 and {one["run"] for one in reviews} == runs


def test_roscoe_has_its_steps_judged_and_then_the_whole_chain(server, start):
    page = start("roscoe")
    answer(page, ".", "n", "y", "a", "2", "4", "y", "n", "Enter")
    for _ in range(2):
        answer(page, "a", "5", "5", "n", "n", "Enter")
    faulty, *fine = stored(server, "roscoe")
    steps = range(1, len(faulty["text"].splitlines()) + 1)
    assert faulty["answers"].pop("factuality") == [number == 2 for number in steps]
    whole = [faulty["answers"].pop(key) for key in ("quality", "coherence", "missing_steps", "self_contradiction")]
    assert whole == [2, 4, True, False] and list(faulty["answers"].values()) == [[False] * len(steps)] * 8
    assert [(one["answers"]["quality"], any(one["answers"]["logic"])) for one in fine] == [(5, False)] * 2


def test_faithbench_has_a_mark_pointed_at_a_sentence_of_its_source(server, start):
    page = start("faithbench")
    answer(page, "y", "m", "2", "e", "End", "Space", "Escape", "Enter")
    for _ in range(2):
        answer(page, "n", "0", "Enter")
    first, *others = stored(server, "faithbench")
    [mark], source = first["answers"]["marks"], first["evidence"][0]["text"]
    start_at, end_at = map(int, mark["cites"][0].removeprefix("0:").split("-"))
    assert (mark["kind"], first["answers"]["unwanted"]) == ("Extrinsic", True)
    assert start_at > 0 and source[start_at:end_at] == source[start_at:].rstrip()
    assert [one["answers"] for one in others] == [{"marks": [], "unwanted": False}] * 2


def test_mt_bench_has_its_pairs_compared_side_by_side(server, start):
    page = start("mt-bench")
    left, right = (one.bounding_box() for one in page.locator(".output").all())
    assert left["y"] == right["y"] and left["x"] < right["x"] and page.is_visible(".facts .turn")
    for key in "atb":
        answer(page, key, "Enter")
    reviews = stored(server, "mt-bench")
    assert [one["answers"]["better"] for one in reviews] == ["left", "tie", "right"]
    assert all(one["other"] not in (None, one["run"]) for one in reviews)
