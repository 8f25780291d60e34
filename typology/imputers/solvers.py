"""Two regressions that can predict a training row as if it had been left out, without being fitted again.

That is what lets `best` train its last stage on honest predictions of known cells, while every model keeps all data.
"""

import numpy as np
from scipy.linalg import lapack
from scipy.special import expit

from typology.imputers.base import Floats, Indexes

NEWTON_STEPS = 15
CLOSE_ENOUGH = 0.3  # in log odds; Newton's next step would be about its square


def inverse_root(matrix: Floats) -> Floats:
    """R such that R.T @ R is the inverse of a positive definite matrix, which is overwritten."""
    factor, failed = lapack.spotrf(matrix.T, lower=True, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("The matrix is not positive definite.")
    return lapack.strtri(factor, lower=True, overwrite_c=True)[0]


class GaussianProcess:
    """Regression of each column of `targets`, with a zero mean (Rasmussen and Williams 2006, 2.2 and 5.4.2)."""

    def __init__(self, kernel: Floats, noise: float, targets: Floats) -> None:
        self._targets, self._prior = targets, kernel.diagonal().max()
        self._root = inverse_root(kernel + np.float32(noise) * np.eye(len(kernel), dtype=np.float32))
        self._precision = np.einsum("ij,ij->j", self._root, self._root)
        self.weights = self._root.T @ (self._root @ targets)

    def left_out(self) -> Floats:
        """For each training row, what the others say."""
        return self._targets - self.weights / self._precision[:, None]

    def predict(self, kernel: Floats, without: Indexes) -> tuple[Floats, Floats]:
        """Means and variances from a rows x training kernel; each row ignores the training row `without` (-1: none)."""
        whitened = kernel @ self._root.T
        influence = np.einsum("ij,ji->i", whitened, self._root[:, without]) * (without >= 0)
        share = influence / self._precision[without]
        variance = self._prior - np.einsum("ij,ij->i", whitened, whitened) + share * influence
        return kernel @ self.weights - share[:, None] * self.weights[without], variance


class Logistic:
    """Logistic regression with a standard normal prior on each weight: scale an input to say how much it may count."""

    def __init__(self, inputs: Floats, outcomes: np.ndarray, offset: Floats | float) -> None:
        self._inputs, self._outcomes, self._offset = inputs, outcomes.astype(np.float32), offset
        self.weights = np.zeros(inputs.shape[1], np.float32)
        for _ in range(NEWTON_STEPS):
            if self._newton_step() < CLOSE_ENOUGH:
                break

    def _fitted(self) -> Floats:
        return expit(self._offset + self._inputs @ self.weights)

    def _loss(self, weights: Floats) -> float:
        margins = (1 - 2 * self._outcomes) * (self._offset + self._inputs @ weights)
        return np.logaddexp(0, margins).sum() + weights @ weights / 2

    def _newton_step(self) -> float:
        fitted = self._fitted()
        scaled = self._inputs * np.sqrt(fitted * (1 - fitted))[:, None]
        self._root = inverse_root(scaled.T @ scaled + np.eye(len(self.weights), dtype=np.float32))
        step = self._root.T @ (self._root @ (self._inputs.T @ (self._outcomes - fitted) - self.weights))
        size, before = np.abs(self._inputs @ step).max(initial=0), self._loss(self.weights)
        for _ in range(8):  # a full step can overshoot where an input all but decides the outcome
            if self._loss(self.weights + step) <= before:
                break
            step /= 2
        self.weights += step
        return size

    def predict(self, inputs: Floats, without: Indexes) -> Floats:
        """Log odds less the offset; each row ignores the training row `without` (-1: none).

        Leaving a row out is one Newton step from the full fit (Rad and Maleki 2020).
        """
        scores, rows = inputs @ self.weights, np.flatnonzero(without >= 0)
        twins = without[rows]
        fitted, whitened = self._fitted()[twins], self._inputs[twins] @ self._root.T
        leverage = fitted * (1 - fitted) * np.square(whitened).sum(axis=1)
        overlap = np.einsum("ij,ij->i", inputs[rows] @ self._root.T, whitened)
        scores[rows] += overlap * (fitted - self._outcomes[twins]) / np.maximum(1 - leverage, 0.05)
        return scores
