"""How certain one question's result is so far, for planning. It is the report's own figure, without the report."""

from dataclasses import dataclass, replace

import numpy as np

from annolect.errors import UserError
from annolect.questions import Question, Questionnaire
from annolect.questions.base import option_named
from annolect.questions.preference import Preference
from annolect.text import listed, quoted
from evaluation.exported import tidied
from evaluation.frames import Frames
from evaluation.report.answers.asked import Asked
from evaluation.report.answers.estimates import Estimates, Means
from evaluation.report.answers.measures import Measure
from evaluation.report.answers.stages import Stages
from evaluation.report.study import Study
from evaluation.statistics.estimate import Estimate
from evaluation.statistics.means import Bounds, rationale_means
from evaluation.statistics.sampling.planning import FEWEST_RATIONALES, Assumptions, observed_assumptions


@dataclass(frozen=True)
class Certainty:
    """At the label stage, read items for rationales and labels for reviews. Of a pair question, read pairs."""

    name: str  # of what is estimated: "Yes", an option, "Any mark", "Mean", or for a preference the run
    estimate: Estimate  # assisted, for all runs together; its n counts the rationales that people answered at random
    assumptions: Assumptions  # the worst case while there are too few answers
    bounds: Bounds
    is_rate: bool
    reviews: int  # that the estimate rests on
    rationales: int  # that it is for: all those of `runs`
    runs: list[str]  # that people have answered about


def question_named(questions: Questionnaire, key: str) -> Question:
    rated = {one.key: one for one in questions.by_key.values() if one.type != "text"}
    if key not in rated:
        raise UserError(f"No question with figures has the key {quoted(key)}. The keys are {listed(rated)}.")
    return rated[key]


def certainty(frames: Frames, key: str, option: str | None = None) -> Certainty:
    """Without an option it is for the question's main figure or, where it has none, its least certain option.

    For a preference, the option is the run whose win rate is wanted.
    """
    frames = tidied(frames)
    if frames.items.empty and frames.labels.empty and question_named(frames.questionnaire, key).asks_item:
        # The options are not known until there are items, and the worst case fits any of them.
        return Certainty(
            option or "Each option", Estimate.undefined("there are no items"), Assumptions(), (0, 1), True, 0, 0, []
        )
    stages = Stages(Study(frames))
    asked, estimates = stages.asked(question_named(frames.questionnaire, key)), Estimates(stages)
    targets = [(name, estimates.of(asked, measure), run) for name, measure, run in _targets(asked, option)]
    name, means, run = max(targets, key=lambda target: _width(target[1].assisted(target[2]).estimate))
    found, measure = means.assisted(run), means.measure
    return Certainty(
        name,
        found.estimate,
        _assumptions(means, run),
        measure.bounds,
        measure.is_rate,
        int(means.population.reviewers[means.population.rows(run)].sum()),
        int(means.population.rows(run).sum()),
        [asked.study.runs[one].key for one in asked.runs_in(asked.sample.subject)],
    )


def _targets(asked: Asked, option: str | None) -> list[tuple[str, Measure, int | None]]:
    named: dict[str, tuple[str, Measure, int | None]]
    if isinstance(asked.question, Preference):
        named = {run.key: (run.name, asked.measures[0], at) for at, run in enumerate(asked.study.runs)}
        default = [target for target in named.values() if target[2] in asked.runs]
        default = default or [(asked.measures[0].name, asked.measures[0], None)]
    else:
        named = {measure.option: (measure.name, measure, None) for measure in asked.measures if measure.option}
        default = [(asked.main.name, asked.main, None)] if asked.main else list(named.values())
    if not default:
        raise UserError(f"The items share no short list of options, so {asked.question.key} has no rate to estimate.")
    if option is None:
        return default
    if not named:
        raise UserError(f"The figure of {asked.question.key} is a mean, which takes no option.")
    try:
        return [named[option_named(option, list(named))]]
    except ValueError as error:
        raise UserError(f"The option {error}") from None


def _width(found: Estimate) -> float:
    return np.inf if found.low is None or found.high is None else found.high - found.low


def _assumptions(means: Means, run: int | None) -> Assumptions:
    asked, measure, found = means.asked, means.measure, means.if_sampled(run)
    answers = asked.sample.take(asked.subjects.of_run(run)[asked.sample.subject])
    review, subject = answers.reviews
    values = rationale_means(answers.values(measure.of), review, len(subject))
    if run is not None:
        values = np.where(asked.subjects.other[subject] == run, 1 - values, values)
    observed = observed_assumptions(values, subject, gain=found.gain, clustering=found.clustering)
    if observed != Assumptions():
        return observed
    # Where all of many answers are the same, half an answer at the other end stands for the variance.
    answered = len(np.unique(subject))
    variance = 0.5 / answered if answered >= FEWEST_RATIONALES else observed.variance
    return replace(observed, variance=variance * (measure.bounds[1] - measure.bounds[0]) ** 2)
