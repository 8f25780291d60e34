"""Can a judge be trusted?"""

from annolect.text import plural
from evaluation.model import Cell, Headline, KeyFigure
from evaluation.report.answers.estimates import NO_SAMPLE
from evaluation.report.headlines.shared import (
    LOW_KAPPA,
    MOST_ROWS,
    Cells,
    Results,
    capitalised,
    estimate_in,
    figure_of,
    is_enough,
)
from evaluation.report.sections.reviews import judges, rationales
from evaluation.statistics.alt_test import Verdict
from evaluation.statistics.estimate import Estimate, Rate
from evaluation.wording import FEWEST_FOR_A_FINDING, brief, ranged

QUESTION = "Can a judge be trusted?"
MANY_FLIPS = 0.1
HIGH_KAPPA = 0.6
ALT_TEST = {
    Verdict.PASSES.value: "it can stand in for a reviewer",
    Verdict.FAILS.value: "it cannot stand in for a reviewer",
    Verdict.CONSTANT.value: "always giving the commonest answer does as well",
    Verdict.UNDECIDED.value: "more reviews are needed to tell whether it can stand in for a reviewer",
}


def _verdict(ours: Estimate, theirs: Estimate, alt_test: Cell, *, has_chance_at_zero: bool) -> str:
    """By the alt-test where it rules the judge out. Else by whether its interval and people's are apart."""
    if alt_test in (Verdict.FAILS.value, Verdict.CONSTANT.value):
        return "Not in a reviewer's place"
    low, high = ours.low or 0, ours.high or 0
    if high < 0:
        return "No, it is worse than chance"
    if is_enough(theirs) and high < (theirs.low or 0):
        return "Less than a person"
    if low <= 0:
        return "Not shown so far"
    if not is_enough(theirs) and not has_chance_at_zero:
        return "Hard to say without a second reviewer"
    if not is_enough(theirs):
        return "Hardly" if high < LOW_KAPPA else "In part" if low < HIGH_KAPPA else "Largely"
    if alt_test == Verdict.PASSES.value or low > (theirs.high or 1):
        return "As much as a person, which is little" if (theirs.high or 1) < LOW_KAPPA else "As much as a person"
    return "Perhaps as much as a person" if high >= (theirs.value or 0) else "Probably less than a person"


def _bias(row: Cells) -> str:
    ours, theirs = estimate_in(row, "machine_rate"), estimate_in(row, "people_rate")
    if not is_enough(ours):
        return ""
    if isinstance(ours, Rate):
        return f"It finds {brief(ours)} where people find {brief(theirs)}."
    return f"Its mean is {brief(ours)} where people's is {brief(theirs)}."


def _beside_people(row: Cells) -> Estimate:
    """The judge's agreement on what people's own is measured on, if that is enough."""
    shared = estimate_in(row, "with_person_shared")
    return (
        shared if is_enough(shared) and is_enough(estimate_in(row, "among_people")) else estimate_in(row, "with_person")
    )


def headline(results: Results) -> Headline | None:
    """On the first question that judges and people both answered."""
    if not (rows := results.rows("judges")):
        return None
    about = rows[0]["question"], rows[0].get("option")
    rows = [row for row in rows if (row["question"], row.get("option")) == about]
    rows.sort(key=lambda row: (not is_enough(_beside_people(row)), -(_beside_people(row).value or 0)))
    best, name, measure = rows[0], str(rows[0]["machine"]), str(rows[0]["measure"])
    asked = next(one for one in results.stages.judged if one.at_random.name is about[0])
    if not len(asked.sample):
        unknown = KeyFigure("the judge's agreement", Estimate.undefined(NO_SAMPLE))
        answer = "It cannot be told until people have reviewed a random sample."
        return Headline("judges", QUESTION, answer, judges.ONLY_QUEUES, key_figure=unknown, table="judges")
    ours, theirs = _beside_people(best), estimate_in(best, "among_people")
    who = f"the best of {len(rows)} judges, {name}," if len(rows) > 1 else f"the judge {name}"
    drawn = [(str(row["machine"]), found) for row in rows if is_enough(found := _beside_people(row))]
    if is_enough(ours):
        verdict = _verdict(ours, theirs, best.get("alt_test"), has_chance_at_zero=asked.question.type != "spans")
        answer = f"{verdict}: {who} agrees with a reviewer at {measure} {ranged(ours)}"
        if is_enough(theirs):
            answer += f", and two reviewers at {brief(theirs)}"
            drawn.insert(0, ("Another reviewer", theirs))
    elif ours.n >= FEWEST_FOR_A_FINDING:
        answer = f"It cannot be told: for {who} {measure} is undefined, as {ours.reason}"
    else:
        answer = f"Too early to say: a judge and people have both answered on only {plural(ours.n, asked.unit)}"
    basis = [f"On {plural(ours.n, asked.unit)}.", _bias(best)]
    if sum(not one.question.show_if for one in results.stages.reviews) > 1 or about[1]:
        basis[0] = f"For “{about[1] or asked.name}”, on {plural(ours.n, asked.unit)}."
    if tested := ALT_TEST.get(str(best.get("alt_test"))):
        basis.append(f"By the alt-test{' on whether to flag at all' if asked.question.is_list else ''}, {tested}.")
    warnings = [
        *asked.study.frames.judge_cautions,
        *judges.cautions(results.stages),
        *rationales.verdict_cautions(results.stages),
    ]
    if ((flips := estimate_in(best, "flipped")).value or 0) > MANY_FLIPS:
        warnings.append(f"{name} changes its answer with the order in {brief(flips)} of pairs.")
    axis = f"{capitalised(measure)} with a reviewer"
    if len(drawn) > MOST_ROWS:
        axis += f" (the best {MOST_ROWS - is_enough(theirs)} judges)"
    return Headline(
        "judges",
        QUESTION,
        f"{answer}.",
        " ".join(filter(None, basis)),
        figure_of("judges", f"Judges and people on “{asked.name}”", drawn[:MOST_ROWS], axis, reference=0),
        KeyFigure("the judge's agreement", ours),
        warnings,
        "judges",
        asked.outputs(judge=name, show="disagree"),
    )
