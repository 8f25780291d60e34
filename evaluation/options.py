"""The choices that shape a report. Light to import, as forms and commands list them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from annolect.errors import UserError
from evaluation.statistics.levels import LEVELS, Level

if TYPE_CHECKING:
    import pandas as pd

NO_VALUE = "(none)"  # names the slice of the items that lack a meta field
CONFIDENCE = ("low", "medium", "high")
CONSENSUS = {"majority": "Human majority", "adjudicated": "Adjudicated", "dawid-skene": "Dawid–Skene"}
METRICS = {
    "f1": "F1 of the yes class",
    "macro_f1": "Macro-F1",
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "mcc": "MCC",
    "spearman": "Spearman's rho, for a scale",
}
CONFIDENCE_MAP = (0.33, 0.66, 0.9)  # as in the ICL paper's code
BAD_MAP = "The confidence map needs three probabilities, for low, medium and high, such as 0.33,0.66,0.9."


@dataclass(frozen=True)
class Options:
    by: tuple[str, ...] | None = None  # meta fields to break scores down by; None picks the paper's where present
    where: Mapping[str, str] = field(default_factory=dict)  # meta field -> value: report on these items only
    metric: str | None = None  # for ranking; None is F1 for yes/no, Spearman's rho on a scale, else accuracy
    consensus: str = "majority"  # the people's answer that runs are scored against
    level: Level = "nominal"  # of the labels; the scale follows the order of the options
    epsilon: float = 0.15  # the alt-test's allowance: 0.2 for experts, 0.15 for trained people, 0.1 for crowds
    confidence_map: tuple[float, ...] | None = None  # low, medium and high as probabilities; None is the default
    pairs: int = 10  # how many people, those with most labels, get a row in the pairwise matrix
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)  # the user's own tables, for the WALS analyses
    thorough: bool = False  # list every row of long tables, and run the analyses that take seconds

    def __post_init__(self) -> None:
        mapping = self.confidence_map or CONFIDENCE_MAP
        checks = [
            (len(self.by or ()) <= 2, "Scores can be broken down by one or two fields."),
            (self.metric in (None, *METRICS), f"The metric must be one of {', '.join(METRICS)}."),
            (self.consensus in CONSENSUS, f"The consensus must be one of {', '.join(CONSENSUS)}."),
            (self.level in LEVELS, f"The level must be one of {', '.join(LEVELS)}."),
            (0 <= self.epsilon <= 1, "Epsilon must be between 0 and 1."),
            (2 <= self.pairs <= 200, "The pairwise matrix takes 2 to 200 people."),
            (len(mapping) == len(CONFIDENCE) and all(0 <= p <= 1 for p in mapping), BAD_MAP),
        ]
        for passed, message in checks:
            if not passed:
                raise UserError(message)


def parse_where(conditions: Iterable[str]) -> dict[str, str]:
    wanted: dict[str, str] = {}
    for condition in conditions:
        name, equals, value = condition.partition("=")
        if not equals or name in wanted:
            raise UserError(f"Cannot use {condition!r}: give each field once, as FIELD=VALUE.")
        wanted[name] = value
    return wanted


def parse_confidence_map(text: str) -> tuple[float, ...]:
    try:
        return tuple(map(float, text.split(",")))
    except ValueError:
        raise UserError(BAD_MAP) from None
