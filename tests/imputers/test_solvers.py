import numpy as np
from sklearn.linear_model import LogisticRegression

from tests.imputers.worlds import world
from typology.imputers.base import Task
from typology.imputers.columns import Columns
from typology.imputers.kernels import AREA, BLOCK, FAMILY, Geometry
from typology.imputers.kin import Kin
from typology.imputers.softimpute import complete
from typology.imputers.solvers import GaussianProcess, Logistic


def test_gaussian_process_leaves_a_row_out_exactly():
    rng = np.random.default_rng(0)
    x, targets = rng.random(14), rng.normal(size=(12, 2)).astype(np.float32)
    kernel = np.exp(-np.abs(x[:, None] - x[:12])).astype(np.float32)
    process = GaussianProcess(kernel[:12], 0.3, targets)
    rows, without = [3, 12, 13], [3, 5, -1]
    means, variances = process.predict(kernel[rows], np.array(without))
    for row, out, mean, variance in zip(rows, without, means, variances, strict=True):
        rest = np.flatnonzero(np.arange(12) != out)
        weights = np.linalg.solve(kernel[np.ix_(rest, rest)] + 0.3 * np.eye(len(rest)), kernel[row, rest])
        np.testing.assert_allclose(mean, weights @ targets[rest], atol=1e-4)
        np.testing.assert_allclose(variance, 1 - weights @ kernel[row, rest], atol=1e-4)
    np.testing.assert_allclose(process.left_out()[3], means[0], atol=1e-4)


def test_logistic_matches_scikit_learn_and_its_refits():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(80, 6)).astype(np.float32)
    y, model = x[:, 0] + rng.normal(size=80) > 0, LogisticRegression(fit_intercept=False, tol=1e-8)
    ours = Logistic(x, y, 0.0)
    np.testing.assert_allclose(ours.weights, model.fit(x, y).coef_[0], atol=0.02)
    refits = [model.fit(np.delete(x, n, 0), np.delete(y, n)).decision_function(x[[n]])[0] for n in range(20)]
    np.testing.assert_allclose(ours.predict(x[:20], np.arange(20)), refits, atol=0.05)
    assert np.abs(ours.predict(x[:20], np.full(20, -1)) - refits).max() > 0.15


def test_logistic_converges_from_a_confidently_wrong_start():
    x, y = np.full((500, 1), 3, np.float32), np.arange(500) % 2 == 0
    assert abs(8 + 3 * Logistic(x, y, 8.0).weights[0]) < 0.1


def test_softimpute_reaches_the_fixed_point_of_the_textbook_iteration():
    kb = world(60)
    columns, task = Columns(kb), Task.prepare(kb, None, 0, None)
    centred = fit = columns.centred()
    threshold = 0.2 * np.linalg.norm(centred, 2)
    for _ in range(300):
        u, s, vt = np.linalg.svd(np.where(columns.known, centred, fit), full_matrices=False)
        fit = u * np.maximum(s - threshold, 0) @ vt
    first = task.cells[:, 1] == 0
    expected = (fit + columns.rate)[task.cells[first, 0], 0].clip(0, 1)
    np.testing.assert_allclose(complete(task, 0.2).probabilities[first, 1], expected, atol=0.02)


def test_blocks_are_bounded_and_cover_each_language_once():
    known = np.arange(900) % 10 > 0
    blocks = list(Geometry(world(900).languages).blocks(known))
    assert sorted(np.concatenate([block.members for block in blocks])) == list(range(900))
    for members, sources in blocks:
        inside = members[known[members]]
        assert len(inside) < len(sources) == BLOCK and known[sources].all()
        assert sources[: len(inside)].tolist() == inside.tolist()


def test_kernel_weights_are_learned_per_type():
    kb = world(200)
    features = tuple(type(f)(f.id, f.name, f.id, f.values) for f in kb.features[:2])
    kb = type(kb)("Two", "", kb.languages, features, kb.matrix[:, :2])
    areal, inherited = Kin(kb, Columns(kb), np.random.default_rng(0)).weights
    assert areal[AREA].sum() > 5 * areal[FAMILY].sum()
    assert inherited[FAMILY].sum() > 5 * inherited[AREA].sum()
