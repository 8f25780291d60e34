"""What answers are about: items at the label stage, and rationales or pairs of them at the review stage."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from annolect.errors import UserError
from evaluation.report.coding import encode, factorize, flags, refuse_repeats
from evaluation.report.study import Study
from evaluation.statistics.intervals import Bools, Ints
from evaluation.statistics.ratings import NONE


class Sheet:
    """The rows of the labels, the reviews or the judgements. `run` and `other` are NONE where a row names none."""

    def __init__(self, study: Study, name: str) -> None:
        self.name, self.frame = name, getattr(study.frames, name)
        self.item = study.item_of(self.frame)
        self.rater, self.raters = factorize(self.frame["rater"])
        self.run, self.other = (self._runs(study, column) for column in ("run", "other"))
        reviews = self.frame if name == "reviews" else self.frame[[]]
        self.catch, self.random = flags(reviews, "catch_trial"), ~flags(reviews, "by_suspicion")
        width = len(study.runs) + 1
        about = ((self.run + 1) * width + self.other + 1) * study.n_items + self.item
        if name != "labels":
            refuse_repeats(about * len(self.raters) + self.rater, name, "item, run and rater")

    def __len__(self) -> int:
        return len(self.item)

    def _runs(self, study: Study, column: str) -> Ints:
        if self.name == "labels" or column not in self.frame:
            return np.full(len(self), NONE)
        known = [run.key for run in study.runs]
        if unknown := sorted(set(factorize(self.frame[column])[1]) - set(known)):
            raise UserError(f"The run {unknown[0]!r} has {self.name} but no predictions.")
        return encode(self.frame, column, known)


@dataclass(frozen=True)
class Subjects:
    """An entry for each item, rationale or pair, in an order that does not depend on that of any table's rows."""

    noun: str
    item: Ints
    run: Ints  # NONE for an item
    other: Ints  # a pair's second run; else NONE
    of_rows: dict[str, Ints]  # by sheet, what each of its rows is about; NONE if none of these

    def __len__(self) -> int:
        return len(self.item)

    @cached_property
    def are_pairs(self) -> bool:
        return bool((self.other >= 0).any())

    def of_run(self, run: int | None) -> Bools:
        """Those that a run wrote or has a part in; all of them for None."""
        return np.ones(len(self), bool) if run is None else (self.run == run) | (self.other == run)


def items(study: Study, labels: Sheet) -> Subjects:
    nothing = np.full(study.n_items, NONE)
    return Subjects("item", np.arange(study.n_items), nothing, nothing, {labels.name: labels.item})


def rationales(study: Study, reviews: Sheet, judgements: Sheet, decided: Bools) -> Subjects:
    """Every rationale of the runs that people or judges reviewed, also those that nobody was given.

    Answers may have been loaded without the rationales' text, and then they vouch for it. `decided` marks the
    judgements that hold an answer.
    """
    shape = len(study.runs), study.n_items
    usable, written = (
        np.array([getattr(run, name) for run in study.runs], bool).reshape(shape) for name in ("usable", "explained")
    )
    single = {sheet.name: (sheet.other == NONE) & (sheet.run >= 0) for sheet in (reviews, judgements)}
    written[judgements.run[single["judgements"] & decided], judgements.item[single["judgements"] & decided]] = True
    written &= usable
    written[reviews.run[single["reviews"]], reviews.item[single["reviews"]]] = True
    judged = np.concatenate([sheet.run[single[sheet.name]] for sheet in (reviews, judgements)])
    written[np.bincount(judged, minlength=len(study.runs)) == 0] = False
    run, item = np.nonzero(written)
    place = np.full(shape, NONE)
    place[run, item] = np.arange(len(run))
    of_rows = {one.name: np.where(single[one.name], place[one.run, one.item], NONE) for one in (reviews, judgements)}
    return Subjects("rationale", item, run, np.full(len(run), NONE), of_rows)


def pairs(study: Study, reviews: Sheet, judgements: Sheet) -> Subjects:
    """The pairs that a person or a judge compared. Each stands as it did for the first of its reviewers by name."""
    both = {
        name: np.concatenate([getattr(reviews, name), getattr(judgements, name)]) for name in ("item", "run", "other")
    }
    rater = np.concatenate([reviews.rater, judgements.rater + len(reviews.raters)])
    rows = np.flatnonzero(both["other"] >= 0)
    rows = rows[np.argsort(rater[rows], kind="stable")]
    item, run, other = (values[rows] for values in both.values())
    keys = (np.minimum(run, other) * len(study.runs) + np.maximum(run, other)) * study.n_items + item
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    place = np.full(len(rater), NONE)
    place[rows] = inverse
    of_rows = {reviews.name: place[: len(reviews)], judgements.name: place[len(reviews) :]}
    return Subjects("pair", item[first], run[first], other[first], of_rows)
