import numpy as np

from evaluation.statistics.consensus import dawid_skene, majority, ties
from evaluation.statistics.ratings import NONE
from tests.evaluation.simulate import noisy, ratings_from


def test_a_tie_has_no_majority_and_is_counted():
    ratings = ratings_from(np.array([[0, 0, 1, 2], [0, 1, -1, -1], [1, 0, 0, 1], [-1, -1, -1, -1], [2, -1, -1, -1]]), 3)
    assert majority(ratings).tolist() == [0, NONE, NONE, NONE, 2]
    assert ties(ratings, majority(ratings)) == 2


def test_dawid_skene_learns_whom_to_trust():
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=600)
    ratings = ratings_from(noisy(rng, np.repeat(truth[:, None], 5, 1), np.array([0.95, 0.9, 0.4, 0.4, 0.4]), 3), 3)
    fit = dawid_skene(ratings)
    assert (fit.answers == truth).mean() > 0.92 > (majority(ratings) == truth).mean() + 0.08
    assert fit.rate(0, 1, 1) > 0.8 > 0.5 > fit.rate(4, 1, 1)
