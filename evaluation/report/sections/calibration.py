"""Accuracy by confidence, for people and for runs."""

from dataclasses import dataclass

import numpy as np

from annolect.text import joined
from evaluation.charts import MOST_SERIES, Curves, Dots
from evaluation.model import Cell, Column, Figure, Section, Table
from evaluation.options import CONFIDENCE, CONFIDENCE_MAP
from evaluation.report.columns import FAILED_COLUMN, WHO
from evaluation.report.names import ALL_LABELS
from evaluation.report.scoring import Scoring
from evaluation.statistics.calibration import BINS, Forecasts
from evaluation.statistics.estimate import Estimate
from evaluation.statistics.intervals import Bools, Floats, Ints, clustered_share
from evaluation.statistics.ratings import FAILED, NONE
from evaluation.wording import FEWEST_FOR_A_FINDING, busiest_note, phrase

MOST_PEOPLE = 30
ANSWERS = Column("n", "Answers", "count")
ACCURACY = Column("accuracy", "Accuracy")
NO_LEVEL = "none, or failed"
UNMAPPED = "People's confidence is not low, medium or high, so it is not read as a probability and has no Brier score."


@dataclass(frozen=True)
class _Answers:
    name: str
    item: Ints
    right: Bools
    level: Ints
    stated: Floats  # probabilities; NaN where none was given
    failed: int = 0
    levels: tuple[str, ...] = CONFIDENCE

    @property
    def has_probabilities(self) -> bool:
        """Only low, medium and high are mapped to probabilities."""
        return self.levels == CONFIDENCE

    def accuracy(self, level: int) -> Estimate:
        rows = self.level == level
        return clustered_share(self.right[rows], self.item[rows], empty="no answers at that level")

    def forecasts(self, mapping: tuple[float, ...]) -> Forecasts:
        probability = np.where(np.isnan(self.stated), np.array([*mapping, np.nan])[self.level], self.stated)
        known = ~np.isnan(probability)
        return Forecasts(probability[known], self.right[known], self.item[known])

    @property
    def source(self) -> str:
        stated = ~np.isnan(self.stated)
        return "mapped" if not stated.any() else "both" if (~stated & (self.level >= 0)).any() else "stated"


def _of_people(scoring: Scoring, name: str, rows: Ints) -> _Answers:
    labels = scoring.study.labels
    rows = rows[scoring.study.gold[labels.item[rows]] >= 0]
    item, level = labels.item[rows], scoring.study.label_confidence[rows]
    right, unstated = labels.value[rows] == scoring.study.gold[item], np.full(len(rows), np.nan)
    return _Answers(name, item, right, level, unstated, levels=scoring.study.confidence_levels)


def _everyone(scoring: Scoring) -> list[_Answers]:
    found = [_of_people(scoring, ALL_LABELS, np.arange(len(scoring.study.labels)))]
    for run in scoring.study.runs:
        item = np.flatnonzero((run.answer != NONE) & (scoring.truth >= 0))
        answer = run.answer[item]
        level, stated = (
            np.where(answer >= 0, run.confidence[item], NONE),
            np.where(answer >= 0, run.probability[item], np.nan),
        )
        found.append(
            _Answers(run.name, item, answer == scoring.truth[item], level, stated, int((answer == FAILED).sum()))
        )
    return [one for one in found if (one.level >= 0).any() or not np.isnan(one.stated).all()]


def _level_table(key: str, title: str, groups: list[_Answers], note: str = "", *, folded: bool = False) -> list[Table]:
    rows: list[list[Cell]] = []
    for one in (one for one in groups if (one.level >= 0).any()):
        levels: list[tuple[int, str]] = [*enumerate(one.levels)]
        if (one.level == NONE).any():
            levels.append((NONE, NO_LEVEL))
        for level, name in levels:
            at_level = one.level == level
            rows.append([one.name, name, int(at_level.sum()), clustered_share(at_level, one.item), one.accuracy(level)])
    share = Column("share", "Share of answers", "percent", own_n=True)
    columns = [WHO, Column("confidence", "Confidence", "text"), ANSWERS, share, ACCURACY]
    return [Table(key, title, columns, rows, note, folded)] if rows else []


def _person_table(scoring: Scoring) -> list[Table]:
    labels, most = scoring.study.labels, scoring.most_people if scoring.options.thorough else MOST_PEOPLE
    note = busiest_note(most, labels.n_raters)
    groups = [_of_people(scoring, name, rows) for name, rows in labels.by_rater(most)]
    return _level_table("confidence_people", "Accuracy by confidence, for each person", groups, note, folded=True)


def _level_figure(groups: list[_Answers]) -> list[Figure]:
    rated = [one for one in groups if (one.level >= 0).any()]
    note = "Lines are 95% intervals; the table gives each n."
    if len(rated) > MOST_SERIES:
        rated, note = rated[:MOST_SERIES], f"{note} The first {MOST_SERIES} of {len(rated)} are drawn."
    if all(one.levels == CONFIDENCE for one in rated):
        series = {one.name: [one.accuracy(at) for at in range(len(CONFIDENCE))] for one in rated}
        chart = Dots([f"{name.capitalize()} confidence" for name in CONFIDENCE], series, "Accuracy")
    else:
        rows = {f"{one.name}: {name}": one.accuracy(at) for one in rated for at, name in enumerate(one.levels)}
        chart = Dots(list(rows), {"Accuracy": list(rows.values())}, "Accuracy")
    return [Figure("confidence_plot", "Accuracy by confidence", chart, note)] if rated else []


def _probability_blocks(groups: list[_Answers], mapping: tuple[float, ...], note: str) -> list[Table | Figure]:
    summary: list[list[Cell]] = []
    bins: list[list[Cell]] = []
    covered: list[list[Cell]] = []
    reliability, coverage = {}, {}
    for one in groups:
        forecasts = one.forecasts(mapping)
        summary.append([one.name, one.source, len(forecasts.item), one.failed, forecasts.brier(), forecasts.ece()])
        found = forecasts.reliability()
        bins += [[one.name, f"{i / BINS:.1f}–{(i + 1) / BINS:.1f}", right.n, mean, right] for i, mean, right in found]
        reliability[one.name] = [(mean, right) for _, mean, right in found if mean is not None]
        coverage[one.name] = forecasts.coverage(len(one.item))
        covered += [[one.name, share, right.n, right] for share, right in coverage[one.name]]
    errors = [
        WHO,
        Column("source", "Probabilities", "text"),
        ANSWERS,
        FAILED_COLUMN,
        Column("brier", "Brier score"),
        Column("ece", "ECE"),
    ]
    per_bin = [WHO, Column("bin", "Bin", "text"), ANSWERS, Column("probability", "Mean probability"), ACCURACY]
    return [
        _curves("reliability_plot", "Reliability diagram", reliability, "Probability of being right", diagonal=True),
        _curves("coverage_plot", "Accuracy against coverage", coverage, "Share of answers kept, surest first"),
        Table("calibration", "Calibration error (lower is better)", errors, summary, note),
        Table("reliability", "Reliability, bin by bin", per_bin, bins, folded=True),
        Table(
            "coverage",
            "Accuracy of the surest answers",
            [WHO, Column("coverage", "Share kept", "percent"), ANSWERS, ACCURACY],
            covered,
            folded=True,
        ),
    ]


def _curves(
    key: str, title: str, series: dict[str, list[tuple[float, Estimate]]], x: str, *, diagonal: bool = False
) -> Figure:
    shown = dict(list(series.items())[:MOST_SERIES])
    note = "Bars are 95% intervals."
    if diagonal:
        note += " Points under the diagonal are overconfident."
    if len(shown) < len(series):
        note += f" The first {len(shown)} of {len(series)} are drawn."
    return Figure(key, title, Curves(shown, x, "Accuracy", diagonal), note)


def _finding(groups: list[_Answers]) -> list[str]:
    """For the first who gave enough answers at two levels: the accuracy at the first and the last such level."""
    for one in groups:
        found = [(name, one.accuracy(at)) for at, name in enumerate(one.levels)]
        if len(enough := [pair for pair in found if pair[1].n >= FEWEST_FOR_A_FINDING]) > 1:
            who = "People's labels" if one.name == ALL_LABELS else f"The answers of {one.name}"
            last, first = (
                f"{phrase(right, 'percent')} of cases at “{name}”" for name, right in (enough[-1], enough[0])
            )
            return [f"{who} are right in {last} confidence, and in {first}."]
    return []


def section(scoring: Scoring) -> Section | None:
    if not (groups := _everyone(scoring)):
        return None
    mapping = scoring.options.confidence_map or CONFIDENCE_MAP
    mapped = joined([f"{name} as {p:g}" for name, p in zip(CONFIDENCE, mapping, strict=True)])
    note = f"Where no probability is stated, confidence is read as one: {mapped}. ECE uses {BINS} equal bins."
    if failing := [f"{one.name} ({one.failed:,} of {len(one.item):,})" for one in groups if one.failed]:
        note += " Failed predictions have no probability, so Brier and ECE leave them out"
        note += f" and may flatter {joined(failing)}."
    probable = [one for one in groups if one.has_probabilities]
    text = [] if len(probable) == len(groups) else [UNMAPPED]
    blocks = [
        *_level_table("confidence", f"Accuracy by confidence, against {scoring.truth_name}", groups),
        *_level_figure(groups),
        *_person_table(scoring),
        *(_probability_blocks(probable, mapping, note) if probable else []),
    ]
    return Section("calibration", "Confidence", blocks, text, _finding(groups), [note] if probable else [])
