"""Does confidence tell how often an answer is right?"""

from dataclasses import dataclass

import numpy as np

from evaluation.statistics.estimate import Estimate
from evaluation.statistics.intervals import Bools, Bootstrap, Floats, Ints, clustered_share, prior_weights, renumber

BINS = 10
NO_PROBABILITY = "no answer has a confidence"


@dataclass(frozen=True)
class Forecasts:
    """Answers with the probability that each was given of being right. Several may be about one item."""

    probability: Floats
    right: Bools
    item: Ints

    @property
    def _bin(self) -> Ints:
        return np.minimum((self.probability * BINS + 1e-9).astype(np.int64), BINS - 1)

    def _accuracy(self, rows: Bools) -> Estimate:
        return clustered_share(self.right[rows], self.item[rows], empty="no answers")

    def brier(self) -> Estimate:
        """The mean squared gap between the probability and being right (1) or wrong (0). Lower is better."""
        return clustered_share((self.probability - self.right) ** 2, self.item, empty=NO_PROBABILITY)

    def ece(self) -> Estimate:
        """Expected calibration error: the mean gap between probability and accuracy over ten equal bins.

        Noise can only add to a sum of absolute gaps, so plain bootstrap draws would never reach 0 for a calibrated
        model. The lower end comes instead from how much noise inflates the sum. The interval errs on the wide side.
        """
        if not len(self.item):
            return Estimate.undefined(NO_PROBABILITY)
        unit, n = renumber(self.item)
        bootstrap, (good, bad) = Bootstrap(n), prior_weights()
        gaps = bootstrap.counts(self._bin, BINS, item=unit, weights=self.right - self.probability)
        gaps /= bootstrap.sums(np.ones(len(unit)), item=unit)
        value, noise = float(np.abs(gaps[:, 0]).sum()), gaps[:, 1:] - gaps[:, :1]
        # A gap within its own noise may be noise altogether, and is shrunk to 0.
        likely = np.sign(gaps[:, :1]) * np.sqrt(np.maximum(gaps[:, :1] ** 2 - 2 * noise.var(1, keepdims=True), 0))
        inflation = (np.abs(likely + noise) - np.abs(likely)).sum(0)
        low = np.quantile(value - inflation - good[1:] / n, 0.025)
        high = np.quantile(value - (noise * np.sign(gaps[:, :1])).sum(0) + bad[1:] / n, 0.975)
        return Estimate(value, min(max(float(low), 0), value), max(min(float(high), 1), value), len(unit))

    def reliability(self) -> list[tuple[int, float | None, Estimate]]:
        """Every bin, empty or not: its number, its mean probability and its accuracy."""
        bins = self._bin
        members = [bins == index for index in range(BINS)]
        return [
            (index, float(self.probability[rows].mean()) if rows.any() else None, self._accuracy(rows))
            for index, rows in enumerate(members)
        ]

    def coverage(self, asked: int) -> list[tuple[float, Estimate]]:
        """Accuracy of the surest answers against their share of the `asked`. Equally sure answers enter together."""
        cuts = np.unique(self.probability)
        if len(cuts) > BINS:
            cuts = np.unique(np.quantile(self.probability, np.arange(BINS) / BINS, method="lower"))
        kept = [self.probability >= cut for cut in cuts[::-1]]
        return [(int(rows.sum()) / asked, self._accuracy(rows)) for rows in kept]
