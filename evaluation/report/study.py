"""A study's frames, coded once as integer arrays for all the sections of a report."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from annolect.errors import UserError
from annolect.text import joined
from evaluation.frames import VOTE, Frames, as_text, meta_fields, meta_text
from evaluation.model import Name, RunName
from evaluation.options import CONFIDENCE
from evaluation.report.coding import encode, factorize, flags, natural, numbers, refuse_repeats, translate
from evaluation.report.names import run_names
from evaluation.statistics.intervals import Bools, Floats, Ints
from evaluation.statistics.ratings import FAILED, NONE, Choices, Ratings


@dataclass(frozen=True)
class Run:
    """Arrays with an entry per item.

    `answer` is FAILED where the run failed, and NONE where it has not got to the item or the item has no options.
    """

    key: str  # as the frames name it
    name: RunName  # as the report does
    answer: Ints
    confidence: Ints  # index into CONFIDENCE, or NONE
    probability: Floats  # of the answer; NaN if not given
    asked: Bools  # it has a prediction, even one that failed
    usable: Bools  # that did not fail
    explained: Bools  # that has a rationale


class Study:
    """`items` is the items frame sorted by id; every per-item array follows that order.

    `reserved` are names of rows that a run of the same name must be told from.
    """

    def __init__(self, frames: Frames, reserved: Collection[str] = ()) -> None:
        self.frames, self.questions = frames, frames.questionnaire
        self.items = _items(frames)
        self.ids = pd.Index(self.items["id"])
        if not self.ids.is_unique:
            raise UserError(f"The item {self.ids[self.ids.duplicated()][0]!r} is listed twice.")
        self.n_items, self.meta_fields = len(self.items), meta_fields(self.items)
        self.choices, self.has_options = _choices(self.items, frames)
        self._groups: dict[str, tuple[Ints, list[str]]] = {}
        self.gold = self._column("gold")
        self.votes = {name.removeprefix(VOTE): self._column(name) for name in self.items if name.startswith(VOTE)}
        self.adjudicated = self._spread(*self._answers(frames.adjudications, "label"))
        self._read_labels(frames.labels)
        self.runs = self._read_runs(frames.predictions, reserved)

    @cached_property
    def slices(self) -> dict[str, list[str]]:
        return self.frames.slices()

    def option_name(self, option: str) -> Name:
        """What readers know one of the items' options as."""
        return Name(self.frames.option_names.get(option, option), option)

    @cached_property
    def option_names(self) -> tuple[Name, ...]:
        """Those of the first option set."""
        return tuple(map(self.option_name, self.choices.sets[0]))

    def groups(self, field: str) -> tuple[Ints, list[str]]:
        """Each item's slice of a meta field, and the slices' names."""
        if field not in self._groups:
            codes, names = factorize(meta_text(self.items, field))
            ordered = [level for level in CONFIDENCE if level in names]
            ordered += [name for name in names if name not in CONFIDENCE]
            self._groups[field] = translate(codes, names, ordered), ordered
        return self._groups[field]

    def item_of(self, frame: pd.DataFrame) -> Ints:
        codes, distinct = pd.factorize(frame["item"], use_na_sentinel=False)
        found = self.ids.get_indexer(distinct.astype("str"))
        if (found < 0).any():
            raise UserError(f"The item {distinct[found.argmin()]!r} is not among the study's items.")
        return found[codes]

    def code(self, item: Ints, column: pd.Series) -> Ints:
        """Answers as positions in their items' option sets."""
        codes, names = factorize(column)
        given, width = codes >= 0, max(len(names), 1)
        inverse, pairs = pd.factorize(self.choices.of_item[item[given]] * width + codes[given])
        answers = np.full(len(codes), NONE)
        answers[given] = np.array([self._position(pair // width, names[pair % width]) for pair in pairs.tolist()])[
            inverse
        ]
        return answers

    def _position(self, option_set: int, answer: str) -> int:
        positions = self.choices.positions[option_set]
        if answer not in positions:
            raise UserError(f"The answer {answer!r} is not one of its item's options: {joined(list(positions))}.")
        return positions[answer]

    def _column(self, name: str) -> Ints:
        everything = np.arange(self.n_items)
        return self.code(everything, self.items[name]) if name in self.items else np.full(self.n_items, NONE)

    def _answers(self, frame: pd.DataFrame, column: str) -> tuple[Ints, Ints]:
        item = self.item_of(frame)
        return item, self.code(item, frame[column])

    def _spread(self, item: Ints, values: np.ndarray, empty: float = NONE) -> np.ndarray:
        spread = np.full(self.n_items, empty)
        spread[item] = values
        return spread

    def _read_labels(self, frame: pd.DataFrame) -> None:
        item = self.item_of(frame)
        value = self.code(item, _labels(self.frames))
        rater, raters = factorize(frame["rater"])
        given = (value >= 0) & (rater >= 0)
        self.labels = Ratings(item, rater, value, raters, self.choices).take(given)
        refuse_repeats(self.labels.item * len(raters) + self.labels.rater, "labels", "item and rater")
        self.confidence_levels = _confidence_levels(self.frames)
        self.label_confidence = encode(frame, "confidence", self.confidence_levels)[given]
        self.label_seconds = numbers(frame, "seconds")[given]
        self.label_blind = flags(frame, "blind", default=True)[given]

    def _read_runs(self, frame: pd.DataFrame, reserved: Collection[str]) -> list[Run]:
        item = self.item_of(frame)
        run, names = factorize(frame["run"])
        refuse_repeats(item * len(names) + run, "predictions", "item and run")
        answer = self.code(item, _usable_values(frame))
        answer[(answer == NONE) & self.has_options[item]] = FAILED
        columns: list[tuple[np.ndarray, float]] = [
            (answer, NONE),
            (encode(frame, "confidence", CONFIDENCE), NONE),
            (numbers(frame, "probability"), np.nan),
            (np.ones(len(frame), bool), False),
            (_ok(frame) & (answer != FAILED), False),
            (flags(frame, "has_rationale", default=True), False),
        ]
        rows_of, titles = pd.Series(run).groupby(run).indices, run_names(names, self.frames, reserved)
        return [
            Run(
                name,
                titles[index],
                *(self._spread(item[rows_of[index]], values[rows_of[index]], empty) for values, empty in columns),
            )
            for index, name in enumerate(names)
        ]


def _items(frames: Frames) -> pd.DataFrame:
    items = frames.items
    if items.empty:
        items = pd.DataFrame({"id": pd.concat([frames.labels["item"], frames.predictions["item"]]).unique()})
    return items.assign(id=items["id"].astype("str")).sort_values("id", ignore_index=True)


def _column_or_blank(frame: pd.DataFrame, name: str | None) -> pd.Series:
    return frame[name] if name in frame else pd.Series(None, index=frame.index, dtype=object)


def _labels(frames: Frames) -> pd.Series:
    """People's blind answers to the items' own question."""
    main = frames.questionnaire.main
    return _column_or_blank(frames.labels, main.key if main else None)


def _confidence_levels(frames: Frames) -> tuple[str, ...]:
    """The options of the label stage's question `confidence`, if it takes just one of them."""
    question = frames.questionnaire.by_key.get("confidence")
    if not question or question.stage != "label" or question.is_list:
        return ()
    levels = tuple(map(as_text, question.options))
    return CONFIDENCE if set(levels) == set(CONFIDENCE) else levels


def _ok(predictions: pd.DataFrame) -> Bools:
    return encode(predictions, "status", ["ok"]) == 0 if "status" in predictions else np.ones(len(predictions), bool)


def _usable_values(predictions: pd.DataFrame) -> pd.Series:
    return _column_or_blank(predictions, "value").where(_ok(predictions))


def _choices(items: pd.DataFrame, frames: Frames) -> tuple[Choices, Bools]:
    """The option sets, and which items have options. Items that list the same ones in another order share a set."""
    if "options" not in items or items.empty:
        columns = [_labels(frames), frames.adjudications["label"], _usable_values(frames.predictions)]
        columns += [_column_or_blank(frames.reviews, one.key) for one in frames.questionnaire.review if one.asks_item]
        columns += [items[name] for name in items if name == "gold" or name.startswith(VOTE)]
        found = {name for column in columns for name in factorize(column)[1]}
        has_options = bool(found) or frames.questionnaire.main is not None
        return Choices.shared(sorted(found, key=natural), len(items)), np.full(len(items), has_options)
    # Items mostly share one list object, and hashing a long list for each of them would take quadratic time.
    codes, _ = pd.factorize(np.fromiter(map(id, items["options"].tolist()), np.int64))
    lists = items["options"].to_numpy()[np.unique(codes, return_index=True)[1]]
    inverse, distinct = pd.factorize(pd.Series(lists).map(tuple))
    index: dict[frozenset[str], int] = {}
    sets: list[tuple[str, ...]] = []
    of_listed, shuffled = [], False
    for options in (tuple(dict.fromkeys(map(as_text, options))) for options in distinct):
        of_listed.append(index.setdefault(frozenset(options), len(sets)) if options else NONE)
        if len(index) > len(sets):
            sets.append(options)
        shuffled |= bool(options) and sets[of_listed[-1]] not in (options, options[::-1])
    of_item = np.array(of_listed)[inverse][codes]
    # An item with no options has no answers either, so it can be filed under any set.
    return Choices(sets or [()], np.maximum(of_item, 0), shuffled), of_item >= 0
