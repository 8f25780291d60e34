"""From a file's rows to records: each names an item, and may describe it or hold a label, prediction or review."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from hashlib import blake2b
from itertools import chain, islice
from pathlib import PurePath
from typing import Any

from annolect.text import listed, quoted
from annotation.tables.cells import plain_number, text
from annotation.tables.layouts import label_studio, ratings
from annotation.tables.messages import Message, option
from annotation.tables.reading import GOLD_AS, Reading
from annotation.tables.records.header import JOINABLE, NESTED, TEXTS, Header
from annotation.tables.rows import Faults, Row, TableError
from annotation.tables.schema import parsers
from annotation.tables.schema.columns import find_column, fold, recognise, require_column, several_columns
from annotation.tables.schema.fields import Schema
from annotation.tables.schema.standard import STANDARD

# `key`; `at`, which is (index of its header, row); then any of `item`, `label`, `prediction`, `review`, and `loose`,
# the further columns of a row of answers, which may or may not describe the item.
Record = dict[str, Any]
RATER_COLUMN = re.compile(r"(?:rater|annotator|coder|judge|worker|labell?er)(?:[0-9]+|[a-z])")
POSITION_HINT = Message("Say what gold is ", option("gold_as", *GOLD_AS))
MOST_HEADERS = 5000
parse_key = parsers.name(255)


class Recorder:
    """Reads a load's files one after another, and keeps what later steps need to know of them all."""

    def __init__(self, reading: Reading, schema: Schema) -> None:
        self.given = self.reading = reading
        self.schema = schema
        self.faults = Faults()
        self.headers: list[Header] = []
        self.counts: Counter[str] = Counter()
        self.shared_options: Sequence[str] = reading.options
        self.empty_files: list[str] = []
        self.file, self.raters = "", list[str]()
        self._indexes: dict[tuple[Any, ...], int] = {}

    def records(self, file: str, rows: Iterable[Row]) -> Iterator[Record]:
        """Rows with a fault are left out, and added to `faults`."""
        self.file, self._indexes, rows = file, {}, iter(rows)
        try:
            if not (sample := list(islice(rows, ratings.SAMPLE))):
                self.empty_files.append(file)  # such as the export of a study with no reviews
                return
            self._survey(sample)
            if self.raters and not self.given.mapping.get("rater"):
                rows = ratings.no_new_columns(rows, ratings.columns_of(sample))
            for row in chain(sample, rows):
                try:
                    yield from self._records(row)
                except TableError as error:
                    if error.column is None:
                        raise
                    self.faults.add(TableError(error.cause, row.number, error.column, file))
        except TableError as error:
            self.faults.add(TableError(error.cause, error.row, error.column, file))

    def fault(self, record: Record, name: str, cause: str) -> None:
        self.faults.add(self.locate(record, name, cause))

    def locate(self, record: Record, name: str, cause: str) -> TableError:
        index, row = record["at"]
        header = self.headers[index]
        return TableError(cause, row, header.fields.get(name, name), header.file)

    def _survey(self, sample: list[Row]) -> None:
        """Settle what only the values can tell: whether the table is wide, and who `user` is."""
        columns = ratings.columns_of(sample)
        self.reading, self.raters = self.given, []
        if label_studio.is_task(sample[0].values):
            return
        mapping, self.raters = ratings.split_raters(columns, self.given.mapping)
        inner = [key for row in sample[:20] for entries in _nested(row.values).values() for e in entries for key in e]
        joined = {name: group for name in JOINABLE if (group := several_columns(columns, mapping.get(name, "")))}
        for name, named in mapping.items():
            for column in filter(None, joined.get(name, [named])):
                require_column(list(dict.fromkeys(columns + inner)), column)
        if not inner and not joined:
            mapping = ratings.user_as_rater(sample, columns, mapping)
            mapping = self._survey_wide(sample, columns, mapping)
        self.reading = replace(self.given, mapping=mapping)

    def _survey_wide(self, sample: list[Row], columns: list[str], mapping: dict[str, str]) -> dict[str, str]:
        found = recognise(columns, self.schema.names, mapping)
        if (
            "item" not in found
            and not found.keys() & TEXTS
            and (item := ratings.item_column(sample, columns, self.raters))
        ):
            mapping, found = mapping | {"item": item}, found | {"item": item}
        answers = [name for name in found if self.schema.fields[name].role == "answer"]
        is_long = found.keys() & {"rater", *answers} or any(":" in column for column in columns)
        if self.raters or is_long or self.given.table not in ("", "labels") or mapping.get("rater") == "":
            return mapping
        numbered = [column for column in columns if RATER_COLUMN.fullmatch(fold(column))]
        if len(numbered) > 1:
            self.raters = numbered
        elif self.given.table or (not found.keys() & {*TEXTS, "options"} and _share_values(sample, columns, found)):
            self.raters = list(ratings.rater_columns(sample, columns, found))
        return mapping

    def _header(self, values: Mapping[str, Any], table: str = "") -> tuple[int, Header]:
        """`table` is set for an entry that was nested in a row."""
        signature = (table, *values)
        if (index := self._indexes.get(signature)) is None:
            if len(self._indexes) >= MOST_HEADERS:
                raise TableError(f"Rows have over {MOST_HEADERS:,} different sets of fields. Move free ones to meta.")
            reading = self.reading
            if table:  # a wide table has no rater column, but each of its entries has
                mapping = {name: column for name, column in reading.mapping.items() if column or name != "rater"}
                reading = replace(reading, table=table, mapping=mapping)
            raters = [] if table else [column for column in self.raters if column in values]
            self.headers.append(Header(list(values), reading, self.schema, self.file, raters))
            index = self._indexes[signature] = len(self.headers) - 1
        return index, self.headers[index]

    def _records(self, row: Row) -> Iterator[Record]:
        values = row.values
        if "data" in values and label_studio.is_task(values):
            values = label_studio.flatten_task(values, self.given.mapping.get("label"))
        if nested := _nested(values):
            values = {column: value for column, value in values.items() if column not in nested}
        index, header = self._header(values)
        record = self._record(header, values, (index, row.number))
        if len(values) == 1 and "options" in header.fields:
            self.shared_options = self.shared_options or record["item"].get("options", ())
            return
        if (self.raters or "rater" in header.fields) and not nested and _is_note(values, record):
            return
        record["key"] = self._key(header, values, record)
        yield record
        if nested or header.spread:
            entries = ((NESTED[column], entry) for column, its in nested.items() for entry in its)
            yield from self._entries(record, chain(entries, _unspread(header, values)))

    def _entries(self, parent: Record, entries: Iterable[tuple[str, dict[str, Any]]]) -> Iterator[Record]:
        review_answers = self.schema.named("review", "answer")
        for table, entry in entries:
            # A Label Studio annotation holds a review beside its label.
            is_review = table == "labels" and any(entry.get(name) is not None for name in review_answers)
            tables = [table, "reviews"] if is_review else [table]
            for table in tables:
                if self.given.table in ("", table):
                    index, header = self._header(entry, table)
                    record = self._record(header, entry, (index, parent["at"][1]))
                    record.pop("loose", None)
                    yield record | {"key": parent["key"], "item": {}}

    def _record(self, header: Header, values: Mapping[str, Any], at: tuple[int, int]) -> Record:
        item = _item(header, values, self.given.question)
        record: Record = {"at": at, "item": item}
        others = {column: value for column in header.others if (value := values[column]) is not None and value != ""}
        if others and header.has_answers:
            record["loose"] = others
        elif others:
            _keep(item, others, "extra" if "meta" in header.fields else "meta")
        for part in header.parts[1:]:
            answer = header.parse(part, values)
            if self._prediction(answer, others) if part == "prediction" else self._answer(header, part, answer):
                record[part] = answer
        if header.option_columns or isinstance(values.get(header.fields.get("options", "")), dict):
            _read_letters(header, values, record)
        if "gold" in item:
            self._read_position(header, values, item)
        return record

    def _read_position(self, header: Header, values: Mapping[str, Any], item: dict[str, Any]) -> None:
        """Benchmarks often give the answer as an index into the options."""
        how, column, options = self.given.gold_as, header.fields["gold"], item.get("options") or self.shared_options
        given = values[column]
        if how in ("from-0", "from-1"):
            written = _options_as_written(header, values) if "options" in item else options
            places = {str(place): option for place, option in enumerate(written, int(how[-1]))}
            if not (gold := places.get(plain_number(parsers.scalar(given)))):
                raise TableError(
                    f"{quoted(given)} is no position among the item's {len(options)} options.", column=column
                )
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

    def _prediction(self, prediction: dict[str, Any], others: dict[str, Any]) -> bool:
        prediction["run"] = (
            self.given.run or prediction.get("run") or prediction.get("model") or PurePath(self.file).stem
        )[:100].strip()
        if isinstance(prediction.get("model_confidence"), float):
            prediction.setdefault("probability", prediction.pop("model_confidence"))
        if prediction.setdefault("status", "ok") != "ok":
            if value := prediction.pop("value", None):
                prediction.setdefault("raw", value)
        elif "value" not in prediction:
            prediction["status"] = "missing"
        _keep(prediction, others, "prediction_extra")
        return True

    def _answer(self, header: Header, part: str, answer: dict[str, Any]) -> bool:
        """False for a blank, which is no category: it is left out, and counted."""
        if answer.get("skipped"):
            for name in header.answers[part]:
                answer.pop(name, None)
        elif answer.keys().isdisjoint(header.answers[part]):
            self.counts[f"blank {part}"] += 1
            return False
        if "rater" not in answer:
            if "rater" in header.fields:
                raise TableError(f"is blank. Every {part} needs its rater.", column=header.fields["rater"])
            answer["rater"] = PurePath(self.file).stem[:200]
        if part == "review":
            answer["run"] = self.given.run or answer.get("run", "")
            if answer.get("catch_trial") and "planted" not in answer:
                raise TableError("a catch trial needs the rationale as it was shown.", column="planted")
        return True

    def _key(self, header: Header, values: Mapping[str, Any], record: Record) -> str:
        if column := header.fields.get("item"):
            try:
                if key := parse_key(values[column]):
                    return key
            except ValueError as error:
                raise TableError(str(error), column=column) from None
            raise TableError("is blank. Every row needs its item's id.", column=column)
        item = record["item"]
        if item.keys() & TEXTS:
            # From the text, so that loading the file again, or its rows in another order, finds the same items.
            self.counts["made id"] += 1
            content = text([item.get(name) for name in ("system", "prompt", "question", "evidence", "options")])
            return blake2b(content.encode(), digest_size=8).hexdigest()
        if self.raters:
            return f"row {record['at'][1]}"
        if header.fields.keys() & TEXTS:
            raise TableError("is blank.", column=header.fields[min(header.fields.keys() & TEXTS)])
        cause = f"No column holds the item's id or its prompt. Name one of {listed(values)} "
        raise TableError(Message(cause, option("mapping", "id=COLUMN", "prompt=COLUMN")), record["at"][1])


def _item(header: Header, values: Mapping[str, Any], question: str) -> dict[str, Any]:
    item = header.parse("item", values)
    if parts := [f"{column}: {part}" for column in header.joined.get("prompt", ()) if (part := text(values[column]))]:
        item["prompt"] = "\n\n".join(parts)
    if chat := item.pop("messages", None) or (isinstance(item.get("prompt"), dict) and item.pop("prompt")):
        item |= {name: chat[name] for name in ("system", "prompt") if chat[name]}
        _keep(item, {"assistant": chat["reply"]} if chat["reply"] else {}, "extra")
    if isinstance(item.get("evidence"), str):
        item["prompt"] = "\n\n".join(filter(None, [item.get("prompt"), item.pop("evidence")]))
    if "question" in item and not item.keys() & {"prompt", "evidence"}:
        item["prompt"] = item.pop("question")
    if question and item.keys() & TEXTS:
        item.setdefault("question", question)
    if header.meta_columns:
        given = {name: values[column] for column, name in header.meta_columns.items() if text(values[column])}
        _keep(item, given, "meta")
    if header.feedback and (feedback := text(values[header.feedback])):
        _keep(item, {"explanation": feedback}, "extra")
    return item


def _is_note(values: Mapping[str, Any], record: Record) -> bool:
    """A lone cell among ratings is a remark below the table, or an item that nobody rated: there is nothing to load."""
    return len(record) == 2 and not record["item"] and sum(bool(text(value)) for value in values.values()) < 2


def _keep(part: dict[str, Any], values: dict[str, Any], name: str) -> None:
    if values:
        part[name] = values | part.get(name, {})


def _options_as_written(header: Header, values: Mapping[str, Any]) -> list[str]:
    """Blank ones included, since a position counts them."""
    own = values.get(header.fields.get("options", ""))
    return parsers.entries(own or [values[column] for column in header.option_columns])


def _read_letters(header: Header, values: Mapping[str, Any], record: Record) -> None:
    """Options given as option_a, option_b or as {"A": ..., "B": ...}; the row's answers may then name the letter."""
    item = record["item"]
    if "options" in item:
        given = values[header.fields["options"]]
        lettered = given if isinstance(given, dict) else {}
        if isinstance(lettered.get("label"), list) and isinstance(lettered.get("text"), list):
            lettered = dict(zip(map(text, lettered["label"]), lettered["text"], strict=False))
    else:
        lettered = {letter: values[column] for column, letter in header.option_columns.items()}
        try:
            if options := parsers.options(lettered):
                item["options"] = options
        except ValueError as error:
            raise TableError(str(error), column=next(iter(header.option_columns))) from None
    meanings = {letter.casefold(): text(option) for letter, option in lettered.items() if text(option)}
    for part, name in (("item", "gold"), ("label", "label"), ("prediction", "value")):
        if (value := record.get(part, {}).get(name)) and value not in item.get("options", ()):
            record[part][name] = meanings.get(value.casefold(), value)


def _nested(values: Mapping[str, Any]) -> dict[str, list[dict[str, Any]]]:
    """Column -> the labels, predictions or reviews nested in it: a list of objects, one object, or name -> answer."""
    found = {}
    for column in NESTED.keys() & values.keys():
        value = values[column]
        if isinstance(value, dict):
            who, what = ("run", "value") if NESTED[column] == "predictions" else ("rater", "label")
            is_one = column == "prediction" or any(find_column(list(value), name) for name in STANDARD.names[what])
            named = ({who: name} | (v if isinstance(v, dict) else {what: v}) for name, v in value.items())
            found[column] = [value] if is_one else list(named)
        elif isinstance(value, list) and all(isinstance(entry, dict) for entry in value):
            found[column] = value
    return dict(sorted(found.items())) if found else found


def _unspread(header: Header, values: Mapping[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """The answers in a wide row. An empty cell there is no answer at all."""
    for (table, who), columns in header.spread.items():
        entry = {name: values[column] for name, column in columns.items()}
        if any(text(value) for value in entry.values()):
            shared = {"run": values[header.fields["run"]]} if table == "reviews" and "run" in header.fields else {}
            yield table, entry | shared | {"run" if table == "predictions" else "rater": who}


def _share_values(sample: Sequence[Row], columns: Sequence[str], found: Mapping[str, str]) -> bool:
    """Whether two unnamed columns draw on the same values, as raters' do."""
    seen = Counter(v for column in columns if column not in found.values() for v in ratings.values_of(sample, column))
    return max(seen.values(), default=0) > 1


def prompt_candidate(item: Mapping[str, Any]) -> str | None:
    """A hint for an item that has no text, where one of its other columns reads like a sentence."""
    for column, value in item.get("meta", {}).items():
        if isinstance(value, str) and (value.count(" ") > 3 or value.endswith("?")):
            return Message(
                f"If {quoted(column)} is the prompt, say so ",
                option("mapping", f"prompt={column}"),
                ". If there is none, say that ",
                option("mapping", "prompt="),
            )
    return None
