"""A study's benchmark items, with each one's feature, domain and language, and who got it right."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from evaluation.frames import meta_column
from evaluation.report.coding import factorize
from evaluation.report.scoring import NEARLY_ALL, Scoring
from evaluation.report.typology.names import MAJORITY
from evaluation.statistics.intervals import Bools, Floats, Ints, renumber
from evaluation.statistics.ratings import NONE, Choices
from evaluation.statistics.scores import Scored

MOST_DRAWN = 6  # answerers in one figure, and with a forest or a map of their own
SAMPLE = "the 100-language sample"
# Where the sample is not marked or not answered, a language's accuracy counts once it rests on this many answers.
FEWEST_ANSWERS = 10
FEWEST_LANGUAGES = 30
_TEXT = ("language_name", "glottocode", "iso", "family", "macroarea")
_NUMBERS = ("lat", "lon", "joshi_class", "wikipedia_size", "endangerment", "distance_to_english")


@dataclass(frozen=True)
class Answers:
    """One run's answers, or the people's, with an entry per benchmark item. A failure is asked and not right."""

    name: str
    answer: Ints
    asked: Bools
    right: Bools

    @property
    def complete(self) -> bool:
        return bool(self.asked.mean() >= NEARLY_ALL)

    def counts(self, group: Ints) -> tuple[Floats, Floats]:
        """Right and asked, per group."""
        return np.bincount(group, self.right).astype(float), np.bincount(group, self.asked).astype(float)

    def mean(self, values: Floats | Bools, group: Ints) -> Floats:
        """Per group, over the items asked; NaN for a group with none."""
        asked = np.bincount(group, self.asked)
        return np.bincount(group, np.where(self.asked, values, 0)) / np.where(asked > 0, asked, np.nan)

    def accuracy(self, group: Ints) -> Floats:
        return self.mean(self.right, group)


class Benchmark:
    """Only items with gold, a feature, a domain and a language take part."""

    def __init__(self, scoring: Scoring) -> None:
        study = scoring.study
        coded = {name: factorize(meta_column(study.items, name)) for name in ("feature", "domain", "language")}
        self._item = np.flatnonzero(np.logical_and.reduce([study.gold >= 0, *(c >= 0 for c, _ in coded.values())]))
        self._study, self.options, self.n = study, scoring.options, len(self._item)
        self.gold, option_set = study.gold[self._item], study.choices.of_item[self._item]
        # A feature asked with two lists of options is two questions, whose values cannot be pooled.
        self.feature, _ = renumber(coded["feature"][0][self._item] * len(study.choices.sets) + option_set)
        self.domain, self.language = (renumber(coded[name][0][self._item])[0] for name in ("domain", "language"))
        self.n_options = study.choices.sizes[option_set]
        given = [
            (one.name, one.answers[self._item]) for one in scoring.runs + scoring.people[:1] if one.answers is not None
        ]
        self.answerers = [self.answers(name, answer) for name, answer in given if (answer != NONE).any()]
        self.answerers.sort(key=self._rank)

    def _rank(self, answers: Answers) -> tuple[bool, float]:
        """The complete come first, by accuracy; then the others, by how far they have got."""
        return not answers.complete, -(self.mean_accuracy(answers) if answers.complete else int(answers.asked.sum()))

    def mean_accuracy(self, answers: Answers) -> float:
        return float(np.nanmean(answers.accuracy(self.feature)))

    def answers(self, name: str, answer: Ints) -> Answers:
        return Answers(name, answer, answer != NONE, answer == self.gold)

    def _per(self, group: Ints, *fields: str) -> pd.DataFrame:
        """The meta of each group's first item."""
        first = self._study.items.take(self._item[np.unique(group, return_index=True)[1]]).reset_index(drop=True)
        known = {name: meta_column(first, name) for name in fields if name in self._study.meta_fields}
        return pd.DataFrame(known).reindex(columns=list(fields))

    @cached_property
    def features(self) -> pd.DataFrame:
        return self._per(self.feature, "feature", "feature_name", "domain").apply(as_texts)

    @cached_property
    def domains(self) -> list[str]:
        return as_texts(self._per(self.domain, "domain")["domain"]).tolist()

    @cached_property
    def languages(self) -> pd.DataFrame:
        """A row per language. Unknown text is empty, and an unknown number NaN."""
        raw = self._per(self.language, "language", "wals_100", *_TEXT, *_NUMBERS)
        table = pd.DataFrame(
            {name: as_texts(raw[name]) for name in ("language", *_TEXT)}
            | {name: pd.to_numeric(raw[name], errors="coerce").astype(float) for name in _NUMBERS}
        ).replace([np.inf, -np.inf], np.nan)
        names = table["language_name"].where(table["language_name"] != "", table["language"])
        return table.assign(language_name=names, sample=as_texts(raw["wals_100"]).str.lower().isin(["true", "1"]))

    @cached_property
    def majority(self) -> Answers:
        """Each feature's most frequent gold value, given for all of its items."""
        width = int(self.n_options.max())
        counts = np.bincount(self.feature * width + self.gold, minlength=len(self.features) * width)
        return self.answers(MAJORITY, counts.reshape(-1, width).argmax(axis=1)[self.feature])

    def skill(self, answers: Answers) -> Floats:
        """Per item, being right less the chance of that if the feature's answers were shuffled among its languages.

        Accuracy alone also rewards features with few options, and languages that happen to have the usual values.
        """
        width, given = int(self.n_options.max()), answers.answer >= 0
        said = np.bincount((self.feature * width + answers.answer)[given], minlength=len(self.features) * width)
        asked = np.maximum(answers.counts(self.feature)[1], 1)
        return answers.right - said[self.feature * width + self.gold] / asked[self.feature]

    def scored(self, answers: Answers, items: Ints | None = None) -> Scored:
        """On the items of one feature; or on all, where a score is the unweighted mean over features."""
        # One list of places for all features keeps the smallest in the mean, as the paper does. It has a spare place,
        # so that a failure is simply wrong and never taken for the other of two options.
        size = 1 + self.n_options[slice(None) if items is None else items].max()
        item = np.arange(self.n) if items is None else items
        places = Choices.shared([str(place) for place in range(size)], len(item))
        return Scored(
            places, np.arange(len(item)), self.gold[item], answers.answer[item], self.feature if items is None else None
        )

    def comparable(self, answers: Answers) -> tuple[Bools, str]:
        """The languages that have enough answers to be ranked, and what to call them."""
        _, asked = answers.counts(self.language)
        dense = asked >= FEWEST_ANSWERS
        sample = dense & self.languages["sample"].to_numpy()
        return (
            (sample, SAMPLE)
            if sample.sum() >= FEWEST_LANGUAGES
            else (dense, f"languages with {FEWEST_ANSWERS} or more answers")
        )


def as_texts(column: pd.Series) -> pd.Series:
    codes, names = factorize(column)
    return pd.Series(np.array([*names, ""], dtype=object)[codes], index=column.index)


def members(group: Ints) -> list[Ints]:
    """The positions in each group."""
    return np.split(np.argsort(group, kind="stable"), np.cumsum(np.bincount(group))[:-1])
