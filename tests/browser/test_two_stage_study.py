"""The main job: three simulated raters go through both stages by keyboard, and the report is checked independently."""

import json
import random
import re

import krippendorff
import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score, f1_score
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

from tests.chromium import serious_findings
from typology.items import sample_items


def walk(page, title, items, keys_for):
    """Presses the keys for each item shown, which is known by its question."""
    for number in range(1, len(items) + 1):
        page.wait_for_selector(f"h1:has-text('{title} {number} of {len(items)}')")
        panel = page.inner_text("#answer")
        [index] = [n for n, item in enumerate(items) if item["question"] in panel]
        assert page.evaluate("document.documentElement.scrollHeight <= innerHeight"), "it needs scrolling"
        for key in (*keys_for(index), "Enter"):
            page.keyboard.press(key)


def take_part(page, link, items, labels, sure, flags):
    page.goto(link)
    with page.expect_navigation():
        page.press("[autofocus]", "Enter")
    walk(page, "Item", items, lambda n: ("ny"[labels[n]], "lmh"[sure[n]]))
    page.wait_for_selector("#lock")
    page.keyboard.press("Enter")
    assert "locks these labels for good" in page.inner_text("main")
    page.keyboard.press("Shift+Enter")
    walk(page, "Review", items, lambda n: "ny"[flags[n]])
    page.wait_for_selector("text=All done")


def shown(page, table, row, column):
    """The number in one cell of the report."""
    texts = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    rows = page.locator(f"[aria-labelledby=t-{table}] tr").evaluate_all(texts)
    [cells] = [cells for cells in rows if cells[: len(row)] == list(row)]
    number, percent = re.match(r"(-?[\d.]+)(%?)", cells[rows[0].index(column)].replace("−", "-")).groups()
    return float(number) / (100 if percent else 1)


def test_three_people_label_and_review_and_the_report_is_right(server, new_page, tmp_path):
    items = list(sample_items(per_stratum=1, seed=5))
    (tmp_path / "batch.jsonl").write_text("".join(json.dumps(item) + "\n" for item in items))
    server.run("load", "pilot", tmp_path / "batch.jsonl")
    server.run("predict", "pilot", "--run", "vote", "--backend", "baseline", "--model", "vote", "--review")
    rng = random.Random(1)
    gold = np.array([int(item["gold"]) for item in items])
    labels = np.array([[value ^ (rng.random() < 0.2) for value in gold] for _ in range(3)])
    sure = np.array([[rng.randrange(3) for _ in gold] for _ in range(3)])
    flags = np.array([[int(rng.random() < 0.3) for _ in gold] for _ in range(3)])
    for link, *answers in zip(server.run("invite", "pilot", "--count", 3).split(), labels, sure, flags, strict=True):
        take_part(new_page(), link, items, *answers)

    def exported(table):
        return [
            json.loads(line)
            for line in server.run("export", "pilot", "--table", table, "--format", "jsonl").splitlines()
        ]

    index = {item["id"]: n for n, item in enumerate(items)}
    rows = exported("labels")
    assert sorted((row["rater"], index[row["item"]], row["label"]) for row in rows) == [
        (f"rater-{person + 1}", n, str(value)) for (person, n), value in np.ndenumerate(labels)
    ]
    assert all(row["seconds"] > 0 for row in rows)
    said = {row["item"]: int(row["value"]) for row in exported("predictions")}
    model = [said[item["id"]] for item in items]
    alpha, f1 = krippendorff.alpha(labels, level_of_measurement="nominal"), "F1 of “Yes”"
    expected = {
        ("agreement", ("Fleiss' kappa",), "Value"): fleiss_kappa(aggregate_raters(labels.T)[0]),
        ("agreement", ("Krippendorff's alpha, nominal",), "Value"): alpha,
        ("pairs", ("rater-2",), "rater-1"): cohen_kappa_score(labels[0], labels[1]),
        ("scores", ("Human majority",), f1): f1_score(gold, labels.sum(axis=0) >= 2),
        ("scores", ("Mean person",), f1): np.mean([f1_score(gold, one) for one in labels]),
        ("scores", ("vote",), f1): f1_score(gold, model),
        ("confidence", ("People (all labels)", "high"), "Accuracy"): (labels == gold)[sure == 2].mean(),
        ("contradictions", ("vote",), "Yes"): flags.mean(),
    }
    page = new_page()
    page.goto(server.admin_link)
    with page.expect_navigation():
        page.press("[autofocus]", "Enter")
    page.goto(f"{server.url}/s/pilot/report/")
    for (table, row, column), value in expected.items():
        assert shown(page, table, row, column) == pytest.approx(value, abs=0.00051), (table, row, column)
    assert serious_findings(page) == []
