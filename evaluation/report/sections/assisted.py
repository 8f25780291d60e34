"""What judges and models add, where people answered only a sample."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from annolect.questions.preference import Preference
from annolect.text import joined, plural
from evaluation.charts import Dots
from evaluation.model import Column, Figure, Name, Row, Section, Table, table_of
from evaluation.report.answers.asked import Asked
from evaluation.report.answers.estimates import Estimates, Means, known_answers, meta_codes
from evaluation.report.columns import ASSISTED, ITEMS, OPTION, PEOPLE, QUESTION, RUN, WHO
from evaluation.report.scoring import Scoring
from evaluation.report.sections.question_tables import ranked
from evaluation.statistics.estimate import Estimate
from evaluation.statistics.intervals import Floats, Ints
from evaluation.statistics.ratings import NONE
from evaluation.statistics.sampling.assisted import Assisted, AssistedEstimate
from evaluation.statistics.sampling.planning import FEWEST_RATIONALES
from evaluation.statistics.scores import ACCURACY, Metric, Scored, positive_class
from evaluation.wording import FEWEST_FOR_A_FINDING, phrase

WORTH_SAYING = 1.1  # help is credited once it divides the variance by this much
NOTICEABLE = 1.03  # and under this it is said to add nothing
WITHOUT_JUDGES = Column("worth_without_judges", "Without judges or models", "count")
MOST_RUNS = 6  # whose scores are estimated, best first; four times as many in a thorough report
METHODS = (
    "An assisted estimate is for all {subjects}s, whether people answered them or not. A ridge regression predicts "
    "people's answer from {known}, cross-fitted in ten folds by item. Its mean prediction is corrected by its mean "
    "error on the random sample that people answered, so poor predictions cannot bias it."
)
UNAIDED = "An assisted estimate is for all {subjects}s, whether people answered them or not. No judge or model helped."
INTERVALS = (
    "Its 95% interval, and the test of an assisted difference, use the Horvitz–Thompson variance, which allows for "
    "the share that was sampled. The interval is never narrower than if people had answered everything."
)
ASSUMED = (
    "The {stage}s were loaded, or some were, and are assumed to be a random sample. If they were picked in another "
    "way, the assisted estimates do not hold for the rest."
)


@dataclass(frozen=True)
class _Gain:
    """`run` is None but for a preference, as all runs together always win half of their pairs."""

    means: Means
    run: int | None
    found: AssistedEstimate
    without_judges: AssistedEstimate

    @property
    def size(self) -> int:
        return int(self.means.population.rows(self.run).sum())

    def row(self) -> Row:
        asked, people = self.means.asked, self.means.people(self.run)
        return {
            QUESTION: asked.name,
            OPTION: asked.measure_name(self.means.measure),
            RUN: None if self.run is None else asked.run_name(self.run),
            Column("n", "Answered", "count"): people.n,
            Column("of", "Of", "count"): self.size,
            PEOPLE: people,
            ASSISTED: self.found.estimate,
            Column("reviews", "People's answers", "count"): self.found.reviews,
            Column("worth", "Are worth", "count"): round(self.found.worth),
            WITHOUT_JUDGES: round(self.without_judges.worth) if self.means.has_judges else None,
        }

    @property
    def in_words(self) -> str:
        """What people's answers are worth, and thanks to what. Empty where there is nothing to tell."""
        stage, found, alone = self.means.asked.question.stage, self.found, self.without_judges
        helpers = "judges" if stage == "review" else "models and other known answers"
        given, own = plural(found.reviews, stage), found.gain / (alone.gain or 1)
        added = f"the {helpers} added {'little' if own >= NOTICEABLE else 'nothing'}"
        if found.estimate.n < FEWEST_FOR_A_FINDING:
            return ""
        if own < WORTH_SAYING and found.estimate.n < FEWEST_RATIONALES:
            return f"{given} are too few to tell what the {helpers} add" if self.means.has_judges else ""
        if own < WORTH_SAYING and found.gain < WORTH_SAYING:
            return f"{added} to the {given}" if self.means.has_judges else ""
        text = f"these {given} are worth {found.worth:,.0f}"
        if own < WORTH_SAYING:
            return f"{text} from knowing the run and the meta" + (f"; {added}" if self.means.has_judges else "")
        text += f" with the help of the {helpers}"
        if alone.gain >= WORTH_SAYING:
            text += f", and {alone.worth:,.0f} from knowing only the run and the meta"
        return text

    def finding(self, *, is_slice: bool) -> list[str]:
        asked, name = self.means.asked, self.means.measure.name
        if not self.in_words:
            return []
        what = f"the {name.lower()}" if name in ("Mean", "Win rate") else f"“{name}”"
        whose = "" if self.run is None else f" of {asked.run_name(self.run)}"
        scope = f"all {plural(self.size, asked.subjects.noun)}{whose}{' in this slice' if is_slice else ''}"
        result = f" That puts {what} at {phrase(self.found.estimate)} for {scope}."
        return [f"On “{asked.name}”, {self.in_words}.{result if self.found.gain >= WORTH_SAYING else ''}"]

    @property
    def method(self) -> str:
        means, asked = self.means, self.means.asked
        helpers = "the judges' answers" if asked.question.stage == "review" else "the models' and other known answers"
        known = {helpers: means.has_judges, "the run": len(asked.runs) > 1, "the meta": bool(means.population.meta)}
        used = [name for name, is_used in known.items() if is_used]
        return (METHODS if used else UNAIDED).format(subjects=asked.subjects.noun, known=joined(used))

    def figure(self) -> Figure:
        series = {"": [self.means.people(self.run), self.found.estimate]}
        chart = Dots(["People alone", "Assisted"], series, self.means.measure.name)
        title = f"“{self.means.asked.name}”, with and without help"
        return Figure("assisted_plot", title, chart, "Lines are 95% intervals.")


def _gain(estimates: Estimates, asked: Asked) -> _Gain | None:
    """For the main measure. Else for the items' yes, or for the commonest option of a list or a plain choice."""
    if not asked.measures or not len(asked.sample):
        return None
    measure = asked.main if asked.main and not asked.question.is_list else estimates.commonest(asked)
    if asked.question.asks_item and (yes := positive_class(asked.study.choices)) is not None:
        measure = asked.measures[yes]
    means = estimates.of(asked, measure)
    run = ranked(means)[0] if isinstance(asked.question, Preference) else None
    if not means.is_helped or (found := means.assisted(run)).estimate.value is None:
        return None
    return _Gain(means, run, found, means.without_judges(run))


def _estimated_scores(scoring: Scoring, known: Ints) -> list[tuple[Metric, Estimate, Estimate]]:
    """Answers that are known on every item against people's: each score on the labelled items, and on all.

    Accuracy and the F1 of one class are the same whichever of the two is taken as the truth.
    """
    study, item = scoring.study, np.flatnonzero(known != NONE)
    truth, drawn = scoring.consensus[item], scoring.labelled[item]
    said = study.choices.failures_as_wrong(item, np.maximum(truth, 0), known[item])
    others = [one[item] for one in known_answers(study) if one is not known]
    columns: list[Floats] = [np.where(one >= 0, one == known[item], np.nan) for one in others]
    columns.append((known[item] < 0).astype(float))
    scores = {ACCURACY: (said == truth, (truth >= 0).astype(float))}
    if (yes := positive_class(study.choices)) is not None and not scoring.on_scale:
        columns += [(known[item] == yes).astype(float), *(one * (known[item] == yes) for one in columns)]
        weight = (truth >= 0) * ((said == yes) / 2 + (truth == yes) / 2)
        scores[scoring.metrics["f1"]] = (said == truth), weight
    scored, meta = Scored.of(study.choices, scoring.consensus, known), [codes[item] for codes in meta_codes(study)]
    return [
        (
            metric,
            scored.score(metric),
            Assisted(np.where(drawn, right, np.nan), np.array(columns).T, item=item, meta=meta, weight=weight)
            .mean()
            .estimate,
        )
        for metric, (right, weight) in scores.items()
    ]


def _score_table(scoring: Scoring) -> Table:
    study, most = scoring.study, MOST_RUNS * (4 if scoring.options.thorough else 1)
    known = {"Gold": study.gold} if scoring.has_gold else {}
    if scoring.labelled.any():
        known |= {
            run.name: run.answers
            for run in scoring.ranked(scoring.known, scoring.metric)[:most]
            if run.answers is not None
        }
    rows: list[Row] = [
        {
            WHO: name,
            Column("score", "Score", "text"): Name(metric.title, metric.key),
            ITEMS: int(np.count_nonzero(answers != NONE)),
            Column("people", "On the labelled items", own_n=True): alone,
            Column("assisted", "Assisted, on all", own_n=True): helped,
        }
        for name, answers in known.items()
        if scoring.runs and (answers[scoring.labelled] != NONE).any() and (answers[~scoring.labelled] != NONE).any()
        for metric, alone, helped in _estimated_scores(scoring, answers)
    ]
    title = f"Scores against {scoring.consensus_name}, had people labelled every item"
    note = "The row for gold is people's own score. " if scoring.has_gold else ""
    note += f"Only the best {most} runs are listed." if len(scoring.runs) > most else ""
    return table_of("scores_assisted", title, rows, note, folded=True)


def _gains(scoring: Scoring, estimates: Estimates) -> Iterator[_Gain]:
    labels = [one for one in estimates.stages.labels if one.question.asks_item and scoring.runs]
    return (gain for asked in (*estimates.stages.reviews, *labels) if (gain := _gain(estimates, asked)))


def worth(scoring: Scoring, estimates: Estimates) -> str:
    """What the help is worth to the first question that has any, in a sentence."""
    if not (gain := next(_gains(scoring, estimates), None)) or not gain.in_words:
        return ""
    is_one_option = gain.means.measure is not gain.means.asked.main
    return f"For “{gain.means.measure.name if is_one_option else gain.means.asked.name}”, {gain.in_words}."


def section(scoring: Scoring, estimates: Estimates) -> Section | None:
    stages, gains = estimates.stages, list(_gains(scoring, estimates))
    note = "Worth is how many answers people would have had to give, with no help at all, for the same certainty."
    tables = [table_of("assisted_gain", "What the help is worth", map(_Gain.row, gains), note), _score_table(scoring)]
    loaded = {gain.means.asked.question.stage for gain in gains} - set(stages.study.frames.drawn_at_random)
    text = [ASSUMED.format(stage=stage) for stage in sorted(loaded)]
    figures = [gain.figure() for gain in gains[:1]]
    findings = gains[0].finding(is_slice=bool(scoring.options.where)) if gains else []
    methods = [gain.method for gain in gains] or [METHODS.format(subjects="item", known="the known answers")]
    return Section("assisted", "Assisted estimates", [*figures, *tables], text, findings, [*methods, INTERVALS, *text])
