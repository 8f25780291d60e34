"""Advice on columns that were read as no field, but look as if they were one."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from annolect.text import listed, quoted
from annotation.tables.cells import text
from annotation.tables.layouts.likeness import FEW_POINTS, share_values, words_of
from annotation.tables.messages import Message, option
from annotation.tables.reading import Reading
from annotation.tables.schema.fields import Schema
from annotation.tables.schema.options import FEWEST, MOST
from annotation.tables.sources import Account

# Words in a column's name.
OF_A_MODEL = {
    "prediction",
    "predictions",
    "predicted",
    "pred",
    "output",
    "completion",
    "generated",
    "llm",
    "gpt",
    "model",
}
OF_PEOPLE = {
    "annotations",
    "annotators",
    "ratings",
    "raters",
    "responses",
    "labels",
    "votes",
    "judgements",
    "judgments",
}
OF_GOLD = {"answer", "answers", "gold", "label", "target", "targets", "correct", "solution", "truth", "reference"}
OF_AN_OUTPUT = {"response", "output", "summary", "answer", "reply", "completion", "generation", "translation"}
OF_SOMETHING_ELSE = {"id", "name", "tokens", "time", "version", "count", "counter", "dist", "is", "type"}


def unread_hints(
    records: Sequence[dict[str, Any]], account: Account, reading: Reading, schema: Schema
) -> Iterator[str]:
    """For a file that plainly holds ids, gold, labels or outputs, of which none was taken. `records` are its first."""
    if reading.table or account.layout not in ("long", "wide"):
        return
    taken = {part for record in records for part in (*record, *record["item"])}
    unread = _unread_values(record for record in records[:200])
    unread = {
        column: values for column, values in unread.items() if column in account.unused and column not in reading.ignore
    }
    named = {column: words for column in unread if (words := words_of(column)).isdisjoint(OF_SOMETHING_ELSE)}
    by_model = [column for column, words in named.items() if words & OF_A_MODEL]
    by_people = [column for column, words in named.items() if words & OF_PEOPLE and column not in by_model]
    options = {one for record in records for one in record["item"].get("options", reading.options)}
    among_options = [column for column, values in unread.items() if values <= options and column not in by_model]
    few = {column: values for column, values in unread.items() if len(values) <= FEW_POINTS}
    users = Counter(value for values in few.values() for value in values)
    alike = [column for column, values in few.items() if any(users[value] > 1 for value in values)]
    raters = among_options if options else alike
    ids = [column for column in unread if "id" in words_of(column) and "item" not in account.fields.values()]
    if ids := [column for column in ids if len(unread[column]) == len({record["key"] for record in records[:200]})]:
        yield Message(f"If {quoted(ids[0])} holds the items' ids, say so ", option("mapping", f"id={ids[0]}"))
    outputs = [column for column, words in named.items() if words & OF_AN_OUTPUT and "reference" not in words]
    if "prediction" not in taken and outputs and not schema.needs_options and schema.named("review", "answer"):
        holds = "holds the outputs to review" if len(outputs) == 1 else "hold one run's outputs each"
        mapping = option("mapping", f"rationale={','.join(outputs[:8])}")
        yield Message(f"No output was read. If {listed(outputs)} {holds}, say so ", mapping)
        return
    if "prediction" not in taken and by_model:
        yield Message(
            f"No prediction was read. If {quoted(by_model[0])} holds a model's answers, say so ",
            option("mapping", f"value={by_model[0]}"),
        )
    if "label" not in taken and share_values({column: unread[column] for column in raters}):
        mapping = option("mapping", f"rater={','.join(raters[:8])}")
        yield Message(f"No label was read. If {listed(raters)} are raters, say so ", mapping)
    elif "label" not in taken and by_people:
        advice = "Labels need their raters: a row or a column for each, or objects with rater and label."
        yield f"No label was read from {quoted(by_people[0])}. {advice}"
    elif (
        "gold" not in taken
        and "prompt" in taken
        and (gold := [c for c in named if named[c] & OF_GOLD and c not in by_model] or among_options)
    ):
        yield Message(
            f"No gold was read. If {quoted(gold[0])} holds the right answers, say so ",
            option("mapping", f"gold={gold[0]}"),
        )


def classes_hint(records: Iterable[dict[str, Any]], items: int) -> str:
    """For items with no options: the column with the fewest distinct values is the likeliest to hold the classes."""
    most = min(MOST, items - 1)  # classes recur; titles and ids do not
    sizes = {column: len(values) for column, values in _unread_values(records).items() if FEWEST <= len(values) <= most}
    if not (column := min(sizes, key=lambda name: (bool(words_of(name) & OF_A_MODEL), sizes[name]), default=None)):
        return ""
    what, field = ("a model's answers", "value") if words_of(column) & OF_A_MODEL else ("the right answers", "gold")
    return Message(f"If {quoted(column)} holds {what}, say so ", option("mapping", f"{field}={column}"), ". ")


def prompt_hint(item: Mapping[str, Any], reading: Reading) -> str | None:
    """For an item with no text, where one of its other columns reads like a sentence."""
    for column, value in item.get("meta", {}).items():
        inner = {f"{column}.{key}": one for key, one in value.items()} if isinstance(value, dict) else {column: value}
        for name, one in inner.items():
            if isinstance(one, str) and (one.count(" ") > 3 or one.endswith("?")) and name not in reading.ignore:
                said = f"No column holds the prompt. If it is {quoted(name)}, say so "
                return Message(
                    said,
                    option("mapping", f"prompt={name}"),
                    ". If not, leave that column out ",
                    option("ignore", name),
                )
    return None


def _unread_values(records: Iterable[dict[str, Any]]) -> dict[str, set[str]]:
    seen = defaultdict(set)
    for record in records:
        item = record["item"]
        for column, value in (item.get("meta", {}) | item.get("extra", {}) | record.get("loose", {})).items():
            seen[column].add(text(value))
    return seen
