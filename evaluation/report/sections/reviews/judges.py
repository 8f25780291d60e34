"""Can a judge be trusted? Each one against people, beside people's agreement with each other."""

from dataclasses import dataclass, replace

import numpy as np

from annolect.questions.preference import Preference
from annolect.questions.spans import Spans
from annolect.text import joined
from evaluation.charts import Dots
from evaluation.model import Column, Figure, Linked, Row, Section, Table, table_of
from evaluation.options import Options
from evaluation.report.answers.asked import Asked, Judged
from evaluation.report.answers.estimates import Estimates
from evaluation.report.answers.measures import Measure
from evaluation.report.answers.rated import Rated
from evaluation.report.answers.stages import Stages
from evaluation.report.columns import JUDGE, MEASURE, OPTION, QUESTION
from evaluation.report.sections.reviews import judge_tables
from evaluation.statistics.agreement import cohen_kappa, fleiss_kappa
from evaluation.statistics.alt_test import AltTest, Verdict
from evaluation.statistics.correlation import spearman
from evaluation.statistics.estimate import Estimate
from evaluation.statistics.intervals import Bools
from evaluation.statistics.ratings import FAILED, Choices
from evaluation.statistics.spans import span_agreement, span_scores
from evaluation.wording import FEWEST_FOR_A_FINDING, main_text, phrase

MOST_OPEN_ROWS = 24
WITH_PERSON = Column("with_person", "Judge and a person", own_n=True)
ON_SHARED = Column("with_person_shared", "The same, where two reviewed", own_n=True)
AMONG_PEOPLE = Column("among_people", "Two people, on those", own_n=True)
METHODS = (
    "A judge is compared with each person's answer in turn, as two people are compared with each other: by kappa, for "
    "a scale by Spearman's rho, and for marked words by the F1 of the characters and their kinds."
)
QUEUES_LEFT_OUT = "Reviews from queues ordered by suspicion are left out of the judges' figures."
ONLY_QUEUES = "All reviews came from queues ordered by suspicion, on which even a good judge can look like chance."
RESULTS = {
    Verdict.PASSES: "it can stand in for a reviewer",
    Verdict.FAILS: "it cannot stand in for a reviewer",
    Verdict.CONSTANT: "always giving the commonest answer does as well",
    Verdict.UNDECIDED: "there are too few reviews to tell whether it can stand in for a reviewer",
}


def _measure_name(rated: Rated) -> str:
    return (
        "span F1" if isinstance(rated.asked.question, Spans) else "kappa" if rated.points is None else "Spearman's rho"
    )


def _with_person(rated: Rated, judge: Judged, units: Bools) -> Estimate:
    """Over every pair of the judge's answer and one person's, on those items of the ratings. Its n counts the items."""
    ratings, said = rated.ratings.take(units[rated.ratings.item]), rated.said_by(judge)
    if isinstance(rated.asked.question, Spans):
        people = rated.answers.take(units[rated.ratings.item])
        return span_scores(people.marks(), judge.answers.marks(), rated.asked.subjects.item).f1
    cluster, theirs = rated.cluster[ratings.item], said[ratings.item]
    if rated.points is None:
        choices = Choices(ratings.choices.sets, ratings.choices.of_item[ratings.item])
        found = cohen_kappa(choices, ratings.value, theirs, cluster=cluster)
    else:
        found = spearman(rated.points[ratings.value], rated.points_by(judge)[ratings.item], cluster).estimate
    return replace(found, n=int(units.sum()))


def _among_people(rated: Rated, units: Bools) -> Estimate:
    rows = units[rated.ratings.item]
    if isinstance(rated.asked.question, Spans):
        return span_agreement(rated.answers.take(rows).marks(), rated.asked.subjects.item)
    ratings = rated.ratings.take(rows)
    if rated.points is None:
        return fleiss_kappa(ratings)
    first, second = ratings.couples()
    points = rated.points[ratings.value]
    return replace(
        spearman(points[first], points[second], rated.cluster[ratings.item[first]]).estimate, n=int(units.sum())
    )


@dataclass(frozen=True)
class _Standing:
    """One judge on one question, or on one option of a list, in all runs together."""

    rated: Rated
    judge: Judged
    with_person: Estimate
    on_shared: Estimate | None  # these two are on what has two reviews, and None if nothing has
    among_people: Estimate | None
    bias: judge_tables.Bias | None
    test: AltTest | None

    @classmethod
    def of(cls, rated: Rated, judge: Judged, test: AltTest | None) -> "_Standing":
        said, asked = rated.said_by(judge), rated.asked
        counts_failures = rated.points is None and not isinstance(asked.question, Spans)
        units = (said >= 0) | ((said == FAILED) & counts_failures)
        shared, found = units & (rated.ratings.tally.per_item > 1), _with_person(rated, judge, units)
        on_shared = among_people = None
        if shared.any():
            on_shared = found if (shared == units).all() else _with_person(rated, judge, shared)
            among_people = _among_people(rated, shared)
        measure = None if isinstance(asked.question, Preference) else rated.measure or asked.main
        bias = judge_tables.bias(asked, judge, measure, None) if measure else None
        return cls(rated, judge, found, on_shared, among_people, bias, test)

    def row(self, *, with_shared: bool) -> Row:
        asked, name, measure = self.rated.asked, self.judge.name, self.rated.option
        row: Row = {QUESTION: asked.name, OPTION: measure.name if measure else None}
        row |= {JUDGE: name, MEASURE: _measure_name(self.rated)}
        row[WITH_PERSON] = Linked(self.with_person, asked.outputs(measure, judge=name, show="disagree"))
        row |= {ON_SHARED: self.on_shared if with_shared else None, AMONG_PEOPLE: self.among_people}
        if bias := self.bias:
            row[Column("machine_rate", "Judge finds")] = Linked(
                bias.judge, asked.found(bias.measure, by="machine", judge=name)
            )
            row[Column("people_rate", "People find")] = Linked(bias.people, asked.found(bias.measure, judge=name))
        if (flipped := judge_tables.flips(asked, self.judge, None)) is not None:
            row[judge_tables.FLIPPED] = flipped
        tested = self.test and self.test.people
        return {
            **row,
            Column("alt_test", "Alt-test", "text"): self.test.verdict.value if self.test and tested else None,
        }


def _standings(asked: Asked, tests: dict[str, AltTest]) -> list[_Standing]:
    """A list of options is compared option by option."""
    by_option = asked.question.type == "multi"
    measures: list[Measure | None] = [*asked.measures] if by_option else [None]
    found = []
    for rated in (Rated(asked, measure) for measure in measures):
        for judge in asked.judges:
            said = rated.said_by(judge)
            if (said >= 0).any() and (not by_option or (said > 0).any() or rated.ratings.value.any()):
                found.append(_Standing.of(rated, judge, None if by_option else tests.get(judge.name)))
    return found


def _best_first(standings: list[_Standing]) -> list[_Standing]:
    """Those on the first question, or on its first option."""
    first = [one for one in standings if one.rated is standings[0].rated and one.with_person.value is not None]
    return sorted(first, key=lambda one: (one.with_person.n < FEWEST_FOR_A_FINDING, -(one.with_person.value or 0)))


def _finding(standings: list[_Standing]) -> list[str]:
    if not standings or (best := standings[0]).with_person.n < FEWEST_FOR_A_FINDING:
        return []
    asked, bias, name = best.rated.asked, best.bias, _measure_name(best.rated)
    who = (
        f"the best of {len(standings)} judges, {best.judge.name},"
        if len(standings) > 1
        else f"the judge {best.judge.name}"
    )
    what = f"“{best.rated.option.name if best.rated.option else asked.name}”"
    text = f"On {what}, {who} agrees with a person at {name} {phrase(best.with_person)}"
    if best.among_people and best.on_shared and best.among_people.n >= FEWEST_FOR_A_FINDING:
        text += f", and two people agree at {phrase(best.among_people)}"
        if best.on_shared is not best.with_person:
            text += f", where the judge has {main_text(best.on_shared, 'number')}"
    sentences = [f"{text}."]
    if bias and bias.judge.n:
        ours, theirs = (main_text(one, "number") for one in (bias.judge, bias.people))
        verb = "flags" if bias.measure.better < 0 else "says so for"
        rates = f"It {verb} {ours} where people {'flag' if bias.measure.better < 0 else 'do for'} {theirs}."
        sentences.append(rates if bias.measure.is_rate else f"Its mean is {ours} where people's is {theirs}.")
    if (flipped := judge_tables.flips(asked, best.judge, None)) is not None:
        sentences.append(f"It changes its answer with the order in {phrase(flipped)} of pairs.")
    if best.test and best.test.people:
        tested = " on whether to mark anything" if asked.question.is_list else ""
        sentences.append(f"By the alt-test{tested}, {RESULTS[best.test.verdict]}.")
    return [" ".join(sentences)]


def _figure(standings: list[_Standing]) -> Figure:
    """On what has two reviews, if that is enough to show people beside every judge."""
    rated, names = standings[0].rated, [one.judge.name for one in standings]
    both = [(one.on_shared, one.among_people) for one in standings if one.on_shared and one.among_people]
    series, note = {WITH_PERSON.title: [one.with_person for one in standings]}, "Lines are 95% intervals."
    if len(both) == len(standings) and all(people.n >= FEWEST_FOR_A_FINDING for _, people in both):
        series = {WITH_PERSON.title: [judge for judge, _ in both], "Two people": [people for _, people in both]}
        note += f" Both are on the same {rated.asked.unit}s: those with two reviews and the judge's answer."
    axis = _measure_name(rated)
    chart = Dots(names, series, axis[0].upper() + axis[1:], reference=0)
    return Figure("judges_plot", f"Judges and people on “{rated.asked.name}”", chart, note)


def cautions(stages: Stages) -> list[str]:
    sheet, runs = stages.judge_sheet, stages.study.runs
    silent, failed = list[str](), list[str]()
    for judge, run in np.unique([sheet.rater[stages.failed_calls], sheet.run[stages.failed_calls]], axis=1).T:
        rows = (sheet.rater == judge) & (sheet.run == run)
        bad = int(np.count_nonzero(rows & stages.failed_calls))
        text = f"{bad:,} of {rows.sum():,} by {sheet.raters[judge]} on {runs[run].name}"
        (silent if bad == rows.sum() else failed).append(text)
    found = [f"Not scored, as every call failed: {joined(silent)}."] if silent else []
    if failed:
        found.append(f"Failed calls are scored as wrong, and left out of correlations and span F1: {joined(failed)}.")
    return found


def section(estimates: Estimates, options: Options) -> Section | None:
    details: list[Table] = []
    standings: list[_Standing] = []
    for asked in estimates.stages.judged:
        sampled = asked.at_random
        tests = judge_tables.alt_tests(sampled, options.epsilon)
        details += [
            judge_tables.rate_table(estimates, asked),
            judge_tables.score_table(sampled),
            judge_tables.alt_table(sampled, tests, options.epsilon),
        ]
        standings += _standings(sampled, tests.get(sampled.pooled, {}))
    if not standings:
        return Section("machines", "Judges", [replace(one, folded=at > 0) for at, one in enumerate(details)])
    with_shared = any(one.on_shared not in (None, one.with_person) for one in standings)
    rows = [one.row(with_shared=with_shared) for one in standings]
    note = "What each finds is on what the judge and people both answered. For kappa, a failed call is a wrong answer."
    title, silent, first = "Judges against people, in all runs together", [], standings[0].rated
    if all(one.rated.asked is first.asked for one in standings):
        title, silent = f"Judges against people on “{first.asked.name}”, by {_measure_name(first)}", [QUESTION, MEASURE]
    table = table_of("judges", title, rows, note, folded=len(rows) > MOST_OPEN_ROWS, silent=silent)
    best = _best_first(standings)
    figures = [_figure(best)] if best else []
    asked = next(one for one in estimates.stages.judged if one.at_random is first.asked)
    queues = [] if len(asked.sample) == len(asked.people) else [QUEUES_LEFT_OUT if len(asked.sample) else ONLY_QUEUES]
    findings = _finding(best) if len(asked.sample) else []
    return Section("machines", "Judges", [*figures, table, *details], queues, findings, [METHODS, *queues])
