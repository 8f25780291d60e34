"""Predict cells of a knowledge base. Light to import: numpy and the chosen method load on the first call."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from annolect.errors import UserError

if TYPE_CHECKING:
    from typology.imputers.base import Imputation, Progress
    from typology.knowledge_base import Cells, KnowledgeBase

# name -> (module, function, description). Each function takes a `base.Task` and returns a `base.Estimate`.
_REGISTRY = {
    "best": ("best", "stacked", "relatives, neighbours and the language's other features, combined and calibrated"),
    "random": ("rates", "draw", "a random draw at the feature's overall rates"),
    "majority": ("rates", "majority", "the feature's most common value"),
    "knn-cosine": ("knn", "by_cosine", "a vote of the languages with the most similar features"),
    "knn-family": ("knn", "by_family", "a vote of the nearest relatives"),
    "knn-area": ("knn", "by_area", "a vote of the nearest languages on the map"),
    "softimpute": ("softimpute", "complete", "low-rank matrix completion"),
    "forest": ("forest", "forests", "one random forest per feature"),
}
METHODS = tuple(_REGISTRY)
DESCRIPTIONS = {name: description for name, (_, _, description) in _REGISTRY.items()}
DEFAULT_METHOD = "best"
# Where Wang, Ng, Khan and Lee state a setting that differs from our default.
PAPER_SETTINGS = {"knn-cosine": {"k": 3}, "knn-family": {"k": 6}, "knn-area": {"k": 6}, "forest": {"trees": 500}}
# Plurality votes over an item's evidence, which the main table sets beside the methods: name -> block, or all blocks.
VOTES = {"vote-anchors": "anchors", "vote-family": "family", "vote-area": "area", "vote": None}
PROTOCOLS = {
    "cells": "only the scored cells are hidden",
    "type": "each scored language has lost all features of the scored type",
    "language": "each scored language has lost all its features",
}


def impute(
    kb: KnowledgeBase,
    cells: Cells | None = None,
    *,
    method: str = DEFAULT_METHOD,
    seed: int = 0,
    progress: Progress | None = None,
    as_published: bool = False,
    **settings: Any,
) -> Imputation:
    """Predict `cells`, an (n, 2) array of language and feature indexes, or every gap if there are none.

    The cells are hidden before the method sees the knowledge base, so their values cannot affect any result.
    `settings`, such as `k` for the kNN methods, override the tuned defaults, or with `as_published` the paper's.
    """
    if method not in _REGISTRY:
        raise UserError(f"There is no method called {method!r}. Choose one of: {', '.join(METHODS)}.")
    if not 0 <= seed < 2**32:
        raise UserError(f"The seed must be between 0 and {2**32 - 1}.")
    from typology.imputers.base import Imputation, Task

    settings = (PAPER_SETTINGS.get(method, {}) if as_published else {}) | settings
    module, function, _ = _REGISTRY[method]
    task = Task.prepare(kb, cells, seed, progress)
    if not len(task.cells):
        module, function, settings = "rates", "majority", {}  # nothing to predict, so nothing worth fitting
    return Imputation(task, getattr(import_module(f"{__name__}.{module}"), function)(task, **settings))
