"""The two baselines that know nothing about the language."""

import numpy as np

from typology.imputers import wording
from typology.imputers.base import Estimate, Task, rates


def majority(task: Task) -> Estimate:
    probabilities = task.blank()
    for feature, rows in task.by_feature():
        shares = rates(task.kb, feature)
        probabilities[rows, : len(shares)] = shares
    return Estimate(probabilities, lambda row, value: wording.overall(task.kb, task.cells[row, 1], value))


def draw(task: Task) -> Estimate:
    probabilities, explain, _ = majority(task)
    bounds = probabilities.cumsum(axis=1, dtype=float)
    chance = np.random.default_rng(task.seed).random(len(task.cells)) * bounds[:, -1]
    choice = (bounds <= chance[:, None]).sum(axis=1)
    return Estimate(probabilities, lambda row, value: f"Drawn at random. {explain(row, value)}", choice)
