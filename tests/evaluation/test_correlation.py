import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import kendalltau, spearmanr
from sklearn.metrics import roc_auc_score

from evaluation.statistics.correlation import auroc, kendall, spearman
from evaluation.statistics.ranks import auroc_influence, kendall_influence, spearman_influence
from tests.evaluation import studies

VALUES = st.integers(0, 4).map(float) | st.integers(-50, 50).map(lambda n: n / 8) | st.just(np.nan)


@pytest.mark.filterwarnings("error")
@given(st.lists(st.tuples(VALUES, VALUES, st.integers(0, 3)), max_size=25))
def test_the_values_equal_scipy_and_scikit_learn_or_say_why_not(rows):
    x, y, item = np.array(rows, dtype=float).reshape(-1, 3).T
    known, item = ~np.isnan(x + y), item.astype(int)
    a, b = x[known], y[known]
    defined = len(a) >= 4 and np.ptp(a) and np.ptp(b)
    for found, library in ((spearman(x, y, item).estimate, spearmanr), (kendall(x, y, item), kendalltau)):
        assert found.value == (pytest.approx(library(a, b).statistic) if defined else None)
        assert found.reason or -1 <= found.low <= found.value <= found.high <= 1
    area = auroc(x, np.where(np.isnan(y), np.nan, y > 1), item)
    assert area.value == (pytest.approx(roc_auc_score(b > 1, a)) if len(set(b > 1)) == 2 else None)


def test_an_influence_is_what_one_more_such_observation_does():
    rng = np.random.default_rng(0)
    x = rng.integers(9, size=4000).astype(float)
    y = np.round(x / 3 + rng.normal(size=4000))
    cases = [
        (spearman_influence(x, y, np.zeros(4000, int))[1], lambda a, b: spearmanr(a, b).statistic),
        (kendall_influence(x, y)[1], lambda a, b: kendalltau(a, b).statistic),
        (auroc_influence(x, y > 1)[1], lambda a, b: roc_auc_score(b > 1, a)),
    ]
    for influence, statistic in cases:
        moved = [statistic(np.append(x, x[at]), np.append(y, y[at])) - statistic(x, y) for at in range(8)]
        assert influence[:8] == pytest.approx(moved, rel=0.01, abs=1e-6)


def test_faithbenchs_detectors_against_people(data_dir):
    table = studies.faithbench(data_dir)
    for name in studies.DETECTORS:
        known = table.dropna(subset=name)
        score, sound, item = table[name].to_numpy(float), 1 - table["unwanted"].to_numpy(), table["item"].to_numpy()
        assert auroc(score, sound, item).value == pytest.approx(roc_auc_score(1 - known["unwanted"], known[name]))
        assert kendall(score, sound, item).value == pytest.approx(-kendalltau(known[name], known["unwanted"]).statistic)


def test_roscoes_two_scales(data_dir):
    chains = studies.roscoe(data_dir, "esnli-overall")
    x, y = (chains[name].to_numpy(float) for name in ("Overall Quality", "Coherency"))
    found, expected = spearman(x, y), spearmanr(x, y)
    assert (found.estimate.value, found.p) == pytest.approx((expected.statistic, expected.pvalue), rel=1e-6, abs=0)


def test_intervals_cover_where_pairs_on_one_item_are_alike():
    rng = np.random.default_rng(0)

    def figures(items):
        item = np.repeat(np.arange(items), 4)
        shared, judged, rated = (rng.normal(size=items)[item] + rng.normal(size=len(item)) / 2 for _ in range(3))
        x, y = shared + judged, np.clip(np.round(shared + rated), -2, 2)
        return spearman(x, y, item).estimate, kendall(x, y, item), auroc(x, y > 0, item)

    truth = [one.value for one in figures(50_000)]
    held = [[one.low <= true <= one.high for one, true in zip(figures(50), truth, strict=True)] for _ in range(500)]
    assert np.mean(held, 0) == pytest.approx([0.95] * 3, abs=0.03)
