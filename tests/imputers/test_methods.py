from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestClassifier

from annolect.errors import UserError
from tests.imputers.worlds import known_cells, world
from typology.imputers import METHODS, columns, impute
from typology.imputers.base import confidence
from typology.imputers.forest import Inputs
from typology.knowledge_base import MISSING, Feature, KnowledgeBase, Language


def run(kb, cells, method, **options):
    return impute(kb, cells, method=method, **({"trees": 8} if method == "forest" else {}), **options)


@st.composite
def odd_knowledge_bases(draw):
    """Tiny and ragged: empty rows and columns, one-valued features, no genealogy, no place or one shared place."""
    sizes = draw(st.lists(st.integers(1, 4), min_size=1, max_size=5))
    features = tuple(
        Feature(f"f{n}", f"F{n}", draw(st.sampled_from("AB")), tuple(map(str, range(size))))
        for n, size in enumerate(sizes)
    )
    lineages = st.sampled_from([(), ("X",), ("X", "Y"), ("Z",)])
    places = st.sampled_from([(None, None), (0.0, 0.0), (1.0, 179.5), (1.0, -179.5)])
    languages = []
    for n in range(draw(st.integers(1, 9))):
        lat, lon = draw(places)
        languages.append(Language(f"l{n}", f"L{n}", lineage=draw(lineages), lat=lat, lon=lon))
    matrix = [[draw(st.integers(MISSING, size - 1)) for size in sizes] for _ in languages]
    return KnowledgeBase("Odd", "", tuple(languages), features, np.array(matrix, np.int8))


def flipped(kb, cells):
    matrix, sizes = kb.matrix.copy(), np.array([len(feature.values) for feature in kb.features])
    matrix[tuple(cells.T)] = (matrix[tuple(cells.T)] + 1) % sizes[cells[:, 1]]
    return replace(kb, matrix=matrix)


@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=5)
@given(seed=st.integers(0, 1000))
def test_flipping_held_out_values_changes_no_prediction(method, seed):
    kb = world(60, seed)
    cells = np.random.default_rng(seed).permutation(np.argwhere(kb.matrix != MISSING))[:25]
    assert list(run(kb, cells, method)) == list(run(flipped(kb, cells), cells, method))


@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=25)
@given(kb=odd_knowledge_bases(), data=st.data())
def test_any_knowledge_base_gets_proper_probabilities(method, kb, data):
    cell = st.tuples(st.integers(0, len(kb.languages) - 1), st.integers(0, len(kb.features) - 1))
    cells = np.array(data.draw(st.lists(cell, min_size=1, max_size=12)))
    result = run(kb, cells, method)
    assert (result.probabilities >= 0).all()
    for (_, column), shares, prediction in zip(cells, result.probabilities, result, strict=True):
        values = kb.features[column].values
        assert shares[: len(values)].sum() == pytest.approx(1, abs=1e-4)
        assert prediction.probability == shares[values.index(prediction.value)] > 0
        assert prediction.rationale.endswith(".")


@pytest.mark.parametrize(
    ("method", "feature", "given_"),
    [
        ("knn-family", "inherited", None),
        ("knn-family", "clan", None),
        ("knn-area", "areal", None),
        ("knn-cosine", "coin", "not_coin"),
        ("softimpute", "coin", "not_coin"),
        *[
            (method, *case)
            for method in ("forest", "best")
            for case in [("inherited", None), ("clan", None), ("areal", None), ("verb_last", "order")]
        ],
    ],
)
def test_finds_what_a_feature_follows(method, feature, given_):
    kb = world(200)
    cells = known_cells(kb, feature, given=given_)
    assert np.mean(run(kb, cells, method).choice == kb.matrix[tuple(cells.T)]) >= 0.9


def table(values, lons=None):
    lons = lons or range(len(values))
    languages = tuple(Language(f"l{n}", f"L{n}", lat=0.0, lon=float(lon)) for n, lon in enumerate(lons))
    return KnowledgeBase("Row", "", languages, (Feature("f", "F"),), np.array(values, np.int8)[:, None])


def test_majority_gives_the_rate_without_the_hidden_cell():
    (prediction,) = impute(table([1, 0, 0, 0, 1]), np.array([[0, 0]]), method="majority")
    assert prediction == ("0", 0.75, "medium", prediction.rationale)
    assert "No in 3 of 4" in prediction.rationale


@pytest.mark.parametrize("method", ["majority", "knn-area"])
def test_a_tie_goes_to_one(method):
    assert impute(table([0, 0, 1]), np.array([[0, 0]]), method=method)[0].value == "1"


def test_knn_skips_languages_without_a_value_and_crosses_the_date_line():
    kb = table([0, MISSING, 1, 0], lons=[179, 179, -179, 170])
    assert impute(kb, np.array([[0, 0]]), method="knn-area", k=1)[0].value == "1"


def test_unrelated_languages_do_not_vote_as_family():
    assert impute(table([0, 1, 1]), np.array([[0, 0]]), method="knn-family")[0].rationale.startswith("No language")


def test_as_published_uses_the_papers_k():
    kb, cell = table([0] * 20), np.array([[0, 0]])
    assert "6 of 6" in impute(kb, cell, method="knn-area", as_published=True)[0].rationale
    assert "8 of 8" in impute(kb, cell, method="knn-area")[0].rationale


def test_random_follows_the_rates_and_the_seed():
    kb = table([1, 0, 0, 0] + [MISSING] * 2000, lons=[0] * 2004)
    first, again, other = (impute(kb, method="random", seed=seed).choice for seed in (1, 1, 2))
    assert first.mean() == pytest.approx(0.25, abs=0.03)
    assert (first == again).all() and (first != other).any()


@pytest.mark.parametrize("method", METHODS)
def test_without_cells_every_gap_is_filled_and_progress_ends_complete(method):
    kb, steps = world(40), []
    before = kb.matrix.copy()
    result = run(kb, None, method, progress=lambda *step: steps.append(step))
    assert result.cells.tolist() == np.argwhere(before == MISSING).tolist()
    assert steps == sorted(steps) and steps[-1][0] == steps[-1][1]
    assert (kb.matrix == before).all()


@pytest.mark.parametrize("method", METHODS)
def test_a_complete_table_has_nothing_to_fill(method):
    assert list(run(world(10, missing=0), None, method)) == []


def test_a_feature_without_values_is_passed_over_or_refused():
    kb = world(30)
    kb = replace(kb, features=(*kb.features[:-1], Feature("empty", "Empty", values=())))
    kb.matrix[:, -1] = MISSING
    assert impute(kb).cells[:, 1].max() == len(kb.features) - 2
    with pytest.raises(UserError, match="empty has no values"):
        impute(kb, kb.cells([("l0", "empty")]))


def test_bad_requests_are_explained(monkeypatch):
    with pytest.raises(UserError, match="Choose one of: best"):
        impute(world(5), method="oracle")
    with pytest.raises(UserError, match="seed"):
        impute(world(5), seed=-1)
    monkeypatch.setattr(columns, "MAX_SIDE", 20)
    with pytest.raises(UserError, match="up to 20 languages"):
        impute(world(21))


def test_confidence_levels():
    assert [confidence(p) for p in (0.3, 0.69, 0.7, 0.89, 0.9, 1)] == ["low", "low", "medium", "medium", "high", "high"]


def test_no_input_of_the_forest_gives_a_training_value_away():
    kb = world(200, missing=0)
    coin = kb.feature_index["coin"]
    kb.matrix[:, coin] = np.random.default_rng(1).integers(2, size=200)
    forest = RandomForestClassifier(40, oob_score=True, random_state=0)
    assert forest.fit(Inputs(kb).of(coin, np.arange(200)), kb.matrix[:, coin]).oob_score_ < 0.68
