"""What a load tells the user beside its counts: what it left out, what it assumed, and how to settle a conflict."""

from collections.abc import Iterator

from annolect.text import listed, plural, quoted
from annotation.services.data.load_compare import Comparison
from annotation.tables.cells import GAPS, lookalikes
from annotation.tables.messages import Message, option
from annotation.tables.records.contents import Contents
from annotation.tables.schema.columns import fold

REPEATED = {
    "item": "id and text",
    "label": "item and rater",
    "prediction": "item and run",
    "review": "prediction and rater",
    "judgement": "prediction and judge",
}


def load_notices(comparison: Comparison) -> list[str]:
    contents = comparison.contents
    notices = [f"Kept the study's version. {conflict}" for conflict in comparison.conflicts]
    notices += [
        *_left_out(contents),
        *_assumed(comparison),
        *_of_questions(comparison),
        *contents.notices,
        *contents.matcher.notices(),
    ]
    runs = comparison.all_runs if comparison.runs else ()
    for noun, names in (("raters", comparison.raters), ("runs", runs), ("judges", comparison.judges)):
        if alike := lookalikes(names):
            notices.append(f"These count as different {noun}, although their names are alike: {listed(alike)}.")
    if dropped := contents.unkept(comparison.counts["item"]["new"] > 0):
        whose = "a judgement" if contents.parts["judgement"] else "a label or review"
        notices.append(f"Not kept, as they belong to no field of {whose}: the columns {listed(dropped)}.")
    return notices


def review_notices(comparison: Comparison) -> list[str]:
    """Once the load is written, since that may choose a run for review."""
    notes = comparison.notes
    is_reviewed = comparison.questions.review and not notes["no text"]
    explained = [name for name in comparison.runs if notes[f"rationale {name}"] and is_reviewed]
    return [
        f"People will review the rationales of {quoted(run)}."
        if run.for_review
        else f"Nobody reviews the run {quoted(run)} yet. Choose it under Runs."
        for run in comparison.study.runs.filter(name__in=explained).order_by("pk")
    ]


def conflict_advice(comparison: Comparison) -> str:
    """A column such as `answer` that differs from the study's gold more likely holds a model's answers."""
    contents = comparison.contents
    surely_gold = set(map(fold, [*contents.schema.names["gold"], contents.reading.mapping.get("gold", "")]))
    if column := next((column for column in sorted(comparison.gold_columns) if fold(column) not in surely_gold), None):
        cause = f"The column {quoted(column)} was read as gold. If it holds a model's answers, say so "
        return Message(
            cause,
            option("table", "predictions"),
            ". If it does hold gold, name it as such ",
            option("mapping", f"gold={column}"),
        )
    return Message("To load the rest, or to take the file's version, say so ", option("conflicts", "keep", "replace"))


def _left_out(contents: Contents) -> Iterator[str]:
    for part, count in contents.repeats.items():
        yield (
            f"Left out {plural(count, 'repeated row')} with the same {REPEATED[part]} as an earlier one, "
            f"from {contents.repeated_at[part]} on. The first {part} counts."
        )
    for blank in ("blank label", "blank review", "blank judgement"):
        if count := contents.recorder.counts[blank]:
            yield f"Left out {plural(count, blank)}."
    if count := contents.recorder.counts["repeated option"]:
        yield f"Where an option was listed twice, it is offered once: {plural(count, 'row')}."
    yield from (f"{name} has no rows." for name in contents.recorder.empty_files)


def _of_questions(comparison: Comparison) -> Iterator[str]:
    questions, notes, contents = comparison.questions, comparison.notes, comparison.contents
    if comparison.adds_kinds:
        added = [kind for kind in questions.by_key["kinds"].options if kind not in comparison.study.fault_kinds]
        yield f"The reviews name kinds of fault that the study did not list. It now also offers {listed(added, 30)}."
    for key, count in comparison.answers.reader.notes.items():
        if questions.by_key[key].type == "yesno":
            read = plural(count, "probability", "probabilities")
            yield f"Read {read} of yes under {quoted(key)}. From 0.5 up, the answer is yes."
        else:
            yield f"Read {plural(count, 'exact score')} under {quoted(key)}. The answer is the nearest point."
    if not questions.label and (count := notes["nothing expected"]):
        yield f"{plural(count, 'item')} for practice or checks came with no `expected` answers, so none is scored yet."
    for name, what, kept_in in (("gold", "gold", "extra"), ("value", "a value", "prediction_extra")):
        if count := contents.without_options[name]:
            yield f"Where an item has no options, {what} is only kept, in `{kept_in}`: {plural(count, 'row')}."
    if count := contents.without_options["output"]:
        yield f"Where an item has no options, a model's answer is the output to review: {plural(count, 'row')}."


def _assumed(comparison: Comparison) -> Iterator[str]:
    contents, notes = comparison.contents, comparison.notes
    if notes["failed"]:
        yield f"Recorded {plural(notes['failed'], 'prediction')} with no usable answer as failed."
    if contents.joined:
        yield f"No column holds an id, so answers found their items by their text: {plural(contents.joined, 'row')}."
    if contents.recorder.counts["made id"] > contents.joined:
        yield "No column holds an id, so each item's id was made from its text."
    if count := notes["no text"]:
        yield f"{plural(count, 'item')} came with no prompt: they count in reports, but nobody is asked to label them."
    if contents.recorder.counts["inferred options"]:
        yield f"The options follow from the answers: {listed(contents.default_options, 30)}."
        for word in contents.default_options:
            if word.lower() in GAPS:
                doubt = f"{quoted(word)} counts as an answer. If it means that there is none, say so "
                yield Message(doubt, option("missing", word))
