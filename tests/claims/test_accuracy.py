"""The checker on real evidence: our own baselines, real rationales, and the model-labelled phrasings."""

import pytest

from tests.claims.example import OPTIONS
from tests.claims.records import real_records
from tests.claims.scoring import DEVELOPMENT, cases, halves, real_rationales, score, yields_claim
from typology import vote_baseline
from typology.claims import check
from typology.imputers import METHODS, impute
from typology.items import sample_items
from typology.kb import open_kb
from typology.record import CONFIGURATIONS, restrict


def _vote_verdicts(evidence, options):
    for configuration in CONFIGURATIONS:
        seen = restrict(evidence, configuration)
        if vote := vote_baseline.predict(seen, options):
            yield check(vote[2], seen, vote[0], options).verdict, vote[2]


def test_the_vote_baseline_is_always_supported():
    verdicts = [pair for record in real_records() for pair in _vote_verdicts(record, OPTIONS)]
    assert len(verdicts) > 600
    assert [text for verdict, text in verdicts if verdict != "supported"] == []


@pytest.mark.parametrize("dataset", ["wals-cldf", "apics-cldf"])
def test_the_vote_baseline_is_never_contradicted_on_named_values(data_dir, dataset):
    items = list(sample_items(per_stratum=8, seed=0, kb=open_kb(str(data_dir / dataset))))
    verdicts = [pair for item in items for pair in _vote_verdicts(item["evidence"], item["options"])]
    assert [text for verdict, text in verdicts if verdict == "contradicted"] == []
    assert sum(verdict == "supported" for verdict, _ in verdicts) > 0.9 * len(verdicts) > 0


@pytest.mark.parametrize("method", METHODS)
def test_no_imputer_is_ever_contradicted(data_dir, method):
    kb = open_kb(str(data_dir / "apics-cldf"))  # small enough for every method to be quick
    items = list(sample_items(per_stratum=1, seed=0, kb=kb))[:8]
    cells = kb.cells([(item["meta"]["language"], item["meta"]["feature"]) for item in items])
    for item, made in zip(items, impute(kb, cells, method=method), strict=True):
        assert check(made.rationale, item["evidence"], made.value, item["options"]).verdict != "contradicted"


def test_most_real_rationales_yield_a_claim(data_dir):
    rationales = real_rationales(data_dir)
    held_out = halves(rationales)["held-out"]
    assert len(rationales) == 624
    assert sum(map(yields_claim, held_out)) >= 0.8 * len(held_out)


def test_contradicted_is_precise_and_finds_most_falsehoods():
    result = score(cases(DEVELOPMENT))  # nothing may be tuned to the held-out set
    assert result["precision"][0] >= 0.95 * result["precision"][1]
    assert result["recall"][0] >= 0.8 * result["recall"][1] > 100
    assert result["false but supported"][0] <= 3
