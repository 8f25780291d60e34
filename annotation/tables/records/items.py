"""The fields of an item that take more than one cell to read: its text, its options, and gold given as a position."""

from collections.abc import Mapping, Sequence
from typing import Any

from annolect.text import quoted
from annotation.tables.cells import EXCEL_ERRORS, plain_number, text
from annotation.tables.layouts.base import TEXTS
from annotation.tables.messages import Message, message_of, option
from annotation.tables.reading import GOLD_AS
from annotation.tables.records.header import Header
from annotation.tables.rows import TableError
from annotation.tables.schema import options as option_lists
from annotation.tables.schema.columns import fold
from annotation.tables.schema.standard import STANDARD

POSITION_HINT = Message("Say what gold is ", option("gold_as", *GOLD_AS))


def read_item(header: Header, values: Mapping[str, Any], paths: Mapping[str, str]) -> dict[str, Any]:
    """`paths` are the columns that came from inside an object. Its keys head their parts of a joined prompt."""
    item = header.parse("item", values)
    if "prompt" in header.joined:
        parts = {c.rpartition(".")[2] if c in paths else c: text(values[c]) for c in header.joined["prompt"]}
        item |= (
            {"prompt": "\n\n".join(f"{title}: {part}" for title, part in parts.items() if part)}
            if any(parts.values())
            else {}
        )
    if header.has_text:
        _read_text(item, header)
    if header.option_columns and "options" not in item:
        _read_option_columns(item, header, values)
    if isinstance(item.get("options"), option_lists.Lettered):
        item["letters"] = item["options"].letters
    if header.meta_columns:
        keep(
            item, {name: values[column] for column, name in header.meta_columns.items() if text(values[column])}, "meta"
        )
    if header.feedback and (feedback := text(values[header.feedback])):
        keep(item, {"explanation": feedback}, "extra")
    return item


def keep(part: dict[str, Any], values: dict[str, Any], name: str) -> None:
    """Add to one of its objects, whose own keys come first."""
    if values:
        part[name] = values | part.get(name, {})


def _read_text(item: dict[str, Any], header: Header) -> None:
    if chat := item.pop("messages", None) or (isinstance(item.get("prompt"), dict) and item.pop("prompt")):
        item |= {name: chat[name] for name in ("system", "prompt") if chat[name]}
        keep(item, {"assistant": chat["reply"]} if chat["reply"] else {}, "extra")
    if isinstance(item.get("evidence"), str):
        item["prompt"] = "\n\n".join(filter(None, [item.get("prompt"), item.pop("evidence")]))
    if "question" in item and "prompt" not in item and "evidence" not in item:
        item["prompt"] = item.pop("question")
    if header.reading.question and item.keys() & TEXTS:
        item.setdefault("question", header.reading.question)
    if item.get("prompt") == "#NAME?":  # what Excel saves for a text that starts with - or =
        raise error_cell(item["prompt"], header.fields.get("prompt", "prompt"))


def error_cell(value: str, column: str) -> TableError:
    cause = f"holds Excel's error {value}. {EXCEL_ERRORS[value]} If it stands for a blank, say so "
    return TableError(Message(cause, option("missing", value)), column=column)


def _read_option_columns(item: dict[str, Any], header: Header, values: Mapping[str, Any]) -> None:
    try:
        if options := option_lists.read_options(
            {name: values[column] for column, name in header.option_columns.items()}
        ):
            item["options"] = options
    except ValueError as error:
        raise TableError(message_of(error), column=next(iter(header.option_columns))) from None


def read_position(item: dict[str, Any], header: Header, values: Mapping[str, Any], shared: Sequence[str]) -> None:
    """Benchmarks often give gold as an index into the options. `shared` are those of an item with none of its own."""
    how, column, options = header.reading.gold_as, header.fields["gold"], item.get("options") or shared
    given = values[column]
    if how in ("from-0", "from-1"):
        written = options.written if isinstance(options, option_lists.Lettered) else options
        places = {str(place): option for place, option in enumerate(written, int(how[-1]))}
        if not (gold := places.get(plain_number(item["gold"]))):
            raise TableError(f"{quoted(given)} is no position among the item's {len(options)} options.", column=column)
        item["gold"] = gold
    elif (
        not how
        and type(given) is int
        and fold(column) in STANDARD.names["label"]
        and item["gold"] in options
        and 0 <= given < len(options)
        and options[given] != item["gold"]
    ):
        cause = f"{given} could be the option {quoted(given)} or a position among the options. "
        raise TableError(Message(cause, POSITION_HINT), column=column)
