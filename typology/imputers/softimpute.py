"""SoftImpute (Mazumder, Hastie and Tibshirani 2010): fill the gaps, shrink the singular values, repeat."""

import numpy as np

from typology.imputers import wording
from typology.imputers.base import Estimate, Floats, Task, group_rows
from typology.imputers.columns import Columns

MAX_STEPS = 60
TOLERANCE = 3e-3


def complete(task: Task, shrinkage: float = 0.035) -> Estimate:
    """`shrinkage` is a share of the largest singular value, so that one setting suits tables of any size."""
    columns = Columns(task.kb)
    scores = columns.rate + _low_rank(task, columns, shrinkage)
    probabilities = task.blank()
    for feature, rows in group_rows(task.cells[:, 1]).items():
        own = scores[task.cells[rows, 0], columns.of(feature)]
        probabilities[rows, : columns.sizes[feature]] = columns.distribution(feature, own)

    def explain(row: int, value: int) -> str:
        overall = wording.overall(task.kb, task.cells[row, 1], value)
        return f"Read from a low-rank fit to the table of all languages and features. {overall}"

    return Estimate(probabilities, explain)


def _low_rank(task: Task, columns: Columns, shrinkage: float) -> Floats:
    centred = columns.centred()
    threshold = shrinkage * np.sqrt(np.linalg.eigvalsh(centred.T @ centred).max(initial=0))
    fit = previous = np.zeros_like(centred)
    for step in range(MAX_STEPS):
        ahead = fit + step / (step + 3) * (fit - previous)  # Nesterov's momentum: the same optimum in far fewer steps
        previous, fit = fit, _shrink(np.where(columns.known, centred, ahead), threshold)
        task.progress(step + 1, MAX_STEPS + 1)
        if np.linalg.norm(fit - previous) <= TOLERANCE * np.linalg.norm(fit):
            break
    task.progress(MAX_STEPS + 1, MAX_STEPS + 1)
    return fit


def _shrink(matrix: Floats, threshold: float) -> Floats:
    """Soft-thresholds the singular values by way of the Gram matrix, which is much cheaper than an SVD."""
    squares, vectors = np.linalg.eigh(matrix.T @ matrix)
    kept = squares > threshold**2
    vectors, factors = vectors[:, kept], 1 - threshold / np.sqrt(squares[kept])
    return (matrix @ (vectors * factors)) @ vectors.T
