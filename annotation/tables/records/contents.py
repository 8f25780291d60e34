"""Whole items from a load's files: each one's records merged, and its values matched to its options."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, NoReturn

from annolect.evidence import evidence_fit, evidence_values
from annolect.questions.preference import TIE, Preference
from annolect.text import listed, loosely, quoted
from annotation.tables.cells import EXCEL_ERRORS, NUMBER, lookalikes, plain_number, text
from annotation.tables.files.readers import open_source
from annotation.tables.layouts.base import TEXTS
from annotation.tables.messages import Message, message_of, option
from annotation.tables.reading import Reading
from annotation.tables.records.header import WITHOUT_OPTIONS
from annotation.tables.records.hints import classes_hint, prompt_hint
from annotation.tables.records.items import keep
from annotation.tables.records.joining import join_by_text
from annotation.tables.records.label_sets import find_set_mark, spelled_as_set
from annotation.tables.records.matching import Matcher
from annotation.tables.records.recorder import Record, Recorder
from annotation.tables.records.stage import Stage
from annotation.tables.rows import TableError
from annotation.tables.schema.fields import Schema
from annotation.tables.schema.options import FEWEST, MOST, require_option
from annotation.tables.schema.standard import STANDARD
from annotation.tables.sources import Source

VALUES = (("item", "gold"), ("item", "adjudicated"), ("label", "label"), ("prediction", "value"))
LETTERS = "option_letters"  # the key of `extra` under which an item keeps its letters, for answers that come later
IDENTITY = {"label": ("rater",), "prediction": ("run",), "review": ("run", "other", "rater")}
IDENTITY |= {"judgement": ("run", "other", "judge")}
FREE_TEXT = '. For a reply in free text, give an item "options": [].'
COUNTED = frozenset({*IDENTITY, "seeks"})


@dataclass(slots=True)
class Bundle:
    """One item and what the files say about it."""

    key: str
    records: list[Record]
    item: dict[str, Any]  # only the fields that the files give
    loose: dict[str, Any]
    letters: dict[str, str] | None = None  # of its options, where they are not A, B, C in order
    answers: dict[str, dict[tuple[str, ...], Record]] = field(default_factory=dict)  # part -> who -> its record

    def record_of(self, name: str) -> Record:
        return next((record for record in self.records if name in record["item"]), self.records[0])


class Contents:
    """What a load's files hold, checked as far as that is possible without the study. Close it after use."""

    def __init__(
        self,
        sources: Iterable[Source],
        reading: Reading,
        schema: Schema = STANDARD,
        stored_texts: Iterable[Mapping[str, Any]] = (),
    ) -> None:
        """`stored_texts` are the study's items. They are read only if answers have to find theirs by its text."""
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
        self.kinds: dict[str, None] = {}  # of fault, as the reviews of a standard study name them
        self.first_evidence: dict[str, Any] = {}  # the first item that has any
        self.without_options: Counter[str] = Counter()  # how often gold or a value was put elsewhere
        self.joined = 0  # records that found their item by its text
        try:
            self.stage.fill(self._note(record) for source in sources for record in self.recorder.records(source))
            if self.parts["seeks"]:
                self.joined = join_by_text(self.stage, self.recorder, stored_texts)
            self.stage.group()
            self._check_table()
            has_labels = self.parts["label"] and schema.needs_options
            self.set_mark, self.notices = find_set_mark(self.values if has_labels else (), reading.sets)
            self.matcher = Matcher(self.recorder, self.set_mark)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.stage.close()

    def _note(self, record: Record) -> Record:
        item = record["item"]
        if "prompt" in item or "evidence" in item:
            self.parts["text"] += 1
        for part in COUNTED.intersection(record):
            self.parts[part] += 1
        if "kinds" in record.get("review", ()) and self.schema.is_standard and len(self.kinds) <= MOST:
            self.kinds |= dict.fromkeys(record["review"]["kinds"])
        if not self.first_evidence and "evidence" in item:
            self.first_evidence = item
        if "prediction" in record:
            self.runs[record["prediction"]["run"]] = None
        if "options" in item:
            if len(self.option_sets) < 2:
                self.option_sets.add(tuple(item["options"]))
        elif len(self.values) <= 10 * MOST and self.schema.needs_options:
            for part, name in VALUES[:3] if record["at"][0] in self.recorder.of_replies else VALUES:
                if part in record and name in record[part]:
                    self.values.add(record[part][name])
            if "evidence" in item:
                self.values |= evidence_values(item["evidence"])
        return record

    def _check_table(self) -> None:
        """Faults in single rows wait, so that those found against the study can be named with them."""
        part = "judgement" if self.reading.judge else self.reading.table.removesuffix("s")
        if self.reading.judge and self.reading.table not in ("", "reviews", "judgements"):
            self._refuse(TableError(f"A judge answers review questions, so its file holds no {self.reading.table}."))
        lacks_part = part in IDENTITY and not self.parts[part]
        if self.recorder.is_cut_short or not self.stage.items or lacks_part:
            self.faults.check()
        if not self.stage.items:
            self._refuse(TableError("There are no rows below the header.", file=", ".join(self.recorder.empty_files)))
        if lacks_part:
            mapping = option(
                "mapping", *(f"{name}=COLUMN" for name in self.schema.named(part, "answer")[:3] or ["KEY"])
            )
            self._refuse(TableError(Message(f"No {part}s were found. Name their column ", mapping)))

    def _refuse(self, fault: TableError) -> NoReturn:
        self.faults.add(fault)
        self.faults.check()
        raise fault

    def bundles(self) -> Iterator[Bundle]:
        """Leaves out an item that has a faulty row, since what is left of it would only show more faults."""
        self.repeats.clear()
        self.matcher.start()
        self.without_options.clear()
        has_answers = any(self.parts[part] for part in IDENTITY)
        for key, records in self.stage.groups():
            if key in self.recorder.spoiled:
                continue
            for record in records if self.joined else ():
                record["key"] = key
            bundle = Bundle(key, records, records[0]["item"], records[0].get("loose", {}))
            if len(records) > 1:
                self._merge(bundle)
            if "letters" in bundle.item:
                bundle.letters = bundle.item.pop("letters")
            elif "extra" in bundle.item:
                bundle.letters = stored_letters(bundle.item["extra"].get(LETTERS))
            if has_answers:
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
        described = (record for record in bundle.records if record["item"] and record["item"].keys() & TEXTS)
        for record in [record for record in described if not self.recorder.header_of(record).has_answers][1:]:
            self._repeat("item", record)

    def _gather_answers(self, bundle: Bundle) -> None:
        """The first of each rater's or run's answers counts; but a failed prediction yields to its retry."""
        for record in bundle.records:
            for part in filter(record.__contains__, IDENTITY):
                answers, who = bundle.answers.setdefault(part, {}), tuple(map(record[part].get, IDENTITY[part]))
                if part == "judgement" and who[1] and (who[1], who[0], who[2]) in answers:
                    who = (who[1], who[0], who[2])
                if (first := answers.setdefault(who, record)) is record:
                    continue
                if part in ("prediction", "judgement") and first[part][self.schema.name_of(part, "status")] != "ok":
                    answers[who] = record
                elif not self._join(part, first[part], record[part]) and not _is_restated(
                    part, first, record, self.schema
                ):
                    self._repeat(part, record)

    def _join(self, part: str, first: dict[str, Any], again: dict[str, Any]) -> bool:
        """Two rows are one answer if they answer different questions, or are a judge's on a pair in its two orders."""
        fields = [one for one in self.schema.parts[part] if one.question]
        shared = [one for one in fields if one.name in first and one.name in again]
        if part == "judgement" and first["run"] != again["run"]:
            for one in shared:
                if isinstance(one.question, Preference) and loosely(first[one.name]) != loosely(again[one.name]):
                    first[one.name] = TIE
                    first.setdefault(self.schema.name_of(part, "flipped"), []).append(one.key)
            return True
        if not fields or shared or "skipped" in first or "skipped" in again or "asked" in first or "asked" in again:
            return False
        first |= again | first
        return True

    def _repeat(self, part: str, record: Record) -> None:
        self.repeats[part] += 1
        self.repeated_at.setdefault(part, f"row {record['at'][1]} of {self.recorder.header_of(record).file}")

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
        if not self.schema.needs_options:
            return []
        found = {spelled_as_set(plain_number(value), self.set_mark) for value in self.values} - {""}
        for known in (next(iter(self.option_sets)) if len(self.option_sets) == 1 else (), self.earlier_options):
            if known and (self.option_sets == {tuple(known)} or found <= set(map(plain_number, known))):
                return list(known)
        self.recorder.counts["inferred options"] = 1
        first_records = (records[0] for _, records in islice(self.stage.groups(), 500))
        if cause := _why_not_options(found, "" if found else classes_hint(first_records, self.stage.items)):
            advice = Message("Add an options column, or give them once ", option("options", "yes,no"))
            if not FEWEST <= len(found) <= MOST:  # so the items may well have none
                advice = Message(advice, WITHOUT_OPTIONS if self.schema.questions else FREE_TEXT)
            self._refuse(TableError(Message(cause, advice)))
        if all(map(NUMBER.fullmatch, found)):
            return sorted(found, key=lambda value: (float(value.replace(",", ".")), value))
        return sorted(found, key=str.casefold)

    def settle(self, bundle: Bundle, options: Sequence[str]) -> None:
        """Spell every value as its option is spelled."""
        match = self.matcher.match
        if not options:
            self._settle_without_options(bundle)
        for name in ("gold", "adjudicated"):
            if name in bundle.item:
                match(bundle.item, name, bundle.record_of(name), options, bundle.letters)
        if "evidence" in bundle.item:
            try:
                evidence_fit(bundle.item["evidence"], options, require_option)
            except ValueError as error:
                self.fault(bundle.record_of("evidence"), "evidence", message_of(error))
        for part, name in VALUES[2:] if bundle.answers else ():
            for record in bundle.answers.get(part, {}).values():
                if name in record[part] and (part != "label" or self.schema.needs_options):
                    match(record[part], name, record, options, bundle.letters)

    def _settle_without_options(self, bundle: Bundle) -> None:
        """Gold is only kept, and so is a value beside an output. A value alone is the output."""
        if "gold" in bundle.item:
            keep(bundle.item, {"gold": bundle.item.pop("gold")}, "extra")
            self.without_options["gold"] += 1
        for record in bundle.answers.get("prediction", {}).values():
            prediction = record["prediction"]
            if "value" in prediction and "rationale" in prediction:
                keep(prediction, {"value": prediction.pop("value")}, "prediction_extra")
                self.without_options["value"] += 1
            elif prediction.pop("value", None):
                prediction["rationale"] = prediction["as written"]
                self.without_options["output"] += 1
            elif (
                record["at"][0] in self.recorder.of_replies
                and prediction["status"] == "invalid"
                and "rationale" in prediction
            ):
                prediction["status"] = "ok"  # the tool found no answer in it, and none is needed

    def may_create(self, bundle: Bundle, study_has_text: bool) -> bool:
        """Items with no text are for ratings and predictions made elsewhere. Among items with text, one is a slip."""
        item, first = bundle.item, bundle.records[0]
        if "prompt" in item or "evidence" in item or "batch_name" in item:
            return True
        header = self.recorder.header_of(first)
        if blank := header.fields.keys() & TEXTS:
            self.fault(first, min(blank), "is blank. Every item needs its text.")
        elif self.parts["text"] or (study_has_text and "options" not in item):
            self.fault(first, "item", f"{quoted(bundle.key)} is no item of this study, and the row has no prompt.")
        elif not bundle.answers and "prompt" not in self.reading.mapping and (hint := prompt_hint(item, self.reading)):
            self._refuse(TableError(hint, file=header.file))
        else:
            return True
        return False


def stored_letters(value: Any) -> dict[str, str] | None:
    """From an item's `extra`, which a user's file may have filled with anything."""
    return value if isinstance(value, dict) and all(isinstance(one, str) for one in value.values()) else None


def read_items(path: str | Path, reading: Reading | None = None) -> Iterator[dict[str, Any]]:
    """A batch file's items, checked as `load` checks them. A fault anywhere is raised before the first item."""
    reading = reading or Reading(table="items")
    with closing(Contents([open_source(Path(path), reading)], reading)) as contents:
        for _ in _settled(contents):
            pass
        contents.faults.check()
        yield from _settled(contents)


def _settled(contents: Contents) -> Iterator[dict[str, Any]]:
    for bundle in contents.bundles():
        if contents.may_create(bundle, study_has_text=False):
            is_free_text = contents.recorder.counts["empty options"] and "options" not in bundle.item
            options = [] if is_free_text else bundle.item.get("options") or contents.default_options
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
    names = [*schema.named(part, "answer"), *(() if schema.needs_options else ["rationale"])]
    same = (first[part].get(name) == again[part].get(name) for name in names)
    return bool(beside & again.keys()) and all(same)


def _why_not_options(found: set[str], hint: str) -> str:
    """Why the values that occur cannot serve as the options; "" if they can."""
    if errors := sorted(found & EXCEL_ERRORS.keys()):
        cause = (
            f"Among the answers is Excel's error {errors[0]}. {EXCEL_ERRORS[errors[0]]} If it means no answer, say so "
        )
        return Message(cause, option("missing", errors[0]), ". Otherwise: ")
    if len(found) > MOST:
        cause = f"The answers take over {MOST} values, the most that an item may have as options. "
        return cause + "Free text cannot be loaded. For a fine scale, `annolect agreement FILE` needs no study. "
    if len(found) < FEWEST:
        answers = f", and every answer is {listed(found)}" if found else ""
        return Message(f"The items have no options{answers}. ", hint)
    if alike := lookalikes(found):
        return f"The answers {listed(alike)} differ only in letter case or form, and may be the same. "
    return ""
