"""Is there enough data for the other headlines?"""

from collections.abc import Sequence

from annolect.text import joined
from evaluation.charts import Dots
from evaluation.model import Figure, Headline, KeyFigure
from evaluation.report.headlines.shared import Results, capitalised
from evaluation.report.sections.assisted import worth
from evaluation.statistics.estimate import Rate
from evaluation.wording import APPROXIMATE, PRECISE, margin, margin_text

QUESTION = "Is there enough data?"
RULE = f"Precise means within {PRECISE:.0%} of the scale, and approximate within {APPROXIMATE:.0%}."


def _answer(figures: Sequence[KeyFigure]) -> str:
    known = {one: share for one in figures if (share := margin(one)) is not None}
    usable = [one.name for one, share in known.items() if share <= APPROXIMATE]
    if len(known) < len(figures):
        rest = f"there is too little to say anything of {joined([one.name for one in figures if one not in known])}"
    elif len(usable) < len(figures):
        rough = next(one for one, share in known.items() if share > APPROXIMATE)
        rest = f"{rough.name} is known only to {margin_text(rough)}; {_more_needed(known[rough])}"
    else:
        widest = max(known, key=known.__getitem__)
        said = f"the widest margin, that of {widest.name}, is {margin_text(widest)}"
        if known[widest] <= PRECISE:
            return f"Yes: {said}."
        return f"For broad conclusions, yes: {said}; {_more_needed(known[widest])}."
    return f"For {joined(usable)}, yes, but {rest}." if usable else f"Not yet: {rest}."


def _more_needed(share: float) -> str:
    """A margin shrinks with the square root of the data."""
    times = (share / PRECISE) ** 2
    return f"a precise figure would take about {times:,.{1 if times < 2 else 0}f} times the data"


def _figure(figures: Sequence[KeyFigure]) -> Figure | None:
    if not (known := [(one, share) for one in figures if (share := margin(one)) is not None]):
        return None
    chart = Dots(
        [capitalised(one.name.removeprefix("the ")) for one, _ in known],
        {"": [Rate(0, -share, share, one.estimate.n) for one, share in known]},
        "Margin, as a share of the scale",
        texts=[margin_text(one).removesuffix(" points") for one, _ in known],
    )
    return Figure(
        "headline_enough", "How far each figure could be off", chart, "Lines are as wide as the 95% intervals."
    )


def headline(results: Results, others: Sequence[Headline]) -> Headline:
    figures = [one.key_figure for one in others if one.key_figure]
    warnings = []
    if all(one.key != "agreement" for one in others) and (results.stages.reviews or results.stages.labels):
        warnings.append("Nothing was answered by two people, so it is not known whether people agree.")
    return Headline(
        "enough",
        QUESTION,
        _answer(figures),
        f"{worth(results.scoring, results.estimates)} {RULE}".strip(),
        _figure(figures),
        warnings=warnings,
        table=results.first_table("assisted_gain"),
    )
