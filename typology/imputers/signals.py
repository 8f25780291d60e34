"""Second stage of `best`: estimates of a cell that also use the language's other features.

They are made for *profiles*. With n languages, profile i is language i as the knowledge base has it, and profile n + i
is the same language with much of its data withheld, as it would be at a real gap. A profile's own language is always
left out of the models that predict it.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import logit

from typology.imputers.base import Floats, Indexes
from typology.imputers.columns import Columns, strongest
from typology.imputers.kin import Kin, submatrix
from typology.imputers.solvers import GaussianProcess, Logistic

# How many of a column's strongest anchors enter its regression in each form.
VALUES, SURPRISES, STATES, PAIRS = 80, 30, 20, 8
LIKENESS_ANCHORS = 60
LIKENESS_NOISE = 0.15
KIN_WEIGHT, KIN_SPREAD = 0.6, 0.3  # the prior for the first stage's weight in a regression


class Drivers(NamedTuple):
    """Per profile and column, what the regression leaned on."""

    anchor: Indexes  # [..., 0] is the known anchor that speaks most against the column, [..., 1] most for it
    pull: Floats  # their contributions, in log odds
    kin: Floats  # the first stage's contribution


def log_odds(probability: Floats, margin: float = 0.02) -> Floats:
    return logit(np.clip(probability, margin, 1 - margin))


class Signals:
    def __init__(self, columns: Columns, kin: Kin, estimates: Floats, thinned: np.ndarray) -> None:
        self._columns, self._kin, self._estimates = columns, kin, np.asfortranarray(estimates)
        self._languages = len(estimates)
        known = np.vstack([columns.known, thinned[:, columns.feature]])
        ones, expected = np.tile(columns.ones, (2, 1)), np.tile(estimates, (2, 1))
        # Column-major, as everything below reads a few whole columns.
        self._sign = np.asfortranarray(known * (2 * ones.astype(np.int8) - 1))
        self._filled = np.asfortranarray((np.where(known, ones, expected) - columns.rate) / columns.spread)
        self._surprise = np.asfortranarray(known * (ones - expected))
        self._centred = known * (ones - columns.rate)
        self._products = self._centred @ self._centred[: self._languages].T
        self._squares = np.square(self._centred).sum(axis=1)
        of_type = (kin.types[columns.feature, None] == np.arange(len(kin.weights))).astype(np.float32)
        self._totals = [
            part @ of_type
            for part in (
                known / columns.widths[columns.feature].astype(np.float32),
                self._surprise,
                np.square(self._surprise),
            )
        ]

    def of(self, feature: int, profiles: Indexes, kernel: Floats, ties: Floats) -> tuple[Floats, Drivers]:
        """Profiles x the feature's columns x signals. The first four signals are estimates, in log odds."""
        own, languages = self._columns.of(feature), profiles % self._languages
        per_column = [
            self._regressions(column, profiles, *strongest(ties[[column]], VALUES))
            for column in range(own.start, own.stop)
        ]
        regressions, *drivers = (np.stack(part, axis=1) for part in zip(*per_column, strict=True))
        likeness, support = self._likeness(feature, profiles, kernel, *strongest(ties[own], LIKENESS_ANCHORS))
        shared = np.hstack([support, self._about_profiles(feature, profiles)])
        parts = [
            log_odds(likeness)[..., None],
            log_odds(self._estimates[languages, own])[..., None],
            regressions,
            likeness[..., None],
            np.repeat(shared[:, None], likeness.shape[1], axis=1),
        ]
        return np.concatenate(parts, axis=2, dtype=np.float32), Drivers(*drivers)

    def _regressions(
        self, column: int, profiles: Indexes, anchors: Indexes, ties: Floats
    ) -> tuple[Floats, Indexes, Floats, Floats]:
        """Two logistic regressions on the column's anchors, without and with the first stage; then `Drivers`."""
        columns = self._columns
        sources = np.flatnonzero(columns.known[:, column])
        without, outcomes = self._positions(sources, profiles), columns.ones[sources, column]
        train, asked = (self._inputs(column, anchors, ties, rows) for rows in (sources, profiles))
        base = logit(columns.rate[column])
        alone = base + Logistic(train[:, 1:], outcomes, base).predict(asked[:, 1:], without)
        prior = KIN_WEIGHT / KIN_SPREAD
        model = Logistic(train, outcomes, base + prior * train[:, 0])
        joint = base + prior * asked[:, 0] + model.predict(asked, without)
        signs = self._sign[:, anchors][profiles]
        held = np.abs(signs) * ties
        coverage = [held.max(axis=1, initial=0), (held**2).sum(axis=1), held @ ties / (ties @ ties + 1e-6)]
        signals = np.column_stack([alone, joint, np.full(len(profiles), base), *coverage])
        pulls = _per_anchor((asked - train.mean(axis=0)) * model.weights, len(anchors)) * (signs != 0)
        pulls, anchors = np.pad(pulls, ((0, 0), (1, 0))), np.append(-1, anchors)
        ends = np.column_stack([pulls.argmin(axis=1), pulls.argmax(axis=1)])
        kin = asked[:, 0] * (prior + model.weights[0])
        return signals, anchors[ends].astype(np.int32), np.take_along_axis(pulls, ends, axis=1), kin

    def _inputs(self, column: int, anchors: Indexes, ties: Floats, profiles: Indexes) -> Floats:
        """The first stage, a constant, then the anchors in four forms, each scaled by its tie to the column.

        Values are filled in by the first stage; surprises are what it failed to foresee; states (yes, no) and pairs
        of states carry logical ties, such as "SOV excludes object after verb".
        """
        scale, rate = ties**0.7, self._columns.rate[column]
        kin = log_odds(self._estimates[profiles % self._languages, column], 0.03) - log_odds(rate, 0.03)
        near, signs = anchors[:SURPRISES], self._sign[:, anchors[:STATES]][profiles] * scale[:STATES]
        first, second = np.triu_indices(min(PAIRS, len(anchors)), 1)
        forms = [
            self._filled[:, anchors][profiles] * (0.35 * scale),
            self._surprise[:, near][profiles] * (0.45 * scale[:SURPRISES] / self._columns.spread[near]),
            2 * np.maximum(signs, 0),
            2 * np.minimum(signs, 0),
            signs[:, first] * signs[:, second],
        ]
        return np.column_stack([KIN_SPREAD * kin, np.ones_like(kin), *forms])

    def _likeness(
        self, feature: int, profiles: Indexes, kernel: Floats, anchors: Indexes, ties: Floats
    ) -> tuple[Floats, Floats]:
        """A Gaussian process in which a relative or neighbour counts for more the more it resembles the language.

        Also how well supported each estimate is: its variance, and the closeness of the languages that have a value.
        """
        own = self._columns.of(feature)
        points = self._filled[:, anchors] * (0.8 * ties / np.sqrt(ties @ ties + 1e-6))
        means, support = np.zeros((len(profiles), own.stop - own.start), np.float32), np.zeros((len(profiles), 3))
        for members, sources in self._kin.geometry.blocks(self._columns.known[:, own.start]):
            rows = np.flatnonzero(np.isin(profiles % self._languages, members, kind="table"))
            if rows.size:
                both = np.concatenate([sources, profiles[rows]])
                close = submatrix(kernel, both % self._languages, sources)
                full = self._resemblance(close, points, own, both, sources)
                process = GaussianProcess(full[: len(sources)], LIKENESS_NOISE, self._centred[sources, own])
                without = self._positions(sources, profiles[rows])
                means[rows], variance = process.predict(full[len(sources) :], without)
                others = close[len(sources) :] * (without[:, None] != np.arange(len(sources))) / kernel[0, 0]
                support[rows] = np.column_stack([variance, others.max(axis=1), np.log1p(np.square(others).sum(axis=1))])
        return means + self._columns.rate[own], support

    def _resemblance(self, close: Floats, points: Floats, own: slice, rows: Indexes, sources: Indexes) -> Floats:
        """`close`, raised by likeness on the feature's anchors and overall. `rows` starts with `sources`."""
        size, points, values = len(sources), points[rows], self._centred[rows, own]
        halves = np.square(points).sum(axis=1) / 2
        on_anchors = np.exp(points @ points[:size].T - halves[:, None] - halves[:size])
        # The feature itself is taken out, or languages would be alike for agreeing on the answer.
        cosines = submatrix(self._products, rows, sources) - np.dot(values, values[:size].T)
        lengths = np.sqrt(self._squares[rows] - np.square(values).sum(axis=1) + 1)
        overall = np.exp(cosines * (2 / lengths[:, None]) / lengths[:size] - 2)
        np.fill_diagonal(overall, 1)
        return 0.3 * close + on_anchors * (0.3 + 0.3 * close + overall * (0.5 + 0.7 * close))

    def _about_profiles(self, feature: int, profiles: Indexes) -> Floats:
        """How much else is known of each profile, and how it tends to depart from its relatives and neighbours."""
        own, kind = self._columns.of(feature), self._kin.types[feature]
        surprise, has = self._surprise[profiles, own], self._sign[profiles, own.start] != 0
        counts, sums, squares = (total[profiles] for total in self._totals)
        everything, of_type = np.maximum(counts.sum(axis=1) - has, 0), np.maximum(counts[:, kind] - has, 0)
        bias = (sums[:, kind] - surprise.sum(axis=1)) / (of_type + 5)
        oddness = (squares.sum(axis=1) - np.square(surprise).sum(axis=1) + 1) / (everything + 10)
        about_feature = np.log([self._columns.documented[feature], self._columns.sizes[feature]])
        # Rounded, so that no trace of the cell survives its subtraction.
        columns = [np.log1p(everything.round()), np.log1p(of_type.round()), bias.round(4), oddness.round(4)]
        return np.column_stack([*columns, np.tile(about_feature, (len(profiles), 1))])

    def _positions(self, sources: Indexes, profiles: Indexes) -> Indexes:
        """Where each profile's language is among `sources`; -1 if it is not."""
        positions = np.full(self._languages, -1)
        positions[sources] = np.arange(len(sources))
        return positions[profiles % self._languages]


def _per_anchor(contributions: Floats, anchors: int) -> Floats:
    """Sums the inputs of `Signals._inputs` by anchor; a pair counts half for each of its two."""
    unit = np.eye(anchors, dtype=np.float32)
    first, second = np.triu_indices(min(PAIRS, anchors), 1)
    owners = [unit, unit[:SURPRISES], unit[:STATES], unit[:STATES], (unit[first] + unit[second]) / 2]
    return contributions[:, 2:] @ np.vstack(owners)
