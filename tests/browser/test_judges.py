"""An admin starts a judge, reads where it differs from a simulated reviewer, and looks at each one's marks."""

import json

from playwright.sync_api import expect

from tests.chromium import serious_findings
from tests.inference.mock_server import judgement
from tests.inference.support import text_items
from tests.live import QuickServer

pytest_plugins = ["tests.inference.support"]

TEXT = "Mars has two moons. Venus has two moons."


def test_from_a_new_judge_to_its_disagreements(mock, new_page, tmp_path):
    output = {"run": "m", "value": "a", "rationale": TEXT}
    files = {
        "items": text_items(2),
        "outputs": [{"item": f"i{n}", **output, "for_review": True} for n in range(2)],
        "reviews": [
            {"item": "i0", "run": "m", "rater": "simulated", "contradicts": False, "spans": []},
            {"item": "i1", "run": "m", "rater": "simulated", "contradicts": True, "spans": [[0, 4]]},
        ],
    }
    for name, rows in files.items():
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    mock.reply = lambda body: judgement("It has none.", contradicts="yes", spans=[{"quote": "Venus"}])
    with QuickServer(tmp_path / "home") as server:
        server.run("load", "pilot", *(tmp_path / f"{name}.jsonl" for name in files))
        page = server.sign_in(new_page())
        page.goto(f"{server.url}/s/pilot/judges/")
        page.get_by_role("link", name="New LLM judge").click()
        page.get_by_label("Model", exact=True).fill("tiny")
        expect(page.locator("#preview")).to_contain_text("2 calls, about", timeout=60_000)
        assert serious_findings(page) == [] and mock.requests == []
        page.get_by_role("button", name="Start").click()
        page.get_by_role("link", name="Where this judge and people disagree").wait_for(timeout=60_000)
        expect(page.locator(".badge.good")).to_have_text("done", timeout=60_000)
        page.get_by_role("link", name="Where this judge and people disagree").click()
        expect(page.locator("article")).to_contain_text(["It has none."])
        expect(page.locator("article")).to_have_count(1)

        page.get_by_role("link", name="They agree").click()
        page.get_by_role("link", name="Item i1").click()
        expect(page.locator("article mark")).to_have_text(["Mars", "Venus"])
        for name, marked in (("tiny", ["Venus"]), ("simulated", ["Mars"]), ("simulated", [])):
            page.get_by_role("button", name=f"by {name}").click()
            expect(page.locator("mark.theirs")).to_have_text(marked)
        assert serious_findings(page) == []
