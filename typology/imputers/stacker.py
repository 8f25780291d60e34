"""Last stage of `best`: one calibrated probability from the signals, learned on known cells that they left out."""

import warnings

import numpy as np
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from typology.imputers.base import Floats
from typology.imputers.solvers import Logistic

NETWORK_ROWS = 20_000  # on fewer, a weighted mean of the estimates does as well
UPDATES, BATCH = 3000, 1024
PRIOR = np.array([0.5, 0, 0, 0.5], np.float32)  # the weight of each estimate before any cell has been seen
PRIOR_SPREAD = 0.2


class Stacker:
    """Takes rows of `Signals.of`. A small network lets the weights depend on how much is known about a language."""

    def __init__(self, lessons: list[tuple[Floats, np.ndarray]], seed: int) -> None:
        self._weights, self._network = PRIOR, None
        if not lessons:
            return
        signals, outcomes = map(np.concatenate, zip(*lessons, strict=True))
        estimates = signals[:, : len(PRIOR)]
        self._weights = PRIOR + PRIOR_SPREAD * Logistic(PRIOR_SPREAD * estimates, outcomes, estimates @ PRIOR).weights
        if len(signals) >= NETWORK_ROWS and 0 < outcomes.mean() < 1:
            epochs = min(40, UPDATES * BATCH // len(signals) + 1)
            network = MLPClassifier(
                (64,), alpha=0.01, batch_size=BATCH, learning_rate_init=0.003, max_iter=epochs, random_state=seed
            )
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # the epochs are a budget
                self._network = make_pipeline(StandardScaler(), network).fit(signals, outcomes)

    def predict(self, signals: Floats) -> Floats:
        blend = expit(signals[:, : len(PRIOR)] @ self._weights)
        if self._network is None:
            return blend
        return 0.25 * blend + 0.75 * self._network.predict_proba(signals)[:, 1]
