"""Scores of answers against a truth. Each is a function of three counts per class: hits, true and said.

scikit-learn computes the same values, and the tests compare with it; it cannot weigh 1,000 draws at once, and it
reports an undefined score as 0.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from evaluation.statistics.estimate import Estimate
from evaluation.statistics.intervals import (
    Bootstrap,
    Floats,
    Ints,
    estimate,
    prior_weights,
    proportion,
    renumber,
    share,
)
from evaluation.statistics.ratings import FAILED, NONE, Choices
from evaluation.statistics.scale_scores import ScaleScored

# Class-wise statistics of an option set with fewer items than this would be noise.
SMALL_SET = 10
BLOCK = 1_000_000  # counts of a class in a cell that are held at once
YES_NO = ({"0", "1"}, {"no", "yes"}, {"false", "true"})

Number = TypeVar("Number", float, Floats)
# Counts have classes on the first axis, and any shape after it. A score is NaN where it is undefined.
Formula = Callable[[Floats, Floats, Floats], Floats]


def _ratio(top: Floats, bottom: Floats) -> Floats:
    return top / np.where(bottom > 1e-9, bottom, np.nan)


def _class_mean(top: Floats, bottom: Floats, fewest: int = 2) -> Floats:
    present = bottom > 1e-9
    classes = present.sum(0)
    return (top / np.where(present, bottom, np.inf)).sum(0) / np.where(classes >= fewest, classes, np.nan)


def accuracy(hits: Floats, true: Floats, said: Floats) -> Floats:
    return _ratio(hits.sum(0), true.sum(0))


def macro_f1(hits: Floats, true: Floats, said: Floats, fewest: int = 2) -> Floats:
    """The mean F1 of the classes that occur in the truth or the answers, if there are at least `fewest`."""
    return _class_mean(2 * hits, true + said, fewest)


def balanced_accuracy(hits: Floats, true: Floats, said: Floats) -> Floats:
    """The mean recall of the classes that occur in the truth."""
    return _class_mean(hits, true)


def mcc(hits: Floats, true: Floats, said: Floats) -> Floats:
    """Matthews' correlation, in Gorodkin's (2004) form for any number of classes."""
    n = true.sum(0)
    spread = (n * n - (said * said).sum(0) - (n - said.sum(0)) ** 2) * (n * n - (true * true).sum(0))
    return _ratio(hits.sum(0) * n - (true * said).sum(0), np.sqrt(np.maximum(spread, 0)))


@dataclass(frozen=True)
class Metric:
    key: str
    title: str
    formula: Formula | None  # None for the scores of a scale, which are not functions of counts
    undefined: str
    floor: float = 0
    # For a score of one class: its (hits, trials) from that class's counts and n, which gives a Wilson interval.
    trials: Callable[..., tuple] | None = None
    of_class: int = 0
    own_n: bool = False  # it may rest on fewer items than were answered

    @property
    def in_words(self) -> str:
        """The title as it reads inside a sentence."""
        return self.title if self.title[:2].isupper() or self is SPEARMAN else self.title[0].lower() + self.title[1:]


ACCURACY = Metric("accuracy", "Accuracy", accuracy, "no items")
MACRO_F1 = Metric("macro_f1", "Macro-F1", macro_f1, "only one class occurs")
BALANCED = Metric("balanced_accuracy", "Balanced accuracy", balanced_accuracy, "the truth has only one class")
MCC = Metric("mcc", "MCC", mcc, "the truth or the answers have only one class", floor=-1)
SPEARMAN = Metric("spearman", "Spearman's rho", None, "one side is constant", floor=-1, own_n=True)
RMSE = Metric("rmse", "RMSE", None, "no items", own_n=True)


def class_metrics(options: tuple[str, ...], k: int) -> dict[str, Metric]:
    """F1, precision, sensitivity and specificity of one class against the rest."""

    def metric(key: str, title: str, trials: Callable, undefined: str) -> Metric:
        def formula(hits: Floats, true: Floats, said: Floats) -> Floats:
            value = _ratio(*trials(hits[k], true[k], said[k], true.sum(0)))
            return _dice(value) if key == "f1" else value

        return Metric(key, title, formula, undefined, trials=trials, of_class=k, own_n=key != "f1")

    metrics = [
        metric("f1", f"F1 of “{options[k]}”", lambda h, t, s, n: (h, t + s - h), "the class never occurs"),
        metric("precision", "Precision", lambda h, t, s, n: (h, s), "the class was never answered"),
        metric("sensitivity", "Sensitivity", lambda h, t, s, n: (h, t), "the truth never has the class"),
        metric("specificity", "Specificity", lambda h, t, s, n: (n - t - s + h, n - t), "the truth has no other class"),
    ]
    return {metric.key: metric for metric in metrics}


def _dice(jaccard: Number) -> Number:
    return 2 * jaccard / (1 + jaccard)


def positive_class(choices: Choices) -> int | None:
    """The "yes" of a yes/no task. With any other options no class is singled out."""
    lowered = [option.lower() for option in choices.sets[0]]
    if choices.mixed or len(lowered) != 2 or set(lowered) not in YES_NO:
        return None
    return lowered.index(max(lowered))


def metrics_for(choices: Choices, *, scale: bool = False, names: tuple[str, ...] = ()) -> dict[str, Metric]:
    """The scores that suit a task, its headline score first. `names` are what readers call the options."""
    if scale:
        return {metric.key: metric for metric in (SPEARMAN, RMSE, ACCURACY, MACRO_F1, BALANCED, MCC)}
    k = positive_class(choices)
    if k is None:
        by_class = (replace(one, own_n=True) if choices.mixed else one for one in (MACRO_F1, BALANCED, MCC))
        return {metric.key: metric for metric in (ACCURACY, *by_class)}
    one = class_metrics(names or choices.sets[0], k)
    chosen = (one["f1"], MACRO_F1, ACCURACY, one["sensitivity"], one["specificity"], BALANCED, MCC)
    return {metric.key: metric for metric in chosen}


class Scored:
    """Answers beside the truth, for those of `item` that have both.

    A failed answer is wrong. With `group` (the person, say) a score is the unweighted mean over the groups for which
    it is defined, and an item may occur once in each. Class-wise scores of items with different options are means over
    the option sets. Spearman's rho and RMSE come from `scale`, which has the same answers as numbers.
    """

    scale: ScaleScored | None = None

    def __init__(self, choices: Choices, item: Ints, truth: Ints, answer: Ints, group: Ints | None = None) -> None:
        keep = (truth >= 0) & (answer != NONE)
        self.choices, self.item, self.truth, self.given = choices, item[keep], truth[keep], answer[keep]
        self.group = None if group is None else group[keep]
        self.answer = choices.failures_as_wrong(self.item, self.truth, self.given)
        self.right = self.answer == self.truth
        self.failed = int(np.count_nonzero(self.given == FAILED))
        self._draws: dict[str, Floats] = {}
        self._used: dict[str, int] = {}
        self.unit, self.n = (np.arange(len(self.item)), len(self.item)) if group is None else renumber(self.item)

    @classmethod
    def of(cls, choices: Choices, truth: Ints, answer: Ints, item: Ints | None = None) -> "Scored":
        """From arrays with an entry per item, on all items or on those listed."""
        item = np.arange(len(truth)) if item is None else item
        return cls(choices, item, truth[item], answer[item])

    def score_by_cluster(self, metric: Metric, cluster: Ints) -> Estimate:
        """With an interval that samples groups of items, such as one prompt's rationales. Each item has its group."""
        plain, (unit, units) = self.score(metric), renumber(cluster[self.item])
        if units == self.n or plain.value is None:
            return plain
        grouped = Scored(self.choices, self.item, self.truth, self.given, np.zeros_like(self.item))
        grouped.unit, grouped.n = unit, units
        return replace(grouped.score(metric), n=plain.n)

    def score(self, metric: Metric) -> Estimate:
        if self.scale and not metric.formula:
            return self.scale.spearman() if metric is SPEARMAN else self.scale.rmse()
        if not self.n:
            return Estimate.undefined("no items")
        if self.group is None and metric is ACCURACY:
            return share(self.right)
        if self.group is None and metric.trials:
            return self._class_score(metric)
        draws = self.draws(metric)
        if np.isnan(draws[0]):
            return Estimate.undefined(self.why_undefined(metric), self.n)
        n = round(self._basis(metric)) if metric.trials and metric.key != "f1" else self.items_used(metric)
        return estimate(draws, n, bounds=(metric.floor, 1))

    def items_used(self, metric: Metric) -> int:
        """All the items, less those of the option sets or groups that a mean leaves out."""
        if self.scale and not metric.formula:
            return self.scale.n
        self.draws(metric)
        return self._used.get(metric.title, self.n)

    def why_undefined(self, metric: Metric) -> str:
        if self.scale and metric is SPEARMAN:
            return self.scale.why_no_spearman
        if not self.choices.mixed:
            return metric.undefined
        if not self._cells(metric)[0].any():
            return f"no option set has {SMALL_SET} scored items"
        return f"{metric.undefined}, in every option set with {SMALL_SET} scored items"

    def draws(self, metric: Metric) -> Floats:
        """The score and its bootstrap draws, paired with those of any other answers to the same items."""
        if self.scale and metric is SPEARMAN:
            return self.scale.spearman_draws
        assert metric.formula
        if metric.title not in self._draws:
            whole = self.group is None and not self.choices.mixed
            self._draws[metric.title] = metric.formula(*self._count_draws) if whole else self._averaged(metric)
        return self._draws[metric.title]

    def confusion(self) -> Ints:
        """Counts with the truth in rows and the answers in columns; the last column holds failures."""
        k = self._classes
        cells = self.truth * (k + 1) + np.where(self.given == FAILED, k, self.given)
        return np.bincount(cells, minlength=k * (k + 1)).reshape(k, k + 1)

    @cached_property
    def _classes(self) -> int:
        return int(self.choices.sizes.max())

    def _counts(self, group: Ints, groups: int, rows: Ints | slice = slice(None)) -> Floats:
        """Hits, true and said, by class and group. `group` has an entry for each of `rows`."""
        truth, answer = self.truth[rows], self.answer[rows]
        parts = [(truth, self.right[rows]), (truth, None), (np.maximum(answer, 0), answer >= 0)]
        counts = [np.bincount(codes * groups + group, weight, self._classes * groups) for codes, weight in parts]
        return np.array(counts, dtype=float).reshape(3, self._classes, groups)

    @cached_property
    def _totals(self) -> Floats:
        return self._counts(np.zeros_like(self.truth), 1)

    def _class_score(self, metric: Metric) -> Estimate:
        assert metric.trials
        hits, true, said = self._totals[:, metric.of_class, 0].tolist()
        found = proportion(*metric.trials(hits, true, said, self.n), empty=metric.undefined)
        if metric.key != "f1" or found.value is None or found.low is None or found.high is None:
            return found
        # F1 is a rising function of hits / (hits + misses + false alarms), which is a proportion.
        return replace(found, value=_dice(found.value), low=_dice(found.low), high=_dice(found.high), n=self.n)

    @cached_property
    def _count_draws(self) -> Floats:
        k, (_, true, said) = self._classes, self._totals
        codes = np.concatenate([self.truth, self.truth + k, np.maximum(self.answer, 0) + 2 * k])
        weights = np.concatenate([self.right, np.ones(self.n), self.answer >= 0])
        draws = Bootstrap(self.n).counts(codes, 3 * k, item=np.tile(self.unit, 3), weights=weights).reshape(3, k, -1)
        # The prior adds two pairs of half items, one answered rightly and one wrongly, shared evenly among the classes.
        # With two classes each thus has a whole pair, which a rare class needs. Classes that do not occur get none, so
        # that every draw averages over the same classes.
        in_truth, anywhere = (present / max(present.sum() / 2, 1) for present in (true > 0, true + said > 0))
        good, bad = prior_weights()
        return draws + np.array(
            [
                in_truth * good,
                in_truth * (good + bad),
                in_truth * good + anywhere * bad * in_truth.sum() / anywhere.sum(),
            ]
        )

    def _cells(self, metric: Metric) -> tuple[Ints, Ints]:
        """Each answer's cell, and each cell's group. A cell is scored on its own; cell 0 holds those too small."""
        group = np.zeros_like(self.truth) if self.group is None else self.group
        by_set = self.choices.mixed and metric is not ACCURACY
        cell, _ = renumber(group * len(self.choices.sets) + self.choices.of_item[self.item] if by_set else group)
        large = np.bincount(cell) >= (SMALL_SET if by_set else 1)
        cell = np.where(large, np.cumsum(large), 0)[cell]
        owner = np.zeros(large.sum() + 1, dtype=np.int64)
        owner[cell] = group
        return cell, owner

    def _averaged(self, metric: Metric) -> Floats:
        cell, owner = self._cells(metric)
        values, slope = self._cell_scores(metric, cell, len(owner))
        used = 1 + np.flatnonzero(~np.isnan(values[1:]))
        if not len(used):
            return np.array([np.nan])
        self._used[metric.title] = int(np.count_nonzero(np.bincount(self.unit, np.isin(cell, used))))
        cells_of_owner, weight = np.bincount(owner[used]), np.zeros(len(owner))
        weight[used] = 1 / cells_of_owner[owner[used]] / np.count_nonzero(cells_of_owner)
        value, basis = float(values[used] @ weight[used]), self._basis(metric)
        return Bootstrap(self.n).linear(value, slope * weight[cell], item=self.unit, floor=metric.floor, basis=basis)

    def _cell_scores(self, metric: Metric, cell: Ints, cells: int) -> tuple[Floats, Floats]:
        """Each cell's score, and how much each answer's weight moves that of its cell.

        Cells are taken a block at a time, as counts for every class in every cell would not fit a study of many people.
        """
        assert metric.formula
        values, slope, size = np.empty(cells), np.empty(len(cell)), max(BLOCK // self._classes, 1)
        for start in range(0, cells, size):
            rows = np.flatnonzero((cell >= start) & (cell < start + size))
            at, truth, answer = cell[rows] - start, self.truth[rows], self.answer[rows]
            counts = self._counts(at, min(size, cells - start), rows)
            values[start : start + size], moves = metric.formula(*counts), _slopes(metric.formula, counts)
            slope[rows] = moves[0, truth, at] * self.right[rows] + moves[1, truth, at]
            slope[rows] += moves[2, np.maximum(answer, 0), at] * (answer >= 0)
        return values, slope

    def _basis(self, metric: Metric) -> float:
        """How many items a score rests on: those of its class, or for a mean over classes, mostly the rarest's."""
        if metric.trials:
            true, said = ((codes == metric.of_class).astype(int) for codes in (self.truth, self.answer))
            return int(np.count_nonzero(np.bincount(self.unit, metric.trials(true * said, true, said, 1)[1])))
        if metric is ACCURACY or self.choices.mixed:
            return self._used[metric.title]
        sizes = np.bincount(self.truth) * self.n / len(self.truth)
        # The harmonic mean of the classes' sizes times their number, halved because their prior has two pairs of items.
        return np.count_nonzero(sizes) ** 2 / (1 / sizes[sizes > 0]).sum() / 2


def _slopes(formula: Formula, counts: Floats) -> Floats:
    """How each group's score moves with each of its counts that is not zero, by central differences."""
    slopes, step = np.zeros_like(counts), 1e-4
    for kind, k in zip(*np.nonzero(counts.any(2)), strict=True):
        groups = np.flatnonzero(counts[kind, k])
        up, down = counts[:, :, groups], counts[:, :, groups]
        up[kind, k] += step
        down[kind, k] -= step
        slopes[kind, k, groups] = (formula(*up) - formula(*down)) / (2 * step)
    return np.nan_to_num(slopes)
