"""Do people agree?"""

from dataclasses import dataclass

from annolect.questions.spans import Spans
from annolect.text import plural
from evaluation.model import Headline, KeyFigure
from evaluation.report.answers.asked import Asked
from evaluation.report.answers.rated import Rated
from evaluation.report.headlines.shared import MOST_ROWS, Results, figure_of, is_enough, pooled_agreement
from evaluation.report.sections import people
from evaluation.report.sections.agreement import coefficients, scale_level, skew_note
from evaluation.report.sections.reviews import rationales
from evaluation.statistics.agreement import kappa_in_words
from evaluation.statistics.estimate import Estimate, Rate
from evaluation.statistics.intervals import Floats, Ints
from evaluation.statistics.levels import Level
from evaluation.statistics.ratings import Ratings
from evaluation.wording import brief, ranged

QUESTION = "Do people agree?"


@dataclass(frozen=True)
class _Agreement:
    """`name` is for the figure, and `words` for the sentence."""

    name: str
    words: str
    unit: str
    coefficient: str
    found: Estimate
    raw: Estimate

    @property
    def reading(self) -> str:
        low, high = self.found.low, self.found.high
        if low is not None and high is not None and low < 0 < high:
            return "cannot be told from chance"
        return f"is {kappa_in_words(self.found.value or 0)}"


def _coefficient(level: str, answers: Ints) -> tuple[str, str]:
    """Its name and its key, given how many answers each thing has.

    Fleiss' kappa takes its chance from things with a single answer too, which only adds noise where those are many.
    """
    is_complete = level == "nominal" and not (answers == 1).any()
    return ("kappa", "fleiss_kappa") if is_complete else ("alpha", "krippendorff_alpha")


def _of_items(name: str, words: str, ratings: Ratings, level: Level, points: Floats | None) -> _Agreement:
    found, (coefficient, key) = coefficients(ratings, level, points), _coefficient(level, ratings.tally.per_item)
    return _Agreement(name, words, "item", coefficient, found[key], found["raw_agreement"])


def _of_labels(results: Results) -> list[_Agreement]:
    scoring, labels = results.scoring, results.scoring.study.labels
    found = [_of_items("Labels", "the labels", labels, scoring.options.level, scoring.points)] if len(labels) else []
    for asked in results.stages.labels:
        if not (asked.question.asks_item or asked.question.is_list or asked.question.key == "confidence"):
            rated = Rated(asked)
            found.append(_of_items(asked.name, f"“{asked.name}”", rated.ratings, scale_level(asked), rated.points))
    return found


def _of_review(results: Results, asked: Asked) -> _Agreement:
    coefficient, column = _coefficient(scale_level(asked), asked.raters(asked.people))
    name, words = str(asked.name), f"“{asked.name}”"
    if asked.question.is_list:
        name, words = f"Any option: {name}", f"whether to choose anything under {words}"
    if isinstance(asked.question, Spans):
        name, words = "Whether to mark anything", "whether to mark anything"
    found, raw = (pooled_agreement(results, asked, one) for one in (column, "raw_agreement"))
    return _Agreement(name, words, asked.unit, coefficient, found, raw)


def _sentence(first: _Agreement, second: _Agreement | None) -> str:
    text = f"Agreement on {first.words} {first.reading}, with {first.coefficient} {ranged(first.found)}"
    if second:
        return f"{text}; on {second.words} it {second.reading}, with {brief(second.found)}."
    return f"{text}: two people give the same answer {brief(Rate.of(first.raw))} of the time."


def headline(results: Results) -> Headline | None:
    """By the labels and the first review question, or else by the first two questions."""
    reviewed = [one for one in results.stages.reviews if not one.question.show_if]
    labels = [one for one in _of_labels(results) if one.raw.n]
    reviews = [one for one in (_of_review(results, asked) for asked in reviewed) if one.raw.n]
    if not (every := [*labels[:1], *reviews, *labels[1:]]):
        return None
    first, *others = [one for one in every if is_enough(one.found)] or every[:1]
    rows = [(one.name, one.found) for one in every if is_enough(one.found)]
    spans = [pooled_agreement(results, one, "span_f1") for one in reviewed if isinstance(one.question, Spans)]
    rows += [("Which words to mark (F1)", found) for found in spans[:1] if is_enough(found)]
    if is_enough(first.found):
        answer = _sentence(first, next(iter(others), None))
    elif is_enough(first.raw):
        same = brief(Rate.of(first.raw))
        answer = f"Two people give the same answer {same} of the time; "
        answer += f"{first.coefficient} is undefined, as {first.found.reason}."
    else:
        answer = f"Too early to say: two people have answered only {plural(first.raw.n, first.unit)}."
    used = " or ".join(dict.fromkeys(one.coefficient for one in every)).capitalize()
    study = results.scoring.study
    skew = skew_note(study.labels, study.option_names)
    return Headline(
        "agreement",
        QUESTION,
        answer,
        f"On {plural(first.raw.n, first.unit)} with two answers or more. The words are a convention.",
        figure_of(
            "agreement",
            "Agreement among people",
            rows[:MOST_ROWS],
            f"{used}: 0 is chance, 1 is perfect",
            reference=0,
            ends=(0, 1),
        ),
        KeyFigure("agreement", first.found if first.found.value is not None else Rate.of(first.raw)),
        [
            *([skew] if skew and labels else ()),
            *(people.blindness_cautions(study) if labels else ()),
            *(rationales.verdict_cautions(results.stages) if reviews else ()),
        ],
        results.first_table("agreement" if first in labels else "review_agreement"),
    )
