"""Whole items from a load's files: each one's records merged, and its values matched to its options."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from annolect.evidence import evidence_fit, evidence_values
from annolect.text import listed, quoted
from annotation.tables.cells import lookalikes, plain_number, text
from annotation.tables.files.readers import read_rows
from annotation.tables.layouts.ratings import NUMBER
from annotation.tables.messages import Message, message_of, option
from annotation.tables.reading import Reading
from annotation.tables.records.header import TEXTS
from annotation.tables.records.recorder import POSITION_HINT, Record, Recorder, prompt_candidate
from annotation.tables.records.stage import Stage
from annotation.tables.rows import Row, TableError, TableErrors
from annotation.tables.schema import parsers
from annotation.tables.schema.fields import Schema
from annotation.tables.schema.standard import STANDARD

Source = tuple[str, Iterable[Row]]  # a file's name and its rows
VALUES = (("item", "gold"), ("item", "adjudicated"), ("label", "label"), ("prediction", "value"))
IDENTITY = {"label": ("rater",), "prediction": ("run",), "review": ("run", "rater")}


@dataclass(slots=True)
class Bundle:
    """One item and what the files say about it."""

    key: str
    records: list[Record]
    item: dict[str, Any]  # only the fields that the files give
    loose: dict[str, Any]
    answers: dict[str, dict[tuple[str, ...], Record]] = field(default_factory=dict)  # part -> who -> its record

    def record_of(self, name: str) -> Record:
        return next((record for record in self.records if name in record["item"]), self.records[0])


class Contents:
    """What a load's files hold, checked as far as that is possible without the study. Close it after use."""

    def __init__(self, sources: Iterable[Source], reading: Reading, schema: Schema = STANDARD) -> None:
        self.reading, self.schema, self.recorder, self.stage = reading, schema, Recorder(reading, schema), Stage()
        self.fault, self.faults = self.recorder.fault, self.recorder.faults
        self.values: set[str] = set()  # seen on rows with no options
        self.option_sets: set[tuple[str, ...]] = set()
        self.parts: Counter[str] = Counter()
        self.runs: dict[str, None] = {}
        self.earlier_options: Sequence[str] = ()  # the study's, which new items take if they have no other values
        self.varying: set[str] = set()  # loose columns that differ between one item's rows, so are no item's meta
        self.repeats: Counter[str] = Counter()
        self.repeated_at: dict[str, str] = {}
        try:
            self.stage.fill(self._note(r) for name, rows in sources for r in self.recorder.records(name, rows))
            self.faults.check()
            self._check_table()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.stage.close()

    def _note(self, record: Record) -> Record:
        item = record["item"]
        if "prompt" in item or "evidence" in item:
            self.parts["text"] += 1
        for part in IDENTITY:
            if part in record:
                self.parts[part] += 1
        if "prediction" in record:
            self.runs[record["prediction"]["run"]] = None
        if "options" in item:
            if len(self.option_sets) < 2:
                self.option_sets.add(tuple(item["options"]))
        elif len(self.values) <= 10 * parsers.MOST_OPTIONS:
            self.values.update(record[part][name] for part, name in VALUES if name in record.get(part, ()))
            if "evidence" in item:
                self.values |= evidence_values(item["evidence"])
        return record

    def _check_table(self) -> None:
        if not self.stage.items:
            raise TableErrors(
                [TableError("There are no rows below the header.", file=", ".join(self.recorder.empty_files))]
            )
        part = self.reading.table.removesuffix("s")
        if part in IDENTITY and not self.parts[part]:
            mapping = option("mapping", *(f"{name}=COLUMN" for name in self.schema.named(part, "answer")))
            raise TableErrors([TableError(Message(f"No {part}s were found. Name their column ", mapping))])

    def bundles(self) -> Iterator[Bundle]:
        self.repeats.clear()
        for records in self.stage.groups():
            first = records[0]
            bundle = Bundle(first["key"], records, first["item"], first.get("loose", {}))
            if len(records) > 1:
                self._merge(bundle)
            if self.parts.keys() - {"text"}:
                self._gather_answers(bundle)
            yield bundle

    def _merge(self, bundle: Bundle) -> None:
        bundle.item, bundle.loose = dict(bundle.item), dict(bundle.loose)
        for record in bundle.records[1:]:
            for name, value in record["item"].items():
                if not _merge_field(bundle.item, name, value):
                    row = bundle.record_of(name)["at"][1]
                    self.fault(record, name, f"differs from row {row}, which has the same id, {quoted(bundle.key)}.")
            for name, value in record.get("loose", {}).items():
                if bundle.loose.setdefault(name, value) != value:
                    self.varying.add(name)
            if record["item"].keys() & TEXTS and not self.recorder.headers[record["at"][0]].has_answers:
                self._repeat("item", record)

    def _gather_answers(self, bundle: Bundle) -> None:
        """The first of each rater's or run's answers counts; but a failed prediction yields to its retry."""
        for record in bundle.records:
            for part in filter(record.__contains__, IDENTITY):
                answers, who = bundle.answers.setdefault(part, {}), tuple(map(record[part].get, IDENTITY[part]))
                if (first := answers.setdefault(who, record)) is record:
                    continue
                if part == "prediction" and first[part]["status"] != "ok":
                    answers[who] = record
                elif not _is_restated(part, first, record, self.schema):
                    self._repeat(part, record)

    def _repeat(self, part: str, record: Record) -> None:
        self.repeats[part] += 1
        self.repeated_at.setdefault(part, f"row {record['at'][1]} of {self.recorder.headers[record['at'][0]].file}")

    def unkept(self, has_new_items: bool) -> list[str]:
        """The further columns of labels and reviews that could not become a new item's meta."""
        headers = [
            header for header in self.recorder.headers if header.has_answers and "prediction" not in header.parts
        ]
        columns = dict.fromkeys(column for header in headers for column in header.others)
        return [column for column in columns if column in self.varying or not has_new_items]

    @cached_property
    def default_options(self) -> list[str]:
        """For items with none of their own: those given once for the batch, or else the values that occur."""
        if shared := self.recorder.shared_options:
            return list(shared)
        found = {plain_number(value) for value in self.values} - {""}
        for known in (next(iter(self.option_sets)) if len(self.option_sets) == 1 else (), self.earlier_options):
            if known and (self.option_sets == {tuple(known)} or found <= set(map(plain_number, known))):
                return list(known)
        self.recorder.counts["inferred options"] = 1
        return _infer_options(found, "" if found else self._gold_hint())

    def _gold_hint(self) -> str:
        """Names the column with the fewest distinct values, which is the likeliest to hold the classes."""
        seen = defaultdict(set)
        for records in islice(self.stage.groups(), 500):
            for column, value in records[0]["item"].get("meta", {}).items():
                seen[column].add(text(value))
        most = min(parsers.MOST_OPTIONS, self.stage.items - 1)  # classes recur; titles and ids do not
        sizes = {
            column: len(values) for column, values in seen.items() if parsers.FEWEST_OPTIONS <= len(values) <= most
        }
        column = min(sizes, key=sizes.__getitem__, default=None)
        if not column:
            return ""
        return Message(
            f"If {quoted(column)} holds the right answers, say so ", option("mapping", f"gold={column}"), ". "
        )

    def settle(self, bundle: Bundle, options: Sequence[str]) -> None:
        """Spell every value as its option is spelled."""
        for name in ("gold", "adjudicated"):
            if name in bundle.item:
                self._match(bundle.item, name, options, bundle.record_of(name))
        if "evidence" in bundle.item:
            try:
                evidence_fit(bundle.item["evidence"], options, parsers.option)
            except ValueError as error:
                self.fault(bundle.record_of("evidence"), "evidence", message_of(error))
        for part, name in VALUES[2:]:
            for record in bundle.answers.get(part, {}).values():
                if name in record[part]:
                    self._match(record[part], name, options, record)

    def _match(self, part: dict[str, Any], name: str, options: Sequence[str], record: Record) -> None:
        try:
            part[name] = parsers.option(part[name], options)
        except ValueError as error:
            if name == "gold" and part[name].isdecimal():
                self.fault(record, name, Message(message_of(error), " Is it a position? ", POSITION_HINT))
            elif name != "value":
                self.fault(record, name, message_of(error))
            elif self.reading.invalid_as_failed:
                part.setdefault("raw", part.pop("value"))
                part["status"] = "invalid"
            else:
                advice = Message(" Record such replies as failed predictions ", option("invalid_as_failed"))
                self.fault(record, name, Message(message_of(error), advice))

    def may_create(self, bundle: Bundle, study_has_text: bool) -> bool:
        """Items with no text are for ratings and predictions made elsewhere. Among items with text, one is a slip."""
        item, first = bundle.item, bundle.records[0]
        if "prompt" in item or "evidence" in item or "batch_name" in item:
            return True
        header = self.recorder.headers[first["at"][0]]
        if blank := header.fields.keys() & TEXTS:
            self.fault(first, min(blank), "is blank. Every item needs its text.")
        elif self.parts["text"] or (study_has_text and "options" not in item):
            self.fault(first, "item", f"{quoted(bundle.key)} is no item of this study, and the row has no prompt.")
        elif not bundle.answers and "prompt" not in self.reading.mapping and (hint := prompt_candidate(item)):
            raise TableErrors([TableError(Message("No column holds the prompt. ", hint), file=header.file)])
        else:
            return True
        return False


def read_items(path: str | Path, reading: Reading | None = None) -> Iterator[dict[str, Any]]:
    """A batch file's items, checked as `load` checks them. A fault anywhere is raised before the first item."""
    reading = reading or Reading(table="items")
    with closing(Contents([(Path(path).name, read_rows(path, sheet=reading.sheet))], reading)) as contents:
        for _ in _settled(contents):
            pass
        contents.faults.check()
        yield from _settled(contents)


def _settled(contents: Contents) -> Iterator[dict[str, Any]]:
    for bundle in contents.bundles():
        if contents.may_create(bundle, study_has_text=False):
            options = bundle.item.get("options") or contents.default_options
            contents.settle(bundle, options)
            yield {"id": bundle.key, "gold": None, "meta": {}} | bundle.item | {"options": options}


def _merge_field(item: dict[str, Any], name: str, value: Any) -> bool:
    """False if the item already has another value."""
    known = item.setdefault(name, value)
    if known == value or name == "batch_name":
        return True
    if name in ("meta", "extra"):
        item[name] = known | value
        return all(text(known[key]) == text(value[key]) for key in known.keys() & value.keys())
    return name == "gold" and plain_number(known) == plain_number(value)


def _is_restated(part: str, first: Record, again: Record, schema: Schema) -> bool:
    """A table with a row per label states the same prediction on each, and one with a row per review the same label."""
    beside = {"prediction": {"label", "review"}, "label": {"review"}}.get(part, set())
    same = (first[part].get(name) == again[part].get(name) for name in schema.named(part, "answer"))
    return bool(beside & again.keys()) and all(same)


def _infer_options(found: set[str], hint: str) -> list[str]:
    if len(found) > parsers.MOST_OPTIONS:
        cause = f"The answers take over {parsers.MOST_OPTIONS} values, the most that an item may have as options. "
        cause += "For ratings on a fine scale, `annolect agreement FILE` needs no study. "
    elif len(found) < parsers.FEWEST_OPTIONS:
        answers = f", and every answer is {listed(found)}" if found else ""
        cause = Message(f"The items have no options{answers}. ", hint)
    elif alike := lookalikes(found):
        cause = f"The answers {listed(alike)} differ only in letter case or form, and may be the same. "
    elif all(map(NUMBER.fullmatch, found)):
        return sorted(found, key=lambda value: (float(value.replace(",", ".")), value))
    else:
        return sorted(found, key=str.casefold)
    fix = Message("Add an options column, or give them once ", option("options", "yes,no"))
    raise TableErrors([TableError(Message(cause, fix))])
