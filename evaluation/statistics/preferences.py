"""Which of two runs' outputs people prefer: win rates, Bradley-Terry strengths, and the bias to one side."""

from dataclasses import dataclass

import numpy as np

from evaluation.statistics.estimate import Estimate
from evaluation.statistics.intervals import Bools, Floats, Ints, renumber
from evaluation.statistics.means import clustered_mean
from evaluation.statistics.significance import t_critical

TIE = 0.5
NEVER_COMPARED = "the run was never compared"
UNRANKABLE = "the run has not both gained and lost ground against the others, even by way of a third"


@dataclass(frozen=True)
class Preferences:
    """An entry per preference. Runs are numbered from 0, and `first` is the one that was shown on the left."""

    first: Ints
    second: Ints
    outcome: Floats  # 1 if the first won, 0 if the second did, and 0.5 for a tie
    item: Ints
    runs: int

    def take(self, rows: Bools) -> "Preferences":
        return Preferences(self.first[rows], self.second[rows], self.outcome[rows], self.item[rows], self.runs)


def win_rate(preferences: Preferences, run: int, against: int | None = None) -> Estimate:
    """The share of its comparisons that a run won, with a tie as half a win. It depends on whom the run met."""
    left, right = preferences.first == run, preferences.second == run
    if against is not None:
        left, right = left & (preferences.second == against), right & (preferences.first == against)
    won = np.where(left, preferences.outcome, 1 - preferences.outcome)
    return clustered_mean(won[left | right], preferences.item[left | right])


def side_bias(preferences: Preferences) -> Estimate:
    """The share of preferences, ties aside, that went to the left. With sides drawn at random, 0.5 is no bias."""
    decided = preferences.take(preferences.outcome != TIE)
    return clustered_mean(decided.outcome, decided.item)


def bradley_terry(preferences: Preferences) -> list[Estimate]:
    """Each run's strength by maximum likelihood (Bradley and Terry 1952), with a tie as half a win for each side.

    Strengths are log odds with a mean of 0: run a beats run b with chance 1 / (1 + exp(b - a)). They are finite only
    within a group of runs of which each has, directly or through others, taken points from each (Ford 1957). The
    largest such group is ranked, and the rest are undefined. Each n counts the run's comparisons within the group.
    """
    met = np.bincount(np.concatenate([preferences.first, preferences.second]), minlength=preferences.runs)
    found = [Estimate.undefined(UNRANKABLE if n else NEVER_COMPARED, n) for n in met]
    ranked = _largest_group(preferences)
    if ranked.sum() < 2:
        return found
    within, number = preferences.take(ranked[preferences.first] & ranked[preferences.second]), np.cumsum(ranked) - 1
    within = Preferences(number[within.first], number[within.second], within.outcome, within.item, int(ranked.sum()))
    strength, inverse = _fit(_wins(within))
    margin, n = _margins(within, strength, inverse), np.bincount(np.concatenate([within.first, within.second]))
    for run, value, half, count in zip(np.flatnonzero(ranked), strength.tolist(), margin.tolist(), n, strict=True):
        found[run] = Estimate(value, value - half, value + half, int(count))
    return found


def _wins(preferences: Preferences) -> Floats:
    """What each run, in rows, won from each other."""
    first, second, runs = preferences.first, preferences.second, preferences.runs
    wins = np.bincount(first * runs + second, preferences.outcome, runs * runs).astype(float)
    return (wins + np.bincount(second * runs + first, 1 - preferences.outcome, runs * runs)).reshape(runs, runs)


def _largest_group(preferences: Preferences) -> Bools:
    from scipy.sparse.csgraph import connected_components

    _, group = connected_components(_wins(preferences) > 0, connection="strong")
    return group == np.bincount(group, minlength=1).argmax()


def _chance(lead: Floats) -> Floats:
    return (1 + np.tanh(lead / 2)) / 2


def _fit(wins: Floats) -> tuple[Floats, Floats]:
    """The strengths by Newton's method, and the inverse of their information matrix."""
    games, strength, runs = wins + wins.T, np.zeros(len(wins)), len(wins)
    for _ in range(200):
        chance = _chance(strength[:, None] - strength)
        weight = games * chance * (1 - chance)
        # Adding the same to all strengths changes nothing. The constant fills that direction, keeping their mean 0.
        inverse = np.linalg.inv(np.diag(weight.sum(1)) - weight + 1 / runs) - 1 / runs
        step = inverse @ (wins - games * chance).sum(1)
        strength += step / max(np.abs(step).max(), 1)
        if np.abs(step).max() < 1e-10:
            break
    return strength, inverse


def _margins(preferences: Preferences, strength: Floats, inverse: Floats) -> Floats:
    """Half of each strength's interval, from the sandwich variance by item."""
    from scipy.sparse import csr_array

    first, second, runs = preferences.first, preferences.second, preferences.runs
    surprise, (unit, items) = (
        preferences.outcome - _chance(strength[first] - strength[second]),
        renumber(preferences.item),
    )
    cells = np.concatenate([unit, unit]), np.concatenate([first, second])
    by_item = csr_array((np.concatenate([surprise, -surprise]), cells), shape=(items, runs))
    spread = (by_item.T @ by_item).toarray() * items / max(items - 1, 1)
    # The prior is half a win and half a loss for each run against an equal, so that ties alone do not look certain.
    variance = np.diag(inverse @ (spread + np.eye(runs) / 4) @ inverse)
    return t_critical(max(items - 1, 1)) * np.sqrt(variance)
