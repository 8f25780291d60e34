"""A knowledge base as a 0/1 matrix, so that binary and multi-valued features share one piece of arithmetic."""

from functools import cached_property

import numpy as np

from typology.imputers.base import Floats, Indexes, value_counts
from typology.kb import MISSING, KnowledgeBase

FEW_LANGUAGES = 30


class Columns:
    """One column for a feature with two values (is it the second?), and one per value for any other feature."""

    def __init__(self, kb: KnowledgeBase) -> None:
        self.sizes = value_counts(kb)
        self.widths = np.where(self.sizes == 2, 1, self.sizes)
        self.starts = np.cumsum(self.widths) - self.widths
        self.feature = np.repeat(np.arange(len(self.sizes)), self.widths)
        self.value = np.arange(len(self.feature)) - self.starts[self.feature] + (self.sizes == 2)[self.feature]
        cells = kb.matrix[:, self.feature]
        self.known = cells != MISSING
        self.ones = cells == self.value
        # One imagined language, spread evenly over the values, keeps every rate inside (0, 1).
        even = 1 / np.maximum(self.sizes[self.feature], 2)
        self.rate = ((self.ones.sum(axis=0) + even) / (self.known.sum(axis=0) + 1)).astype(np.float32)
        self.spread = np.sqrt(self.rate * (1 - self.rate))
        self.documented = (kb.matrix != MISSING).sum(axis=0)

    def of(self, feature: int) -> slice:
        return slice(self.starts[feature], self.starts[feature] + self.widths[feature])

    def centred(self) -> Floats:
        """Each value minus its column's rate, and zero where unknown."""
        return (self.ones - self.rate) * self.known

    def distribution(self, feature: int, scores: Floats) -> Floats:
        """Scores for a feature's columns, each roughly a probability, as probabilities of its values."""
        if self.sizes[feature] == 2:
            second = np.clip(scores, 0, 1)
            return np.hstack([1 - second, second])
        scores = np.maximum(scores, 1e-6)
        return scores / scores.sum(axis=1, keepdims=True)

    @cached_property
    def ties(self) -> Floats:
        """Phi between each pair of columns over the languages that have both, shrunk where those are few.

        Zero within a feature: its own values must never count as evidence for it.
        """
        known, ones = self.known.astype(np.float32), self.ones.astype(np.float32)
        n, both, first = known.T @ known, ones.T @ ones, ones.T @ known
        spread = first * (n - first)
        phi = (n * both - first * first.T) / np.sqrt(np.maximum(spread * spread.T, 1))
        phi[self.feature[:, None] == self.feature] = 0
        return phi * n / (n + FEW_LANGUAGES)

    def anchors(self, feature: int, count: int) -> Indexes:
        """Up to `count` columns most closely tied to any of the feature's, strongest first."""
        return strongest(np.abs(self.ties[self.of(feature)]).max(axis=0, initial=0), count)


def strongest(strengths: Floats, count: int) -> Indexes:
    return np.argsort(-strengths, kind="stable")[: min(count, np.count_nonzero(strengths))]
