"""How do the runs compare, by what reviewers said of their rationales?"""

from math import isclose

from annolect.questions.preference import Preference
from annolect.text import joined, plural
from evaluation.model import Figure, Headline, KeyFigure
from evaluation.report.answers.estimates import Means
from evaluation.report.headlines.faults import is_about_faults, review_questions
from evaluation.report.headlines.shared import Results, basis, figure_of, is_enough, sample_warnings, warnings
from evaluation.wording import brief, ranged

MOST_RUNS = 10  # in the figure
QUESTION = "How do the runs compare?"


def _ranked(means: Means) -> list[int]:
    """The runs with enough answers, the best or else the highest first."""
    runs = [run for run in means.asked.runs if is_enough(means.best(run))]
    return sorted(runs, key=lambda run: -(means.measure.better or 1) * (means.best(run).value or 0))


def _figure(means: Means, order: list[int], axis: str, reference: float | None = None) -> Figure | None:
    shown = order if len(order) <= MOST_RUNS else [*order[: MOST_RUNS - 1], order[-1]]
    rows = [(means.asked.run_name(run), means.best(run)) for run in shown]
    cut = f" ({len(shown)} of {len(order)} runs)" if len(shown) < len(order) else ""
    return figure_of("ranking", f"“{means.asked.name}”, by run", rows, axis + cut, reference=reference)


def _key_figure(means: Means, order: list[int]) -> KeyFigure:
    """The least certain of the runs' figures."""
    widest = max((means.best(run) for run in order), key=lambda one: (one.high or 0) - (one.low or 0))
    return KeyFigure("each run's figure", widest, means.measure.bounds[1] - means.measure.bounds[0])


def _clearly_behind(means: Means, order: list[int]) -> list[int] | None:
    """The runs that differ from the first after Holm's correction over all pairs. None if nothing was tested."""
    leads = means.clear_leads
    return None if leads is None else [run for run in order[1:] if (order[0], run) in leads]


def _lead(means: Means, order: list[int], behind: list[int] | None) -> str:
    if behind is None:
        return ""
    close = [means.asked.run_name(run) for run in order[1:] if run not in behind]
    if not close:
        return "; its lead is clear" if len(order) == 2 else "; its lead over every other run is clear"
    if not behind:
        return ", but that lead could be chance"
    others = joined(close) if len(close) < 3 else f"{len(close)} of the other {len(order) - 1}"
    return f"; its lead over {others} could be chance"


def _is_level(means: Means, first: int, second: int) -> bool:
    return isclose(means.best(first).value or 0, means.best(second).value or 0)


def by_review(results: Results) -> Headline | None:
    questions = sorted((one for one in review_questions(results) if one.main), key=lambda one: not is_about_faults(one))
    if not questions or not (measure := questions[0].main):
        return None
    asked, means = questions[0], results.estimates.of(questions[0], measure)
    if len(order := _ranked(means)) < 2:
        return None
    first, last = str(asked.run_name(order[0])), asked.run_name(order[-1])
    best, worst = ranged(means.best(order[0])), brief(means.best(order[-1]))
    if tied := [asked.run_name(run) for run in order[1:-1] if _is_level(means, order[0], run)]:
        first = f"{first}, level with {joined(tied) if len(tied) < 3 else plural(len(tied), 'other')},"
    if is_about_faults(asked):
        opening = f"On “{asked.name}”, " if len(questions) > 1 else ""
        answer = f"{opening}{first} is flagged least, in {best} of its {asked.unit}s, against {worst} for {last}"
        axis = f"Share of {asked.unit}s flagged"
    else:
        place = "best" if measure.better else "highest"
        answer = f"On “{asked.name}”, {first} is rated {place}, at {best}, against {worst} for {last}"
        axis = f"“{measure.name}”: share of {asked.unit}s" if measure.is_rate else "Mean rating"
    behind = _clearly_behind(means, order)
    if _is_level(means, order[0], order[-1]):
        answer, lead = f"On “{asked.name}”, the runs are level, at {worst}", ""
    else:
        lead = _lead(means, order, behind)
    tests = "Leads are by paired tests, with Holm's correction." if behind is not None else "No lead was tested."
    return Headline(
        "ranking",
        QUESTION,
        f"{answer}{lead}.",
        f"{_sizes(means, order)} {tests}",
        _figure(means, order, axis),
        _key_figure(means, order),
        [*sample_warnings(results, means), *_unranked(means, order)],
        results.first_table(asked.key("runs")),
        asked.found(measure),
    )


def _sizes(means: Means, order: list[int]) -> str:
    fewest, most = (of(means.best(run).n for run in order) for of in (min, max))
    some = f"{fewest:,} to " if fewest < most else ""
    return f"People reviewed {some}{plural(most, means.asked.subjects.noun)} of each run."


def _unranked(means: Means, order: list[int]) -> list[str]:
    left_out = [means.asked.run_name(run) for run in means.asked.runs if run not in order]
    return [f"Not ranked, for too few reviews: {joined(left_out)}."] if left_out else []


def by_preference(results: Results) -> Headline | None:
    """In the order of the table of wins, which allows for whom each run met."""
    asked = next((one for one in results.stages.reviews if isinstance(one.question, Preference)), None)
    if not asked or not len(asked.sample):
        return None
    means, question = results.estimates.of(asked, asked.measures[0]), "Which run do people prefer?"
    numbers: dict[str, int] = {asked.run_name(run): run for run in _ranked(means)}
    order = [numbers[name] for name in results.tables[asked.key("wins")].names() if name in numbers]
    if len(order) < 2:
        answer = f"Too early to say: only {plural(means.people().n, 'pair')} so far."
        return Headline(
            "ranking", question, answer, basis(means), key_figure=KeyFigure("each run's figure", means.people())
        )
    best, second, worst = (means.best(run) for run in (order[0], order[1], order[-1]))
    answer = f"{asked.run_name(order[0])} comes first, winning {ranged(best)} of its pairs"
    answer += f", against {brief(worst)} for {asked.run_name(order[-1])}"
    if (best.low or 0) <= (0.5 if len(order) == 2 else second.high or 1):
        answer += f"; its lead over {asked.run_name(order[1])} could be chance"
    return Headline(
        "ranking",
        question,
        f"{answer}.",
        f"{basis(means)} A tie is half a win.",
        _figure(means, order, "Win rate", reference=0.5),
        _key_figure(means, order),
        [*warnings(results, means), *_unranked(means, order)],
        asked.key("wins"),
        asked.outputs(),
    )
