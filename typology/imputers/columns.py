"""A knowledge base as a 0/1 matrix, so that binary and multi-valued features share one piece of arithmetic."""

import numpy as np

from annolect.errors import UserError
from typology.imputers.base import Floats, Indexes, value_counts
from typology.knowledge_base import MISSING, KnowledgeBase

FEW_LANGUAGES = 30
MAX_SIDE = 12_000  # the methods hold square tables of languages and of columns; beyond this they outgrow a laptop


class Columns:
    """One column for a feature with two values (is it the second?), and one per value for any other feature."""

    def __init__(self, kb: KnowledgeBase) -> None:
        self.sizes = value_counts(kb)
        self.widths = np.where(self.sizes == 2, 1, self.sizes)
        if max(len(kb.languages), self.widths.sum()) > MAX_SIDE:
            raise UserError(
                f"This method takes up to {MAX_SIDE:,} languages and as many feature values; {kb.name} has "
                f"{len(kb.languages):,} and {self.widths.sum():,}. Use knn-family or knn-area, or a part of the data."
            )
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

    def ties(self, languages: Indexes | slice = slice(None)) -> Floats:
        """The size of phi between each pair of columns, over the languages that have both; shrunk where those are few.

        Zero within a feature: its own values must never count as evidence for it.
        """
        known, ones = self.known[languages].astype(np.float32), self.ones[languages].astype(np.float32)
        n, both, first = known.T @ known, ones.T @ ones, ones.T @ known
        spread = first * (n - first)
        phi = np.abs(n * both - first * first.T) / np.sqrt(np.maximum(spread * spread.T, 1))
        phi[self.feature[:, None] == self.feature] = 0
        return phi * n / (n + FEW_LANGUAGES)


def strongest(ties: Floats, count: int) -> tuple[Indexes, Floats]:
    """From some rows of `Columns.ties`: up to `count` columns most closely tied to any of them, and how closely."""
    strengths = ties.max(axis=0)
    anchors = np.argsort(-strengths, kind="stable")[: min(count, np.count_nonzero(strengths))]
    return anchors, strengths[anchors]
