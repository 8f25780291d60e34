"""People's and machines' judgements of rationales, coded run by run."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from annolect.errors import UserError
from evaluation.report.coding import encode, factorize, flags, numbers, refuse_repeats
from evaluation.report.study import VERDICTS, Run, Study
from evaluation.statistics.consensus import majority
from evaluation.statistics.intervals import Bools, Floats, Ints
from evaluation.statistics.ratings import FAILED, NONE, Choices, Ratings

JUDGEMENTS = ("consistent", "contradicts")
CHECKER = "Checker"
UNDECIDED = -3  # the checker read the rationale, and could not tell


@dataclass(frozen=True)
class Reviewed:
    """One run's rationales as judged. Catch trials are not among the `ratings`, as the model never wrote them."""

    run: Run
    ratings: Ratings
    random: Bools  # per rating: it did not come from a queue ordered by suspicion
    kinds: list[tuple[str, ...]]  # per rating
    machines: dict[str, Ints]  # per machine rater, its judgement of each item, or NONE, FAILED or UNDECIDED

    @cached_property
    def majority(self) -> Ints:
        return majority(self.ratings)

    @cached_property
    def written(self) -> Bools:
        """The items with a rationale. Judgements may have been loaded without its text, and then they vouch for it."""
        judged = [self.ratings.tally.per_item > 0, *(answers >= 0 for answers in self.machines.values())]
        return (self.run.answer >= 0) & np.logical_or.reduce([self.run.explained, *judged])

    def flagged_share(self, rows: Bools | None = None) -> Floats:
        """Per item, the share of its reviewers (among `rows`) who saw a contradiction; NaN without any."""
        ratings = self.ratings if rows is None else self.ratings.take(rows)
        reviewers = np.bincount(ratings.item, minlength=ratings.n_items)
        return np.bincount(ratings.item, ratings.value, ratings.n_items) / np.where(reviewers, reviewers, np.nan)


class Reviews:
    def __init__(self, study: Study) -> None:
        frame = _answered(study.frames.reviews)
        rater, raters = factorize(frame["rater"])
        choices = Choices.shared(JUDGEMENTS, study.n_items)
        self.all = Ratings(study.item_of(frame), rater, flags(frame, "contradicts").astype(np.int64), raters, choices)
        self.catch, self.by_suspicion = flags(frame, "catch"), flags(frame, "by_suspicion")
        self.verdict_shown = flags(frame, "verdict_shown")
        run = _run_of(study, frame)
        refuse_repeats((run * study.n_items + self.all.item) * len(raters) + rater, "reviews", "item, run and rater")
        kinds = frame["kinds"].to_numpy() if "kinds" in frame else np.full(len(frame), None)
        judged = _judgements(study)
        self.runs: list[Reviewed] = []
        for index, one in enumerate(study.runs):
            rows, machines = np.flatnonzero((run == index) & ~self.catch), _checker(one) | judged[index]
            if len(rows) or machines:
                named = [tuple(some) if pd.api.types.is_list_like(some) else () for some in kinds[rows]]
                self.runs.append(Reviewed(one, self.all.take(rows), ~self.by_suspicion[rows], named, machines))


def _answered(frame: pd.DataFrame) -> pd.DataFrame:
    return frame[~np.isnan(numbers(frame, "contradicts"))]


def _run_of(study: Study, frame: pd.DataFrame) -> Ints:
    run = encode(frame, "run", [one.key for one in study.runs])
    if (run == NONE).any():
        raise UserError(f"The run {frame['run'].iloc[run.argmin()]!r} has reviews but no predictions.")
    return run


def _checker(run: Run) -> dict[str, Ints]:
    decided = np.where(run.verdict == VERDICTS.index("unchecked"), UNDECIDED, run.verdict)
    return {CHECKER: decided} if (run.verdict >= 0).any() else {}


def _judgements(study: Study) -> list[dict[str, Ints]]:
    frame = study.frames.judgements
    item, run = study.item_of(frame), _run_of(study, frame)
    said = np.nan_to_num(numbers(frame, "contradicts"), nan=FAILED)
    judge, judges = factorize(frame["rater"])
    found: list[dict[str, Ints]] = [{} for _ in study.runs]
    for key in np.unique(run * len(judges) + judge):
        rows = run * len(judges) + judge == key
        answers = found[key // len(judges)][judges[key % len(judges)]] = np.full(study.n_items, NONE)
        answers[item[rows]] = said[rows]
    return found
