"""Does confidence mean anything?"""

from itertools import groupby
from math import hypot

from annolect.text import plural
from evaluation.charts import Dots
from evaluation.frames import BASELINE
from evaluation.model import Figure, Headline, KeyFigure, RunName
from evaluation.report.headlines.shared import Results, capitalised, estimate_in, is_enough
from evaluation.report.names import ALL_LABELS
from evaluation.report.sections.calibration import NO_LEVEL
from evaluation.statistics.estimate import Estimate, Rate
from evaluation.wording import brief

QUESTION = "Does confidence mean anything?"
MOST_DRAWN = 3
Levels = dict[str, Estimate]  # accuracy, from the lowest confidence to the highest


def _levels(results: Results) -> dict[str, Levels]:
    """For those who gave enough answers at two levels. Baselines come last."""
    found = {}
    for who, rows in groupby(results.rows("confidence"), lambda row: row["who"]):
        levels = {str(row["confidence"]): Rate.of(estimate_in(row, "accuracy")) for row in rows}
        enough: Levels = {name: right for name, right in levels.items() if name != NO_LEVEL and is_enough(right)}
        if len(enough) > 1 and isinstance(who, str):
            found["People" if who == ALL_LABELS else who] = enough
    return dict(sorted(found.items(), key=lambda one: isinstance(one[0], RunName) and one[0].kind == BASELINE))


def _gain(levels: Levels) -> Estimate:
    """The accuracy at the highest level less that at the lowest, with Newcombe's (1998) interval from their own."""
    first, *_, last = levels.values()
    (a, a_low, a_high), (b, b_low, b_high) = ((one.value or 0, one.low or 0, one.high or 0) for one in (last, first))
    return Rate(a - b, a - b - hypot(a - a_low, b_high - b), a - b + hypot(a_high - a, b - b_low), first.n + last.n)


def _verdict(levels: Levels) -> str:
    gain = _gain(levels)
    return "yes" if (gain.low or 0) > 0 else "it misleads" if (gain.high or 0) < 0 else "not clearly"


def _clause(who: str, levels: Levels, *, in_full: bool) -> str:
    (low, unsure), *_, (high, sure) = levels.items()
    name, verb = ("people", "they are") if who == "People" else (who, "it is")
    if not in_full:
        return f"for {name}, {_verdict(levels)} ({brief(sure)} at “{high}”, {brief(unsure)} at “{low}”)"
    return (
        f"for {name}, {_verdict(levels)}: {verb} right {brief(sure)} of the time at “{high}” confidence and "
        f"{brief(unsure)} at “{low}”"
    )


def _figure(found: dict[str, Levels], order: list[str]) -> Figure:
    shown, missing = dict(list(found.items())[:MOST_DRAWN]), Rate.undefined("there are too few answers")
    rows = [name for name in order if any(name in levels for levels in shown.values())]
    series = {who: [levels.get(name, missing) for name in rows] for who, levels in shown.items()}
    chart = Dots([capitalised(name) for name in rows], series, "Share of answers that are right")
    return Figure("headline_confidence", "Accuracy by confidence", chart, "Lines are 95% intervals.")


def _by_probability(results: Results) -> Headline | None:
    """For a run that states probabilities, and no levels."""
    row = next((row for row in results.rows("calibration") if row["source"] != "mapped"), None)
    if (
        row is None
        or not is_enough(error := Rate.of(estimate_in(row, "ece")))
        or not isinstance(who := row["who"], str)
    ):
        return None
    bins = [one for one in results.rows("reliability") if one["who"] == who and is_enough(estimate_in(one, "accuracy"))]
    series = {who: [Rate.of(estimate_in(one, "accuracy")) for one in bins]}
    chart = Dots([f"Stated {one['bin']}" for one in bins], series, "Share of answers that are right")
    gap = f"{(error.value or 0) * 100:.1f} points"
    return Headline(
        "confidence",
        QUESTION,
        f"On average, the probability that {who} states is {gap} away from how often it is right.",
        f"This is the expected calibration error of {plural(error.n, 'answer')} against {results.scoring.truth_name}.",
        Figure("headline_confidence", "Accuracy by probability", chart, "Lines are 95% intervals.") if bins else None,
        KeyFigure("the calibration error", error),
        table="calibration",
    )


def headline(results: Results) -> Headline | None:
    if not (found := _levels(results)):
        return _by_probability(results)
    clauses = [_clause(who, levels, in_full=not at) for at, (who, levels) in enumerate(list(found.items())[:2])]
    first = next(iter(found.values()))
    answers = plural(sum(one.n for one in first.values()), "label" if "People" in found else "answer")
    order = list(dict.fromkeys(str(row["confidence"]) for row in results.rows("confidence")))
    return Headline(
        "confidence",
        QUESTION,
        f"{capitalised('; '.join(clauses))}.",
        f"From {answers} against {results.scoring.truth_name}. The margin is for the gap from low to high.",
        _figure(found, order),
        KeyFigure("the confidence gap", _gain(first)),
        table="confidence",
    )
