"""Does reading a rationale help people, or mislead them?"""

from annolect.text import plural
from evaluation.model import Headline, KeyFigure
from evaluation.report.headlines.shared import Cells, Results, estimate_in, figure_of, is_enough
from evaluation.statistics.estimate import Estimate
from evaluation.wording import brief, ranged

QUESTION = "Do the rationales help people, or mislead them?"
# What can be said where there is no gold, or no blind label to compare with.
PLAIN = {"right_after": "are right", "to_model": "move to the model's answer", "with_model": "give the model's answer"}


def _verdict(change: Estimate) -> str:
    if (change.low or 0) > 0:
        return "On balance they help"
    return "On balance they mislead" if (change.high or 0) < 0 else "It is not clear yet"


def _with_labels(parts: dict[str, Cells]) -> tuple[str, list[tuple[str, Estimate]]]:
    before, after = (estimate_in(parts["either"], column) for column in ("right_before", "right_after"))
    answer = f"{_verdict(estimate_in(parts['either'], 'change'))}: people are right {brief(before)} of the time before "
    answer += f"reading one and {brief(after)} after"
    if is_enough(misled := estimate_in(parts.get("wrong", {}), "to_wrong")):
        answer += f"; where the model is wrong, {ranged(misled)} give up a right answer"
    rows = [
        (f"{'All' if model == 'either' else f'Model {model}'}: {when}", estimate_in(row, f"right_{when}"))
        for model, row in parts.items()
        for when in ("before", "after")
    ]
    return answer, rows


def headline(results: Results) -> Headline | None:
    """In all runs together, which are the table's last rows."""
    if not (table := results.rows("reliance")):
        return None
    parts: dict[str, Cells] = {
        str(row.get("model") or "either"): row for row in table if row["run"] == table[-1]["run"]
    }
    if (column := next((key for key in ("change", *PLAIN) if key in parts["either"]), None)) is None:
        return None
    found, axis = estimate_in(parts["either"], column), "Share of people's answers that are right"
    rows: list[tuple[str, Estimate]]
    if not is_enough(found):
        answer, rows = f"Too early to say: only {plural(found.n, 'review')} so far", []
    elif column == "change":
        answer, rows = _with_labels(parts)
    else:
        answer = f"After reading one, people {PLAIN[column]} in {ranged(found)} of reviews"
        axis = f"Share who {PLAIN[column]}"
        rows = [("All" if key == "either" else f"Model {key}", estimate_in(row, column)) for key, row in parts.items()]
    blind = ", each beside the same person's blind label" if column in ("change", "to_model") else ""
    return Headline(
        "reliance",
        QUESTION,
        f"{answer}.",
        f"From {plural(found.n, 'review')}{blind}.",
        figure_of("reliance", "People's own answers and the rationales", rows, axis),
        KeyFigure("the effect on people", found),
        table="reliance",
    )
