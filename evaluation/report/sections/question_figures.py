"""Figures of people's answers to any question."""

from annolect.questions.scale import Scale
from evaluation.charts import MOST_SERIES, Dots, Series
from evaluation.model import Figure
from evaluation.report.answers.asked import Asked
from evaluation.report.answers.estimates import Estimates, Means
from evaluation.report.sections.question_tables import option_share, options_of, ranked

MOST_DRAWN = 3  # questions
MOST_BARS = 20  # in a figure
INTERVALS = "Lines are 95% intervals."


def run_figure(means: Means, order: list[int]) -> Figure:
    asked, order = means.asked, order[:MOST_BARS]
    series = {"People": [means.people(run) for run in order]}
    if means.is_helped:
        series["Assisted"] = [means.assisted(run).estimate for run in order]
    axis = f"{means.measure.name}: share of {asked.unit}s" if means.measure.is_rate else means.measure.name
    chart = Dots([asked.run_name(run) for run in order], series, axis)
    return Figure(asked.key("run_plot"), f"“{asked.name}”, by run", chart, INTERVALS)


def _option_figure(estimates: Estimates, asked: Asked) -> Figure:
    options, is_scale = options_of(asked), isinstance(asked.question, Scale)
    runs = asked.runs if len(asked.runs) <= MOST_SERIES else [None]
    series: Series = {
        asked.run_name(run): [
            option_share(asked, one, run) if is_scale else estimates.of(asked, one).people(run) for one in options
        ]
        for run in runs
    }
    chart = Dots(
        [one.name for one in options], series, f"Share of {'answer' if is_scale else asked.unit}s", reference=0
    )
    return Figure(asked.key("plot"), f"“{asked.name}”: how often each answer is given", chart, INTERVALS)


def figures(estimates: Estimates, questions: list[Asked]) -> list[Figure]:
    """By run where there are several. With one run, the questions' rates stand side by side."""
    found = []
    for asked in questions[:MOST_DRAWN]:
        by_run = len(asked.runs) > 1 and asked.main and not asked.question.show_if
        if asked.main and by_run:
            means = estimates.of(asked, asked.main)
            found.append(run_figure(means, ranked(means)))
        if options_of(asked) and not (by_run and isinstance(asked.question, Scale)):
            found.append(_option_figure(estimates, asked))
    rates = [(one, one.main) for one in questions if one.main and one.main.is_rate and not one.question.show_if]
    if rates and (not found or (len(rates) > 1 and len(questions[0].runs) == 1)):
        names = [f"{one.name} ({one.measure_name(main).lower()})" for one, main in rates]
        series = {"People": [estimates.of(one, main).people() for one, main in rates][:MOST_BARS]}
        chart = Dots(names[:MOST_BARS], series, "Share", reference=0)
        found.insert(0, Figure("overview_plot", "What reviewers found", chart, INTERVALS))
    return found
