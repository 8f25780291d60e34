"""What a report is computed from: a study as data frames, with the columns of the exports."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

import pandas as pd

from annolect.errors import UserError
from annolect.questions import Questionnaire
from annolect.questions.base import Stage
from annolect.questions.toml import preset
from annolect.text import joined
from evaluation.model import Paragraph
from evaluation.options import NO_VALUE

META = "meta."
VOTE = "vote."
STRATUM = "stratum"
FLIPPED = "flipped."
CHECKER = "Checker"
LLM, BASELINE, LOADED = "LLM", "baseline, no LLM", "loaded from a file"
MOST_VALUES = 60
# Per frame, the columns that must be there and those that may be. Answers are in a column per question, under its key.
COLUMNS = {
    "items": (["id"], ["options", "gold"]),
    "labels": (["item", "rater"], ["seconds", "blind"]),
    "predictions": (["item", "run"], ["value", "confidence", "probability", "status", "verdict", "has_rationale"]),
    "reviews": (["item", "run", "rater"], ["other", "seconds", "catch_trial", "by_suspicion", "saw_verdict"]),
    "judgements": (["item", "run", "rater"], ["other", "state"]),
    "adjudications": (["item", "label"], []),
}


@dataclass(frozen=True)
class Frames:
    """A study's tables. Any may be left out, as may the optional columns in COLUMNS.

    items: also `meta.FIELD` columns to slice by, and `vote.BLOCK` columns with each evidence block's plurality vote.
        Without `options`, every item has the answers that occur anywhere. `stratum` names the part of the study that
        a sample drew the item from, so that parts which were answered unevenly are weighted.
    predictions: one failed if its status is not `ok`, or if its item has options and it has no value. `probability` is
        that of the value. A `verdict` is the checker's answer to the question `contradicts`.
    reviews: a review of a pair names the second run in `other`, and its preference is the better run's name, `tie`,
        or as a number the share of the win that goes to `run`. `catch_trial` marks a planted rationale, and
        `by_suspicion` a review that came from a queue ordered by the checker.
    judgements: reviews by machines. A probability may stand for a yes or no. One with no answer is a failed call,
        unless its `state` is `undecided`. `flipped.KEY` marks an answer that changed with the order of a pair.
    questions: what was asked. By default the standard questions, with `fault_kinds` and any other kinds that are named.
    cautions: facts that the frames cannot show, such as who was excluded. They are printed at the top.
    methods: paragraphs on how the study was run, for Methods.
    models: per run, what made its predictions.
    run_titles, option_names: what readers are to call runs, and the items' options.
    run_kinds: per run, LLM, BASELINE or LOADED. Its order is that of the runs' colours.
    judge_cautions: cautions that are only about judges.
    read_output: an item's id and a run's name -> that rationale and its steps, where `predictions` has no `rationale`.
    drawn_at_random: the stages whose work is known to have been handed out in a random order.
    """

    items: pd.DataFrame = field(default_factory=pd.DataFrame)
    labels: pd.DataFrame = field(default_factory=pd.DataFrame)
    predictions: pd.DataFrame = field(default_factory=pd.DataFrame)
    reviews: pd.DataFrame = field(default_factory=pd.DataFrame)
    judgements: pd.DataFrame = field(default_factory=pd.DataFrame)
    adjudications: pd.DataFrame = field(default_factory=pd.DataFrame)
    title: str = "Report"
    fault_kinds: Sequence[str] = ()
    cautions: Sequence[str] = ()
    methods: Sequence[Paragraph] = ()
    models: Mapping[str, str] = field(default_factory=dict)
    questions: Questionnaire | None = None
    run_titles: Mapping[str, str] = field(default_factory=dict)
    option_names: Mapping[str, str] = field(default_factory=dict)
    drawn_at_random: Collection[Stage] = ()
    run_kinds: Mapping[str, str] = field(default_factory=dict)
    judge_cautions: Sequence[str] = ()
    read_output: Callable[[str, str], tuple[str, Sequence[str] | None]] | None = None

    def __post_init__(self) -> None:
        for name, (required, _) in COLUMNS.items():
            frame = getattr(self, name)
            if missing := [column for column in required if column not in frame]:
                if len(frame):
                    raise UserError(f"The {name} table has no column {', '.join(missing)}.")
                object.__setattr__(self, name, pd.DataFrame(columns=required))

    @cached_property
    def questionnaire(self) -> Questionnaire:
        if self.questions:
            return self.questions
        standard = preset("standard")
        named = {kind for some in self.reviews.get("kinds", ()) if pd.api.types.is_list_like(some) for kind in some}
        kinds = tuple(dict.fromkeys([*self.fault_kinds, *sorted(named)]))
        review = (replace(one, options=kinds) if one.key == "kinds" else one for one in standard.review)
        return replace(standard, review=tuple(review))

    def slices(self) -> dict[str, list[str]]:
        """The meta fields, each with its values unless there are too many to choose from."""
        found: dict[str, list[str]] = {}
        for name in meta_fields(self.items):
            found[name] = []
            if meta_text(self.items[:: max(len(self.items) // 500, 1)], name).nunique() <= MOST_VALUES:
                values = sorted(meta_text(self.items, name).unique())
                found[name] = values if len(values) <= MOST_VALUES else []
        return found

    def where(self, wanted: Mapping[str, str]) -> Frames:
        """The part of the study whose items have these meta values."""
        if not wanted:
            return self
        items = self.items
        for name, value in wanted.items():
            items = items[meta_text(items, name) == _slice_named(self.items, name, value)]
        if items.empty:
            raise UserError(f"No item has {' and '.join(f'{name} = {value}' for name, value in wanted.items())}.")
        others = {name: getattr(self, name) for name in COLUMNS if name != "items"}
        return replace(self, items=items, **{name: f[f["item"].isin(items["id"])] for name, f in others.items()})


def _slice_named(items: pd.DataFrame, name: str, value: str) -> str:
    """The value as the report prints it, or failing that as a JSON file spells it: true, 2.0, null."""
    known = sorted(meta_text(items, name).unique())
    spellings = [value]
    with suppress(ValueError, RecursionError):
        spellings.append(NO_VALUE if (parsed := json.loads(value)) is None else as_text(parsed))
    if found := [text for text in spellings if text in known]:
        return found[0]
    raise UserError(f"No item has {name} = {value}. Its values are {joined(known, 20)}.")


def meta_column(items: pd.DataFrame, name: str) -> pd.Series:
    """A meta field. One of mixed types comes as text, as lists and mappings cannot be told apart until they are."""
    if META + name not in items:
        known = meta_fields(items)
        raise UserError(f"No item has the meta field {name!r}. The fields are: {', '.join(known) or 'none'}.")
    column = items[META + name]
    return column.astype("str") if column.dtype == object else column


def meta_text(items: pd.DataFrame, name: str) -> pd.Series:
    """A meta field as the text that names each item's slice."""
    codes, distinct = pd.factorize(meta_column(items, name))
    texts = pd.Series([*(as_text(value) or NO_VALUE for value in distinct.tolist()), NO_VALUE], dtype="str")
    return texts.take(codes).set_axis(items.index)


def meta_fields(items: pd.DataFrame) -> list[str]:
    return sorted(column.removeprefix(META) for column in items if column.startswith(META))


def as_text(value: object) -> str:
    """pandas turns whole numbers into floats in a column with gaps; 1.0 there is still 1."""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)
