"""How do people, models and baselines compare on the items' own question?"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from annolect.text import joined, plural
from evaluation.model import Headline, KeyFigure
from evaluation.report.headlines.shared import MOST_ROWS, Results, capitalised, figure_of, is_enough
from evaluation.report.scoring import Answerer, Scope, Scoring
from evaluation.report.sections import people, scores
from evaluation.report.sections.comparison import paired_difference
from evaluation.statistics.estimate import Estimate
from evaluation.statistics.scores import ACCURACY, Metric
from evaluation.wording import brief, ranged

ALIKE = "cannot be told from"


class _Field:
    """Everyone who has a score in one scope, the best of each kind first."""

    def __init__(self, scoring: Scoring, scope: Scope) -> None:
        self.scoring, self.scope = scoring, scope
        self.metric: Metric = scoring.metric
        if not scoring.on_scale and all(self.score(one).value is None for one in scope.answerers):
            self.metric = ACCURACY
        scored = [one for one in scope.answerers if self.score(one).value is not None]
        runs = [one for one in scoring.ranked(scope.items, self.metric) if one in scored]
        self.people = [one for one in scoring.people[:2] if one in scored]
        self.models = [one for one in runs if not one.is_baseline]
        baselines = [one for one in scored if one.is_baseline]
        self.baselines = sorted(
            baselines, key=lambda one: (not scoring.complete(one, scope.items), -(self.score(one).value or 0))
        )

    def score(self, one: Answerer) -> Estimate:
        return self.scoring.scored(one, self.scope.items).score(self.metric)

    def parties(self) -> list[tuple[Answerer, str]]:
        """Who the sentence is about, each in words. The first is set against the others."""
        found = [(one, self._best_of(one, self.models, "model")) for one in self.models[:1]]
        found += [(one, self.scoring.consensus_name) for one in self.people[:1] if one.answers is not None]
        found += [(one, self._best_of(one, self.baselines, "baseline")) for one in self.baselines[:1]]
        if len(found) == 1:
            found += [(one, f"the next, {one.name},") for one in (self.models or self.baselines)[1:2]]
        return found

    def _best_of(self, one: Answerer, group: list[Answerer], kind: str) -> str:
        is_best = len(group) > 1 and self.scoring.complete(one, self.scope.items)
        return f"the best {kind}, {one.name}," if is_best else f"the {kind} {one.name}"

    def relation(self, first: Answerer, second: Answerer) -> str:
        gap = paired_difference(self.scoring, first, second, self.metric, self.scope.items)
        if gap.low is None or gap.high is None or gap.low <= 0 <= gap.high:
            return ALIKE
        return "does better than" if gap.low > 0 else "does worse than"

    def sentence(self) -> str:
        (lead, words), *others = self.parties()
        if not is_enough(score := self.score(lead)):
            return f"Too early to say: only {plural(score.n, 'item')} so far."
        opening = f"{capitalised(words)} scores {ranged(score)}"
        by_relation = defaultdict(list)
        for one, name in others:
            by_relation[self.relation(lead, one)].append(f"{name.rstrip(',')} ({brief(self.score(one))})")
        clauses = [
            f"{relation} {' or from '.join(names) if relation == ALIKE else joined(names)}"
            for relation, names in by_relation.items()
        ]
        return f"{opening}; it {' and '.join(clauses)}." if clauses else f"{opening}."

    def rows(self) -> list[tuple[str, Estimate]]:
        baselines = self.baselines[: max(MOST_ROWS - len(self.people) - len(self.models), 1)][:2]
        models = self.models[: MOST_ROWS - len(self.people) - len(baselines)]
        return [(one.name, self.score(one)) for one in (*self.people, *models, *baselines)]


def _scope(scoring: Scoring) -> Scope:
    """The items that people labelled, once those are enough for a figure."""
    first = scoring.scopes[0]
    return first if is_enough(Estimate(0, n=int(np.count_nonzero(first.items)))) else scoring.scopes[-1]


def headline(results: Results, more_warnings: Sequence[str]) -> Headline | None:
    scoring = results.scoring
    if not scoring.scopes or not (field := _Field(scoring, _scope(scoring))).parties():
        return None
    kinds = [name for name in ("people", "models", "baselines") if getattr(field, name)]
    question = f"How do {joined(kinds)} compare?" if len(kinds) > 1 else f"How well do the {kinds[0]} do?"
    score, scope = field.score(field.parties()[0][0]), field.scope
    axis = f"{field.metric.title}, against {scoring.reference(field.metric)}"
    items = plural(int(np.count_nonzero(scope.items)), "item")
    where = f"the {items} that people labelled" if len(scoring.scopes) > 1 and not scope.suffix else items
    return Headline(
        "scores",
        question,
        field.sentence(),
        f"The score is {field.metric.in_words} against {scoring.reference(field.metric)}, on {where}; 1 is perfect.",
        figure_of("scores", axis, field.rows(), axis) if is_enough(score) else None,
        KeyFigure("the score", score),
        [
            *more_warnings,
            *(people.blindness_cautions(scoring.study) if field.people or not scoring.has_gold else ()),
            *scores.failure_cautions(scoring),
            *scores.incomplete(scoring, scope),
            *([scores.UNSCALED] if scores.looks_like_a_scale(scoring) else ()),
        ],
        results.first_table(f"scores{scope.suffix}", "scores_against_people"),
    )
