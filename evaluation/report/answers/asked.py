"""A question with all the answers that people and judges gave to it."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from annolect.questions import Question
from annolect.text import shorten
from evaluation.model import Name, Query
from evaluation.report.answers.coding import STEP_LIMIT, Answers
from evaluation.report.answers.measures import Measure, listed_measures, main_measure
from evaluation.report.answers.subjects import Sheet, Subjects
from evaluation.report.names import ALL_RUNS
from evaluation.report.study import Study
from evaluation.statistics.intervals import Bools, Floats, Ints
from evaluation.statistics.means import rationale_means

LONGEST_TITLE = 90
# The manual gives the standard questions' tables these keys.
STANDARD_KEYS = {
    "agreement_of_confidence": "agreement_confidence",
    "pairs_of_confidence": "pairs_confidence",
    "runs_of_contradicts": "contradictions",
    "agreement_of_contradicts": "agreement_contradictions",
    "pairs_of_contradicts": "pairs_contradictions",
    "machine_rates_of_contradicts": "machine_rates",
    "machine_scores_of_contradicts": "machine_scores",
    "machine_alt_test_of_contradicts": "machine_alt_test",
    "options_of_kinds": "fault_kinds",
    "plot_of_kinds": "fault_kinds_plot",
}


@dataclass(frozen=True)
class Judged:
    """One judge's part in a question. The flags have an entry per subject."""

    name: str
    answers: Answers
    failed: Bools
    undecided: Bools
    flipped: Bools | None  # None unless pairs were put to it in both orders


@dataclass(frozen=True, eq=False)
class Asked:
    study: Study
    question: Question
    subjects: Subjects
    sheet: Sheet
    people: Answers  # without catch trials, as no model wrote those
    judges: list[Judged] = field(default_factory=list)
    parents: dict[str, Answers] = field(default_factory=dict)  # people's answers to the questions of its `show_if`

    @cached_property
    def name(self) -> Name:
        question = self.question
        plain = "The item's question" if question.asks_item else question.key.replace("_", " ").capitalize()
        return Name(shorten(question.text or plain, LONGEST_TITLE), question.key)

    @property
    def unit(self) -> str:
        """What one answer is about."""
        return "step" if self.question.per == "step" else self.subjects.noun

    @cached_property
    def measures(self) -> list[Measure]:
        return listed_measures(self.study, self.question)

    @cached_property
    def main(self) -> Measure | None:
        return main_measure(self.question, self.measures)

    @property
    def all_measures(self) -> list[Measure]:
        """The main one first."""
        return list(dict.fromkeys([self.main, *self.measures] if self.main else self.measures))

    def is_harmless(self, measure: Measure) -> bool:
        """Whether it counts a kind of mark that is no fault."""
        return any(measure.option == str(kind) for kind in self.question.harmless)

    @cached_property
    def sample(self) -> Answers:
        """People's answers that means may rest on: those that no suspicion queue chose."""
        return self.people.take(self.sheet.random[self.people.row])

    @cached_property
    def at_random(self) -> "Asked":
        """With only the `sample`, if there is one. On the outputs that it picked, a good judge looks like chance."""
        return replace(self, people=self.sample) if 0 < len(self.sample) < len(self.people) else self

    @cached_property
    def runs(self) -> list[int]:
        """Those that people answered about."""
        return self.runs_in(self.people.subject)

    def runs_in(self, subjects: Ints | Bools) -> list[int]:
        found = np.concatenate([self.subjects.run[subjects], self.subjects.other[subjects]])
        return np.flatnonzero(np.bincount(found[found >= 0])).tolist()

    @property
    def groups(self) -> list[int | None]:
        """What a table by run lists: each run, and all of them together (None) if that is anything else."""
        return [*self.runs] if len(self.runs) == 1 else [*self.runs, None]

    @property
    def pooled(self) -> int | None:
        """The last of the `groups`, which holds all the answers."""
        return self.groups[-1]

    def run_name(self, run: int | None) -> Name:
        return ALL_RUNS if run is None else self.study.runs[run].name

    def measure_name(self, measure: Measure) -> Name:
        """For a place where nothing else says that a figure is of steps."""
        return Name(f"{measure.name}, per step", measure.option) if self.unit == "step" else measure.name

    def key(self, what: str) -> str:
        """For a table or figure about this question."""
        key = f"{what}_of_{self.question.key}"
        return STANDARD_KEYS.get(key, key)

    def means(self, answers: Answers, values: Floats) -> Floats:
        """Per subject, the mean over its raters of the mean over their steps; NaN where it has no answer."""
        if self.question.per != "step":
            return rationale_means(values, answers.subject, len(self.subjects))
        review, subject = answers.reviews
        return rationale_means(rationale_means(values, review, len(subject)), subject, len(self.subjects))

    def positions(self, answers: Answers) -> Ints:
        """Answers to the items' own question, as positions among their options."""
        said = pd.Series(pd.Categorical(answers.distinct).take(answers.code))
        return self.study.code(self.subjects.item[answers.subject], said)

    def raters(self, answers: Answers) -> Ints:
        """Per subject, how many gave one of these answers."""
        subject = answers.reviews[1] if self.question.per == "step" else answers.subject
        return np.bincount(subject, minlength=len(self.subjects))

    @cached_property
    def passed_over(self) -> Bools:
        """Per answer of people, whether it is an optional list that they were shown and left empty.

        That says nothing of the options: the person found a fault, and did not say which.
        """
        question, people = self.question, self.people
        if not (question.is_list and question.optional and question.show_if):
            return np.zeros(len(people), bool)
        empty = people.values(len) == 0
        for key, wanted in question.show_if.items():
            earlier, parent = self.study.questions.by_key[key], self.parents[key]
            met = parent.take(parent.values(lambda answer: earlier.meets(answer, wanted)) > 0)  # noqa: B023
            by_step = earlier.per == question.per == "step"
            ours, theirs = (one.row * STEP_LIMIT + one.step if by_step else one.row for one in (people, met))
            empty &= np.isin(ours, theirs)
        return empty

    @property
    def conditions(self) -> str:
        """What a reader must know of a question that not every review answers."""
        question = self.question
        asked = f"Asked only if {self.study.questions.conditions(question)}. " if question.show_if else ""
        if question.is_list:
            return (
                f"{asked}Answering is optional, so the shares are lower bounds." if question.optional else asked.strip()
            )
        return f"{asked}The figures are of the answers given." if asked or question.optional else ""

    def outputs(self, measure: Measure | None = None, run: int | None = None, **more: str) -> Query | None:
        """The outputs that a figure is about. Labels have none."""
        if self.question.stage == "label":
            return None
        option = {} if measure is None or measure.option is None else {"option": measure.option}
        of_run = {} if run is None else {"run": self.study.runs[run].key}
        return {"question": self.question.key, **option, **of_run, **more}

    def found(self, measure: Measure, run: int | None = None, by: str = "people", **more: str) -> Query | None:
        """The outputs that a rate counts, or all that a mean rests on. `by` is "people" or "machine"."""
        return self.outputs(measure, run, **({by: "yes"} if measure.is_rate else {}), **more)
