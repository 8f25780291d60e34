"""What headlines are made from, and the pieces that they have in common."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from annolect.text import plural
from evaluation.charts import Dots
from evaluation.model import Cell, Figure, RunName, Table
from evaluation.report.answers.asked import Asked
from evaluation.report.answers.estimates import Estimates, Means
from evaluation.report.answers.stages import Stages
from evaluation.report.scoring import Scoring
from evaluation.report.sections.assisted import WORTH_SAYING
from evaluation.report.sections.reviews import rationales
from evaluation.statistics.estimate import Estimate
from evaluation.wording import FEWEST_FOR_A_FINDING

MOST_ROWS = 6  # of a figure
LONGEST_ROW = 42  # characters, which make two lines
LOW_KAPPA = 0.4
Cells = Mapping[str, Cell]


@dataclass(frozen=True)
class Results:
    scoring: Scoring
    estimates: Estimates
    tables: Mapping[str, Table]

    @property
    def stages(self) -> Stages:
        return self.estimates.stages

    def rows(self, table: str) -> list[dict[str, Cell]]:
        return self.tables[table].cells() if table in self.tables else []

    def first_table(self, *keys: str) -> str | None:
        return next((key for key in keys if key in self.tables), None)


def estimate_in(row: Cells, column: str) -> Estimate:
    cell = row.get(column)
    return cell if isinstance(cell, Estimate) else Estimate.undefined("it was not measured")


def is_enough(found: Estimate) -> bool:
    return found.value is not None and found.n >= FEWEST_FOR_A_FINDING


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def figure_of(
    key: str,
    title: str,
    rows: Sequence[tuple[str, Estimate]],
    axis: str,
    *,
    of_run: RunName | None = None,
    reference: float | None = None,
    ends: Sequence[float] = (),
) -> Figure | None:
    """The rows that have a value. `of_run` gives them all that run's colour."""
    if not (rows := [(name, found) for name, found in rows if found.value is not None]):
        return None
    names = [name if isinstance(name, RunName) else _cut(name) for name, _ in rows]
    chart = Dots(names, {of_run or "": [found for _, found in rows]}, axis, reference, ends=ends)
    return Figure(f"headline_{key}", title, chart, "Lines are 95% intervals.")


def _cut(name: str) -> str:
    cut = textwrap.shorten(name, LONGEST_ROW, placeholder="…")
    return name[: LONGEST_ROW - 1] + "…" if cut == "…" else cut


def basis(means: Means) -> str:
    """Whose answers a question's figures rest on, and what they are for."""
    asked, population = means.asked, means.population
    rows, noun = population.rows(), asked.subjects.noun
    people = plural(int(np.count_nonzero(np.bincount(asked.sample.rater))), "person", "people")
    given = plural(int(population.reviewers[rows].sum()), asked.question.stage)
    answered, size = int(population.answered[rows].sum()), int(rows.sum())
    is_single = population.reviewers[rows].sum() == answered
    if answered == size:
        return f"From {given} of {plural(size, noun)} by {people}."
    if not means.is_helped and is_single:
        return f"From {given} by {people}, on a sample of the {plural(size, noun)}."
    if not means.is_helped:
        return f"From {given} of {answered:,} of the {plural(size, noun)}, by {people}."
    helpers = "judges" if asked.question.stage == "review" else "models"
    is_credited = means.has_judges and means.assisted().gain >= WORTH_SAYING * means.without_judges().gain
    helped = f", with the help of the {helpers}" if is_credited else ""
    of_some = "" if is_single else f" of {answered:,}"
    return f"Estimated for all {plural(size, noun)} from {given}{of_some} by {people}{helped}."


def sample_warnings(results: Results, means: Means) -> list[str]:
    """What may have bent the sample of answers."""
    asked, stage = means.asked, means.asked.question.stage
    found = []
    if stage == "review":
        found += [*rationales.verdict_cautions(results.stages), *rationales.queue_cautions(results.stages)]
    if stage not in asked.study.frames.drawn_at_random and not means.population.drawn.all():
        found.append(f"Loaded {stage}s are assumed to be a random sample.")
    return found


def warnings(results: Results, means: Means) -> list[str]:
    """All that could change a question's figures."""
    found, kappa = sample_warnings(results, means), pooled_agreement(results, means.asked, "krippendorff_alpha")
    if is_enough(kappa) and kappa.high is not None and kappa.high < LOW_KAPPA:
        found.append("Reviewers agree little on this question, so other people might give other figures.")
    return found


def pooled_agreement(results: Results, asked: Asked, column: str) -> Estimate:
    """Among reviewers, in all runs together."""
    rows = results.rows(asked.key("agreement")) if asked.question.stage == "review" else []
    return estimate_in(rows[-1] if rows else {}, column)
