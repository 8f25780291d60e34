"""A plan in sentences, the same on the page and in the terminal."""

from annolect.text import joined, plural, quoted
from annotation.models.studies import Design
from annotation.services.planning.plans import Plan
from evaluation.wording import phrase

SOURCES = {"given": "as given", "study": "from the study", "default": "assumed"}


def amount(size: float, is_rate: bool) -> str:
    """A margin or a difference."""
    return f"{size * 100:.3g} points" if is_rate else f"{size:.3g}"


def figure(value: float) -> str:
    """To the digits that a plan can vouch for."""
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def money(pay: float, currency: str) -> str:
    return f"{pay:,.{0 if pay >= 100 else 2}f} {currency}".strip()


def aim(margin: float | None, difference: float | None, is_rate: bool) -> str:
    if difference is not None:
        return f"to find a difference of {amount(difference, is_rate)} between two runs"
    return f"for a margin of ±{amount(margin or 0, is_rate)}"


def plan_sentences(plan: Plan) -> list[str]:
    noun, power = plan.stage, ", with 80% power" if plan.difference else ""
    of_runs = {0: "", 1: "", 2: ", over both runs"}.get(len(plan.runs), f", over all {len(plan.runs)} runs")
    sentences = [
        f"It takes {plural(plan.reviews, f'single {noun}')} on {plural(plan.items, 'item')}{of_runs}, "
        f"{aim(plan.margin, plan.difference, plan.is_rate)}{power}. "
        f"The figure is {quoted(plan.figure)} of the question {quoted(plan.question)}."
    ]
    if plan.kappa_margin:
        kappa = f"and gives kappa an interval of about ±{plan.kappa_margin:.2f}"
        sentences.append(
            f"A second person on {plan.agreement_items:,} of those items adds {plural(plan.agreement_reviews, noun)}, "
            f"{kappa if plan.kappa_margin < 1 else 'but the answer is too rare for those to give a kappa'}."
        )
    if plan.estimate.value is not None:
        so_far = phrase(plan.estimate, "percent" if plan.is_rate else "number")
        sentences.append(f"The estimate so far is {so_far}. {_work_left(plan)}")
    return sentences


def _work_left(plan: Plan) -> str:
    from evaluation.statistics.sampling.planning import margin_reached

    if plan.difference is None and margin_reached(plan.estimate, plan.margin):
        return "That is already within the margin."
    if plan.hours_left:
        return f"About {figure(plan.hours_left)} of the plan's {figure(plan.hours)} hours are left."
    return "The work is done."


def shortage(plan: Plan) -> str:
    """Why the loaded items will not do; empty if they will."""
    if plan.reachable:
        return ""
    what = "items" if plan.stage == "label" else "items with outputs to review"
    if not plan.loaded_items:
        return f"The study has no {what} yet. Load at least {plan.items_to_load:,}."
    return (
        f"The {plan.loaded_items:,} loaded {what} cannot reach this with one person on each. "
        f"Load at least {plan.items_to_load:,} in all, "
        f"or plan for a larger {'difference' if plan.difference else 'margin'}. "
        "A small study needs no plan: set the people per item in Settings instead."
    )


def alt_test_sentences(plan: Plan) -> list[str]:
    """One for each test that a number of answers would settle, nearest first, and one for all the others."""
    near = sorted((test for test in plan.alt_tests if test.more), key=lambda test: test.more or 0)
    sentences = [
        f"For {quoted(test.machine)}{f' on {quoted(test.run)}' if test.run else ''}, about "
        f"{plural(test.more or 0, f'more {plan.stage}')} from the same people would settle it."
        for test in near
    ]
    if unknown := len(plan.alt_tests) - len(near):
        sentences.append(
            f"For {plural(unknown, 'other' if near else 'test')}, there is no telling yet: too few items have two "
            "people, or the result is too close."
        )
    return sentences


def design_sentence(design: Design) -> str:
    strata = f", stratified by {joined([quoted(name) for name in design['strata']])}" if design["strata"] else ""
    option = f" ({design['option']})" if design["option"] else ""
    stop = " Work stops once the margin is reached." if design["stop"] else ""
    if design["stopped"]:
        stop = " The margin was reached, and no more items are handed out."
    return (
        f"The study follows a plan for {quoted(design['question'])}{option}, "
        f"{aim(design['margin'], design['difference'], design['is_rate'])}. "
        f"It drew {design['items']:,} of {plural(design['population'], 'item')} at random{strata}, "
        f"with a second person on {design['agreement_items']:,}.{stop}"
    )
