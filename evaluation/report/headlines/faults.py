"""How often are the rationales faulty, and how? And what did people answer, where a question is not about faults?"""

import numpy as np

from annolect.questions.preference import Preference
from annolect.text import plural
from evaluation.model import Headline, KeyFigure, RunName
from evaluation.report.answers.asked import Asked
from evaluation.report.answers.estimates import Means
from evaluation.report.answers.measures import Measure
from evaluation.report.headlines.shared import MOST_ROWS, Results, basis, figure_of, is_enough, warnings
from evaluation.report.sections.question_findings import verb
from evaluation.statistics.estimate import Estimate, Rate
from evaluation.statistics.means import clustered_mean, rationale_means
from evaluation.wording import brief, ranged

FAULTS = "How often are the rationales faulty, and how?"
Rows = list[tuple[str, Estimate]]


def review_questions(results: Results) -> list[Asked]:
    """Those that every review of one rationale answers."""
    return [
        one
        for one in results.stages.reviews
        if len(one.sample) and not (one.question.asks_item or one.question.show_if or one.subjects.are_pairs)
        if not isinstance(one.question, Preference)
    ]


def is_about_faults(asked: Asked) -> bool:
    return asked.main is not None and asked.main.is_rate and asked.main.better < 0


def _means(results: Results, asked: Asked) -> Means:
    return results.estimates.of(asked, asked.main or results.estimates.commonest(asked))


def _highest_first(rows: Rows) -> Rows:
    return sorted(rows, key=lambda row: -(row[1].value or 0))


def _option_rows(results: Results, asked: Asked) -> Rows:
    """The options that were ever chosen, the commonest first. For a question about faults, those that are faults."""
    measures: list[Measure] = asked.measures if asked.question.options or asked.question.asks_item else []
    if is_about_faults(asked) and not asked.question.is_list:
        measures = [one for one in measures if one.option != str(asked.question.fine)]
    measures = [one for one in measures if not asked.is_harmless(one)]
    every = [results.estimates.of(asked, one) for one in measures if one is not asked.main]
    return _highest_first([(one.measure.name, one.best()) for one in every if one.people().value])


def _kinds(results: Results, lead: Asked) -> Rows:
    """The question's own options, or else those of a list that follows it up."""
    follow_ups = [
        one
        for one in results.stages.reviews
        if lead.question.key in one.question.show_if and one.question.is_list and one.unit == lead.unit
    ]
    return next(filter(None, (_option_rows(results, one) for one in (lead, *follow_ups))), [])


def _question_row(results: Results, asked: Asked, lead: Asked) -> tuple[str, Estimate]:
    name = asked.name if asked.unit == lead.unit else f"{asked.unit.capitalize()}s: {asked.name}"
    return name, _means(results, asked).best()


def _flagged(questions: list[Asked]) -> Estimate:
    """The share of rationales in which a reviewer reports a fault by any of the questions, at any step."""
    sheet, subjects = questions[0].sheet, questions[0].subjects
    found = np.full(len(sheet), np.nan)
    for asked in questions:
        np.fmax.at(found, asked.sample.row, asked.sample.values(asked.question.finds_fault))
    given = ~np.isnan(found)
    shares = rationale_means(found[given], subjects.of_rows[sheet.name][given], len(subjects))
    return Rate.of(clustered_mean(shares, subjects.item))


def _only_run(asked: Asked) -> RunName | None:
    return asked.study.runs[asked.runs[0]].name if len(asked.runs) == 1 else None


def _sentence(means: Means, *, with_runs: bool) -> str:
    """In the question's own words, as only they say what a yes means. It has no full stop yet."""
    asked, measure, found = means.asked, means.measure, means.best()
    who, run = "reviewers" if asked.question.stage == "review" else "people", _only_run(asked)
    things = f"the {asked.unit}s" + (f" of {run}" if run else "")
    if measure.is_rate:
        said = f"{verb(asked, measure)} {ranged(found)} of {things}"
    else:
        said = f"give {things} a mean of {ranged(found)} on a scale from {measure.bounds[0]:g} to {measure.bounds[1]:g}"
    ends = sorted((one for one in asked.runs if is_enough(means.best(one))), key=lambda one: means.best(one).value or 0)
    if with_runs and len(ends) > 1:
        low, high = (f"{brief(means.best(one))} for {asked.run_name(one)}" for one in (ends[0], ends[-1]))
        said += f", from {low} to {high}"
    opening = f"Asked “{asked.name}”, {who}" if asked.question.text else f"On {asked.name.lower()}, {who}"
    return f"{opening} {said}"


def _headline(
    results: Results, key: str, question: str, means: Means, sentence: str, rows: Rows, whole: Estimate | None = None
) -> Headline:
    """`whole` is a share of rationales that takes the place of the question's own figure."""
    asked, measure, found = means.asked, means.measure, whole or means.best()
    if not is_enough(found):
        sentence, rows = f"Too early to say: only {plural(found.n, asked.subjects.noun)} so far", []
    low, high = measure.bounds
    if measure.is_rate:
        name, axis = "the rate", f"Share of {asked.subjects.noun if whole else asked.unit}s"
    else:
        name, axis = "the mean rating", f"Mean, from {low:g} to {high:g}"
    ends = (0,) if measure.is_rate else measure.bounds
    is_review = asked.question.stage == "review"
    tables = ("overview", asked.key("runs")) if is_review else ("label_overview", "agreement_per_label")
    return Headline(
        key,
        question,
        f"{sentence}.",
        basis(means),
        figure_of(
            key,
            "What reviewers found" if is_review else "What people answered",
            rows[:MOST_ROWS],
            axis,
            of_run=_only_run(asked),
            ends=ends,
        ),
        KeyFigure("the fault rate" if key == "faults" else name, found, high - low),
        warnings(results, means),
        results.first_table(*tables),
        asked.found(measure),
    )


def _by_any_question(results: Results, questions: list[Asked]) -> Headline:
    """Each question stands for a kind of fault."""
    each = {one: _flagged([one]) for one in questions}
    ordered, whole = sorted(questions, key=lambda one: -(each[one].value or 0)), _flagged(questions)
    lead, run = ordered[0], _only_run(questions[0])
    sentence = f"Reviewers report a fault in {ranged(whole)} of the rationales{f' of {run}' if run else ''}"
    rows: Rows = [(one.name, each[one]) for one in ordered]
    if len(questions) == 1:
        sentence += f", at one step or more, when asked “{lead.name}”"
    elif kinds := _option_rows(results, lead) if lead.question.is_list and lead.unit != "step" else []:
        sentence += f"; the commonest kind is “{kinds[0][0]}”, in {brief(kinds[0][1])}"
        rows = [("Any fault", whole), *kinds]
    elif whole.value:
        sentence += f", most often when asked “{lead.name}” ({brief(each[lead])})"
        rows.insert(0, (f"Any of {len(questions)} questions", whole))
    return _headline(results, "faults", FAULTS, _means(results, lead), sentence, rows, whole)


def headline(results: Results, *, with_runs: bool) -> Headline | None:
    """By the first question about faults if it names their kinds, stands alone or has the help of judges."""
    if not (questions := [one for one in review_questions(results) if is_about_faults(one)]):
        return None
    lead, means = questions[0], _means(results, questions[0])
    kinds = _kinds(results, lead)
    if not (kinds or means.has_judges) and (len(questions) > 1 or lead.unit == "step"):
        return _by_any_question(results, questions)
    sentence = _sentence(means, with_runs=with_runs)
    if kinds:
        sentence += f"; the commonest kind is “{kinds[0][0]}”, in {brief(kinds[0][1])}"
        rows = [("Any kind", means.best()), *kinds]
    else:
        others = _highest_first([_question_row(results, one, lead) for one in questions[1:]])
        rows = [_question_row(results, lead, lead), *others]
    return _headline(results, "faults", FAULTS, means, sentence, rows)


def other_answers(results: Results, *, is_alone: bool, with_runs: bool) -> Headline | None:
    """By the first review question that is not about faults; in a study that has nothing else to say, by the labels."""
    questions = [one for one in review_questions(results) if not is_about_faults(one)]
    if is_alone and not questions:
        questions = [one for one in results.stages.labels if one.measures and not one.question.show_if]
    if not questions:
        return None
    lead, means = questions[0], _means(results, questions[0])
    alike = [one for one in questions if one.main and _scale_of(one.main) == _scale_of(means.measure)]
    rows = [_question_row(results, one, lead) for one in alike] if lead.main else _option_rows(results, lead)
    question = "How are the rationales rated?" if lead.question.stage == "review" else "What did people answer?"
    if any(one.question.asks_item for one in results.stages.reviews):
        question = "What else did people answer?"  # such as how sure they now are, which rates no rationale
    return _headline(results, "answers", question, means, _sentence(means, with_runs=with_runs), rows)


def _scale_of(measure: Measure) -> tuple[bool, tuple[float, float]]:
    return measure.is_rate, measure.bounds
