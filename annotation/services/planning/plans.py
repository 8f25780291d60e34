"""The work that a goal takes in one study, and what it costs. Light to import: numpy loads with the first plan."""

from dataclasses import asdict, dataclass, replace
from math import ceil, comb, sqrt
from typing import TYPE_CHECKING, Literal

from annolect.errors import UserError
from annolect.questions import Question
from annolect.text import joined, plural, quoted
from annotation.models import Study
from annotation.services.planning.basis import Supply, findings_so_far, items_answered, seconds_per_answer, supply_of
from annotation.services.planning.goals import ASSUMABLE, Goal, goal_question
from evaluation.statistics.estimate import Estimate

if TYPE_CHECKING:
    from evaluation.report.answers.certainty import Certainty
    from evaluation.statistics.sampling.budget import Budget

AGREEMENT_PEOPLE = 2
USUAL_MARGIN = 0.05  # of the answers' range
FINEST = 0.0005  # of the answers' range: the smallest margin or difference


@dataclass(frozen=True)
class Assumed:
    value: float | None
    source: Literal["given", "study", "default"]


@dataclass(frozen=True)
class Cost:
    """One point of the curve. `hours` and `pay` include the answers for agreement."""

    margin: float
    items: int
    reviews: int
    hours: float
    pay: float | None


@dataclass(frozen=True)
class UnsettledTest:
    machine: str  # a judge, or at the label stage a run
    run: str | None  # whose outputs a judge was tested on; None for all
    more: int | None  # answers that are likely to settle it; None if no number can be told


@dataclass(frozen=True)
class Plan:
    """For a question of the label stage, read labels for reviews. Counts include the work already done."""

    question: str
    option: str | None
    figure: str  # what is estimated, such as "Yes" or "Mean"
    stage: str
    is_rate: bool
    margin: float  # the one asked for, or the one that comes with the difference
    difference: float | None
    reviews: int  # single reviews, all runs together
    agreement_reviews: int  # the second reviews, which are needed to measure agreement
    items: int
    agreement_items: int  # of the items, those that get a second person
    kappa_margin: float | None  # None where no item gets a second person
    people: int
    hours: float  # for all of the study's questions on those items
    hours_left: float
    pay: float | None
    currency: str
    runs: list[str]
    loaded_items: int
    items_to_load: int  # the fewest loaded items in all with which the goal can be reached
    reachable: bool  # whether the items that are loaded are enough for the goal
    estimate: Estimate  # as it stands
    variance: float  # of one answer
    assumptions: dict[str, Assumed]
    curve: list[Cost]
    alt_tests: list[UnsettledTest]
    notes: list[str]


def plan_for(study: Study, goal: Goal) -> Plan:
    """Raises UserError, with the reason, where there can be no plan."""
    question = goal_question(study, goal)
    found, tests = findings_so_far(study, question, goal.option)
    if goal.margin is None and goal.difference is None:
        goal = replace(goal, margin=round(USUAL_MARGIN * (found.bounds[1] - found.bounds[0]), 9))
    _check_size(goal, found)
    supply, assumed = supply_of(study, question, found.runs), _assumed(study, question, goal, found)
    value = {name: one.value for name, one in assumed.items() if one.value is not None}
    budget = _budget(study, question, found, supply, value)
    if goal.difference is None:
        need = budget.for_margin(goal.margin or 0)
    else:
        need = budget.for_difference(goal.difference, max(len(supply.runs), 2), value["pairing"])
    item_hours = (value.get("label_seconds", 0) + value.get("review_seconds", 0) * supply.reviews_per_item) / 3600

    def cost(reviews: int) -> Cost:
        items = budget.items(reviews)
        hours = (items + budget.agreement_items(items)) * item_hours
        pay = round(hours * value["hourly_pay"], 2) if "hourly_pay" in value else None
        return Cost(budget.margin(reviews, loaded=need.reachable), items, reviews, round(hours, 2), pay)

    whole = cost(need.reviews)
    doubled = budget.agreement_items(whole.items)
    by_limit = ceil((whole.items + doubled) / study.items_per_person) if study.items_per_person else 0
    return Plan(
        question=question.key,
        option=goal.option,
        figure=str(found.name),
        stage=question.stage,
        is_rate=found.is_rate,
        margin=goal.margin or whole.margin,
        difference=goal.difference,
        reviews=need.reviews,
        agreement_reviews=round(doubled * supply.per_item),
        items=whole.items,
        agreement_items=doubled,
        kappa_margin=budget.kappa_margin(doubled),
        people=max(ceil(whole.hours / value["hours_each"]), by_limit, AGREEMENT_PEOPLE if doubled else 1),
        hours=whole.hours,
        hours_left=round(item_hours * _item_visits_left(study, question, found, budget, whole.items, doubled), 2),
        pay=whole.pay,
        currency=study.currency,
        runs=supply.runs if question.stage == "review" else [],
        loaded_items=supply.items,
        items_to_load=need.items_to_load,
        reachable=need.reachable,
        estimate=Estimate(**asdict(found.estimate)),
        variance=budget.assumptions.variance,
        assumptions=assumed,
        curve=[cost(reviews) for reviews in budget.sizes_around(need)],
        alt_tests=[UnsettledTest(**asdict(test)) for test in tests],
        notes=_notes(study, question, supply, goal, assumed),
    )


def _check_size(goal: Goal, found: "Certainty") -> None:
    span = found.bounds[1] - found.bounds[0]
    name, size, most = (
        ("margin", goal.margin, span / 2) if goal.difference is None else ("difference", goal.difference, span)
    )
    if size is None or not FINEST * span <= size < most:
        unit = "as a share, so that 0.05 is five points" if found.is_rate else "in points of the scale"
        raise UserError(f"Give a {name} of at least {FINEST * span:g} and under {most:g}, {unit}.")


def _assumed(study: Study, question: Question, goal: Goal, found: "Certainty") -> dict[str, Assumed]:
    """What the goal gives comes first, then what the study has shown, and then the defaults."""
    from evaluation.statistics.sampling.planning import FEWEST_RATIONALES, Assumptions

    def figures(of: Assumptions) -> dict[str, float | None]:
        spread = {"deviation": sqrt(of.variance)}
        if found.is_rate:
            # The rate that has this variance, on the same side of a half as the estimate.
            rare = 0.5 - sqrt(max(0.25 - of.variance, 0))
            spread = {"rate": 1 - rare if (found.estimate.value or 0) > 0.5 else rare}
        return {**spread, "correlation": of.correlation, "gain": of.gain, "clustering": of.clustering}

    worst = Assumptions(variance=((found.bounds[1] - found.bounds[0]) / 2) ** 2)
    defaults = figures(worst)
    own = figures(found.assumptions) if found.estimate.n >= FEWEST_RATIONALES and found.assumptions != worst else {}
    if own.get("correlation") == worst.correlation:  # too few have two answers
        del own["correlation"]
    if goal.difference is not None:
        # Within one run each item has one output, so its outputs are not clustered.
        del defaults["clustering"]
        defaults["pairing"] = ASSUMABLE["pairing"].default
    for stage, asked in (("label", study.questionnaire.label), ("review", study.questionnaire.review)):
        if asked:
            defaults[f"{stage}_seconds"] = ASSUMABLE[f"{stage}_seconds"].default
            own[f"{stage}_seconds"] = seconds_per_answer(study, stage)
    defaults |= {name: ASSUMABLE[name].default for name in ("hours_each", "hourly_pay")}
    own["hourly_pay"] = study.hourly_pay
    assumed = {name: Assumed(value, "default") for name, value in defaults.items()}
    assumed |= {name: Assumed(value, "study") for name, value in own.items() if value is not None and name in defaults}
    return assumed | {name: Assumed(value, "given") for name, value in goal.assume.items() if name in defaults}


def _budget(study: Study, question: Question, found: "Certainty", supply: Supply, value: dict[str, float]) -> "Budget":
    from evaluation.statistics.sampling.budget import Budget
    from evaluation.statistics.sampling.planning import Assumptions

    variance = value["rate"] * (1 - value["rate"]) if found.is_rate else value["deviation"] ** 2
    assumptions = Assumptions(variance, value["correlation"], value["gain"], value.get("clustering", 1))
    budget = Budget(
        assumptions, supply.items, supply.subjects, supply.per_item, value.get("rate", 0.5), is_rate=found.is_rate
    )
    if question.per == "pair":
        # The report knows only the pairs that somebody compared, so without a judge it takes them for a sample of many.
        budget = replace(budget, is_finite=found.rationales > found.estimate.n > 0)
    if question.type == "preference":
        runs = max(len(supply.runs), 2)
        budget = replace(budget, bearing=(runs - 1) / comb(runs, 2))
    return replace(budget, lost=study.catch_share) if question.stage == "review" and question.per != "pair" else budget


def _item_visits_left(
    study: Study, question: Question, found: "Certainty", budget: "Budget", items: int, doubled: int
) -> float:
    """How many more times somebody has to go through an item. Items that have answers are drawn first."""
    per_item = budget.per_item * budget.bearing
    kept = min(items / max(items_answered(study, question.stage), 1), 1)
    firsts, seconds = found.estimate.n / per_item, (found.reviews - found.estimate.n) / per_item
    return max(items - firsts * kept, 0) + max(doubled - seconds, 0)


def _notes(study: Study, question: Question, supply: Supply, goal: Goal, assumed: dict[str, Assumed]) -> list[str]:
    notes = []
    if unused := [name for name in goal.assume if name not in assumed]:
        notes.append(
            f"This plan has no use for the {joined([ASSUMABLE[name].title.lower() for name in unused])} given."
        )
    if question.per in ("step", "pair") and "rate" in assumed and assumed["rate"].source == "study":
        notes.append("The rate among the assumptions is that of a plain yes or no that varies as these answers do.")
    if question.optional and not question.is_list:
        notes.append("Answering is optional, and the plan takes it that everyone answers.")
    if question.type == "preference" and len(supply.runs) > 2:
        notes.append("The margin is that of one run's win rate, to which only its own pairs contribute.")
    if question.stage == "review":
        if left_out := list(study.runs.exclude(name__in=supply.runs).values_list("name", flat=True)):
            names = joined([quoted(name) for name in sorted(left_out)])
            notes.append(f"It leaves out {plural(len(left_out), 'run')} that you have not chosen for review: {names}.")
        if study.catch_share and question.per != "pair":
            notes.append("Catch trials count for nothing in the estimate, so the items allow for them.")
    return notes
