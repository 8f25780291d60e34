import re
from dataclasses import replace

import numpy as np
import pytest

from evaluation.statistics.calibration import Forecasts
from tests.imputers.worlds import known_cells, part_of, world
from typology.claims import check
from typology.evidence import EvidenceBuilder
from typology.imputers import METHODS, impute
from typology.imputers.protocols import hold_out
from typology.kb import open_kb
from typology.knowledge_base import MISSING


@pytest.fixture(scope="module")
def uriel_part():
    """A sixth of the features, for the languages of the Americas: enough to train the stacker's network."""
    kb = open_kb()
    languages = [row for row, language in enumerate(kb.languages) if "America" in (language.macroarea or "")]
    return part_of(kb, languages, np.flatnonzero((kb.matrix[languages] != MISSING).sum(axis=0) > 100)[::4])


@pytest.fixture(scope="module")
def scattered(uriel_part):
    cells = hold_out(uriel_part, "cells", 120, seed=0).cells
    return impute(uriel_part, cells)


def right(kb, result):
    return result.choice == kb.matrix[tuple(result.cells.T)]


def ece(kb, result):
    return Forecasts(result.probability.astype(float), right(kb, result), np.arange(len(result))).ece().value


def test_beats_the_cheap_baselines_on_real_data_and_is_calibrated(uriel_part, scattered):
    for method in ("majority", "knn-cosine", "knn-family", "knn-area", "softimpute"):
        rival = impute(uriel_part, scattered.cells, method=method)
        assert right(uriel_part, scattered).mean() > right(uriel_part, rival).mean() + 0.01
    assert ece(uriel_part, scattered) < 0.03


def test_stays_calibrated_for_languages_that_have_lost_everything(uriel_part, scattered):
    cells, hidden = hold_out(uriel_part, "language", 10_000, seed=0)
    result = impute(uriel_part.hide(hidden), cells)
    assert ece(uriel_part, result) < 0.03
    assert result.probability.mean() < scattered.probability.mean()


def test_pure_noise_is_not_mistaken_for_knowledge():
    """A cell that leaked into its own training signals would make the stacker sure of coin tosses."""
    kb = world(400)
    features = tuple(replace(kb.features[0], id=f"noise{n}") for n in range(60))
    kb = replace(kb, features=features, matrix=np.random.default_rng(0).integers(-1, 2, (400, 60), dtype=np.int8))
    assert impute(kb).probability.mean() < 0.54


@pytest.mark.parametrize(
    ("feature", "given", "cited"),
    [
        ("inherited", "inherited", r" group|Inherited class"),
        ("areal", "areal", r"within [\d,]+ km"),
        ("coin", "not_coin", "Opposite toss"),
        ("verb_last", "order", "Word order"),
    ],
)
def test_rationale_cites_first_what_the_feature_follows(feature, given, cited):
    kb = world(200)
    firsts = [one.rationale.split(", and ")[0] for one in impute(kb, known_cells(kb, feature, given=given))]
    assert np.mean([bool(re.search(cited, text)) for text in firsts]) >= 0.9


def languages_meant(kb, own, which):
    if found := re.fullmatch(r" sharing its (Yes|No) for “(.*)”", which):
        (column,) = [n for n, feature in enumerate(kb.features) if feature.name == found[2]]
        assert kb.matrix[own, column] == (found[1] == "Yes")
        return kb.matrix[:, column] == kb.matrix[own, column]
    if found := re.fullmatch(r" of the (.*) group", which):
        lineage = kb.languages[own].lineage
        prefix = lineage[: lineage.index(found[1]) + 1]
        return np.array([(*other.lineage, other.name)[: len(prefix)] == prefix for other in kb.languages])
    if found := re.fullmatch(r" within ([\d,]+) km", which):
        lat, lon = np.radians(np.array([(one.lat, one.lon) for one in kb.languages], float)).T
        h = np.sin((lat - lat[own]) / 2) ** 2 + np.cos(lat) * np.cos(lat[own]) * np.sin((lon - lon[own]) / 2) ** 2
        return 2 * 6371.0088 * np.arcsin(np.sqrt(h)) <= int(found[1].replace(",", ""))
    assert not which
    return slice(None)


def test_every_count_in_a_rationale_is_true(scattered):
    claim = (
        r"the value is (Yes|No) in ([\d,]+) of ([\d,]+) documented languages?(.*?)(?=, and the value|\. Against|\.$)"
    )
    for row in range(0, len(scattered), 4):
        language, feature = scattered.cells[row]
        claims = re.findall(claim, scattered[row].rationale)
        assert 0 < len(claims) == scattered[row].rationale.count("the value is")
        for value, count, total, which in claims:
            values = scattered.kb.matrix[languages_meant(scattered.kb, language, which), feature]
            assert (f"{(values == (value == 'Yes')).sum():,}", f"{(values != MISSING).sum():,}") == (count, total)


def assert_never_contradicted(result):
    builder = EvidenceBuilder(result.kb, result.cells)
    for (language, feature), one in zip(result.cells.tolist(), result, strict=True):
        found = check(one.rationale, builder.build(language, feature), one.value, result.kb.features[feature].values)
        assert found.verdict != "contradicted", one.rationale


def test_the_checker_contradicts_no_rationale_on_real_data(scattered):
    assert_never_contradicted(scattered)


@pytest.mark.parametrize("method", METHODS)
def test_the_checker_contradicts_no_method(method):
    kb = world(60, missing=0.3)
    assert_never_contradicted(impute(kb, method=method, **({"trees": 8} if method == "forest" else {})))
