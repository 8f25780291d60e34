"""What people answered to any question, in a sentence."""

from annolect.questions.scale import Scale
from annolect.text import joined, plural
from evaluation.report.answers.asked import Asked
from evaluation.report.answers.estimates import Estimates
from evaluation.report.answers.measures import Measure
from evaluation.report.sections.question_tables import ranked
from evaluation.wording import FEWEST_FOR_A_FINDING, main_text, phrase


def verb(asked: Asked, measure: Measure) -> str:
    """What people do when their answer counts towards a rate."""
    if harmless := asked.question.harmless:
        return f"mark something other than {joined([f'“{kind}”' for kind in harmless])} in"
    plain = {"yesno": "say yes for", "spans": "mark something in", "multi": "choose something for"}.get(
        asked.question.type
    )
    return plain or (
        f"choose “{measure.name}” for" if measure.option else f"choose other than “{asked.question.fine}” for"
    )


def finding(estimates: Estimates, asked: Asked) -> str:
    """In the question's own words, with the range over the runs."""
    measure = asked.main or estimates.commonest(asked)
    means, question, noun = estimates.of(asked, measure), asked.question, asked.subjects.noun
    whose = f" of {asked.run_name(asked.runs[0])}" if len(asked.runs) == 1 else ""
    if (found := means.people()).n < FEWEST_FOR_A_FINDING:
        return f"“{asked.name}” has answers on {plural(found.n, noun)}{whose} drawn at random, too few for a figure."
    things = f"the {'steps in the ' if question.per == 'step' else ''}{noun}s{whose}"
    if not measure.is_rate:
        low, high = measure.bounds
        said = f"give {things} a mean of {phrase(found)} on a scale from {low:g} to {high:g}"
        if not isinstance(question, Scale) or not question.is_numeric:
            said += f" (“{question.options[0]}” to “{question.options[-1]}”)"
    else:
        said = f"{verb(asked, measure)} {phrase(found)} of {things}"
    ends = [run for run in ranked(means) if means.people(run).n >= FEWEST_FOR_A_FINDING]
    if len(ends) > 1:
        first, last = (
            f"{main_text(means.people(run), 'number')} for {asked.run_name(run)}" for run in (ends[0], ends[-1])
        )
        said += f", from {first} to {last}"
    text = f"Asked “{asked.name}”, {'reviewers' if question.stage == 'review' else 'people'} {said}."
    if question.is_list and len(question.options) > 1 and found.value:
        most = estimates.commonest(asked)
        text += f" The commonest is “{most.name}”, in {phrase(estimates.of(asked, most).people())}."
    return text
