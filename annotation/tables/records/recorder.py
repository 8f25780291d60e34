"""From a file's rows to records: each names an item, and may describe it or hold a label, prediction or review."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from hashlib import blake2b
from itertools import chain, islice
from pathlib import PurePath
from typing import Any

from annolect.questions import Question
from annolect.text import listed
from annotation.tables.cells import EXCEL_ERRORS, text, verbatim
from annotation.tables.layouts.base import HEAD_ROWS, NESTED, TEXTS, Layout, Long
from annotation.tables.layouts.plain_rows import PlainRows
from annotation.tables.messages import Message, option
from annotation.tables.reading import Reading
from annotation.tables.records.header import Header
from annotation.tables.records.hints import unread_hints
from annotation.tables.records.items import error_cell, keep, read_item, read_position
from annotation.tables.rows import Faults, Row, TableError
from annotation.tables.schema import parsers
from annotation.tables.schema.columns import find_column
from annotation.tables.schema.fields import Schema
from annotation.tables.schema.options import Lettered
from annotation.tables.sources import Account, Source

# `key`; `at`, which is (index of its header, row); `item`; any parts that it answers, such as `label`; and `loose`,
# the further columns of a row of answers, which may or may not describe the item. `seeks` marks answers that came with
# an item's text in place of its id.
Record = dict[str, Any]
MOST_HEADERS, EXAMPLES = 5000, 60
FAILURE = re.compile(
    r"err|fail|invalid|refus|reject|time.?(?:d.)?out|cut|trunc|empty|missing|filter|too.long|no.answer|^[45]\d\d$"
)


class Recorder:
    """Reads a load's files one after another, and keeps what later steps need to know of them all."""

    def __init__(self, reading: Reading, schema: Schema, *, keeps_blanks: bool = False) -> None:
        self.reading, self.schema, self.keeps_blanks = reading, schema, keeps_blanks
        self.faults = Faults()
        self.spoiled: set[str] = set()  # the ids on rows that have a fault
        self.is_cut_short = False  # a fault stopped the reading of a file
        self.headers: list[Header] = []
        self.of_replies: set[int] = set()  # headers whose predictions may be anything that a model wrote
        self.counts: Counter[str] = Counter()
        self.shared_options: Sequence[str] = reading.options
        self.empty_files: list[str] = []
        self.scored: set[tuple[str, str]] = set()  # each judge and question of which a score was read

    def records(self, source: Source) -> Iterator[Record]:
        """Rows with a fault are left out, and added to `faults`."""
        try:
            rows = PlainRows(source, self.reading, self.schema, self.faults)
            if rows.layout:
                yield from _FileRecorder(self, source.account, rows, rows.layout).records()
            else:
                self.empty_files.append(source.account.file)  # such as the export of a study with no reviews
        except TableError as error:
            self.is_cut_short = True
            self.faults.add(TableError(error.cause, error.row, error.column, source.account.file))

    def header_of(self, record: Record) -> Header:
        return self.headers[record["at"][0]]

    def fault(self, record: Record, name: str, cause: str) -> None:
        self.faults.add(self.locate(record, name, cause))

    def locate(self, record: Record, name: str, cause: str) -> TableError:
        header = self.header_of(record)
        return TableError(cause, record["at"][1], header.fields.get(name, name), header.file)


class _FileRecorder:
    def __init__(self, recorder: Recorder, account: Account, rows: PlainRows, layout: Layout) -> None:
        self.recorder, self.account, self.rows, self.layout = recorder, account, rows, layout
        self.schema, self.counts, self.reading = recorder.schema, recorder.counts, layout.reading
        self.read_key = self.schema.fields["item"].read
        self.nested = NESTED.keys() - set(self.reading.ignore)
        self.review_answers = {field.header for field in self.schema.parts["review"] if field.role == "answer"}
        self.has_labels = bool(self.schema.named("label", "answer"))
        self.judges: set[str] = set()  # as the file names them
        self.stem = PurePath(account.file).stem
        self.headers: dict[tuple[Any, ...], tuple[int, Header]] = {}  # by the table, if nested, and the columns
        self.raters: dict[str, None] = {}
        # In JSON, a rater's row with no label may lack its key.
        found = layout.head.recognise(layout.head.columns)
        self.label = (
            find_column(layout.head.columns, self.reading.mapping.get("label") or found.get("label", ""))
            if "rater" in found and not layout.roles
            else None
        )
        if (
            (status := layout.head.fields.get("status"))
            and "status" in layout.head.own_schema.read["prediction"]
            and "status" not in self.reading.mapping
            and self._is_unrelated(status)
        ):
            self.reading = replace(self.reading, ignore=[*self.reading.ignore, status])
        for name, opening in (("steps", "["), ("expected", "{")):  # otherwise such a column holds a count, or gold
            column = layout.head.fields.get(name)
            is_own = name in layout.head.own_schema.read["prediction"] and name not in self.reading.mapping
            if column and is_own and (cells := layout.head.distinct(column)) and opening not in {c[0] for c in cells}:
                self.reading = replace(self.reading, ignore=[*self.reading.ignore, column])

    def _is_unrelated(self, status: str) -> bool:
        """A status such as "checked" or "passed" is about something else, and so is every other in its column."""
        head = self.layout.head
        answer = head.fields.get("value") or head.fields.get("label") or head.fields.get("rationale", "")
        answered = {word.lower() for word, value in zip(head.cells(status), head.cells(answer), strict=True) if value}
        return any(word not in ("", *parsers.SUCCESSES) and not FAILURE.search(word) for word in answered)

    def records(self) -> Iterator[Record]:
        records = chain.from_iterable(map(self._checked, self.rows))
        try:
            first = list(islice(records, HEAD_ROWS))
            self.account.examples = first[:EXAMPLES]
            yield from chain(first, records)
        finally:
            self._fill_account()
        self.account.notices += [*self.layout.notices(), *unread_hints(first, self.account, self.reading, self.schema)]

    def _fill_account(self) -> None:
        own = {*self.layout.head.all_columns, *self.rows.paths}
        headers = [
            header for (table, *_), (_, header) in self.headers.items() if not table or type(self.layout) is Long
        ]
        fields = {column: name for header in reversed(headers) for column, name in header.roles.items()}
        unused = [
            *self.layout.unused,
            *(column for header in headers for column in header.others if column in own or self.layout.keeps_names),
        ]
        self.account.fields = {
            c: name for c, name in fields.items() if c in own or self.layout.keeps_names
        } | self.layout.roles
        self.account.unused = [column for column in dict.fromkeys(unused) if column not in self.account.fields]
        self.account.raters = list(self.raters)

    def _checked(self, row: Row) -> Sequence[Record]:
        try:
            return self._records(row)
        except TableError as error:
            if error.column is None:
                raise
            self.recorder.faults.add(TableError(error.cause, row.number, error.column, self.account.file))
            with suppress(TableError, ValueError):
                column = self.layout.head.recognise(list(row.values)).get("item", "")
                self.recorder.spoiled.add(self.read_key(row.values.get(column)))
            return ()

    def _header(self, values: Mapping[str, Any], table: str = "") -> tuple[int, Header]:
        """`table` is set for an entry that was nested in a row."""
        signature = (table, *values)
        if (found := self.headers.get(signature)) is None:
            if len(self.headers) >= MOST_HEADERS:
                raise TableError(f"Rows have over {MOST_HEADERS:,} different sets of fields. Move free ones to meta.")
            reading, is_long = self.reading, type(self.layout) is Long
            if table:  # the user's mapping is about the file's own columns, which another layout's entries are not
                reading = replace(reading, table=table, **({} if is_long else {"mapping": {}, "ignore": ()}))  # type: ignore[arg-type]
            has_answers = self.layout.rows_are_answers and not table
            found = (
                len(self.recorder.headers),
                Header(list(values), reading, self.schema, self.account.file, has_answers),
            )
            self.headers[signature] = found
            self.recorder.headers.append(found[1])
            if self.layout.answers_are_replies:
                self.recorder.of_replies.add(found[0])
        return found

    def _records(self, row: Row) -> list[Record]:
        values = row.values
        if self.label and self.label not in values:
            values = values | {self.label: None}
        nested = {} if self.nested.isdisjoint(values) else self._nested(values)
        if nested:
            values = {column: value for column, value in values.items() if column not in nested}
        index, header = self._header(values)
        if self.account.has_error_cells:
            values = self._without_errors(values, header)
        record = self._record(header, values, (index, row.number))
        if len(values) == 1 and "options" in header.fields:
            self.recorder.shared_options = self.recorder.shared_options or record["item"].get("options", ())
            return []
        if (
            len(record) == 2
            and "rater" in header.fields
            and not nested
            and not record["item"]
            and _is_lone_cell(values)
        ):
            return []
        record["key"] = self._key(header, values, record, bool(nested))
        return [record, *self._entries(record, nested)] if nested else [record]

    def _nested(self, values: Mapping[str, Any]) -> dict[str, list[dict[str, Any]]]:
        """Column -> the labels, predictions or reviews in it: a list of objects, one object, or name -> answer."""
        found = {}
        for column in sorted(self.nested.intersection(values)):
            value = values[column]
            if isinstance(value, dict):
                who, what = ("run", "value") if NESTED[column] == "predictions" else ("rater", "label")
                names = (*self.schema.names.get(what, ()), who)
                is_one = column == "prediction" or any(find_column(list(value), name) for name in names)
                named = ({who: name} | (v if isinstance(v, dict) else {what: v}) for name, v in value.items())
                found[column] = [value] if is_one else list(named)
            elif isinstance(value, list) and all(isinstance(entry, dict) for entry in value):
                found[column] = value
        return found

    def _without_errors(self, values: dict[str, Any], header: Header) -> dict[str, Any]:
        errors = {column: value for column, value in values.items() if isinstance(value, str) and value in EXCEL_ERRORS}
        for column, value in errors.items():
            if value not in self.reading.missing and column not in header.others:
                raise error_cell(
                    value,
                    str(values["rater"])
                    if column == "label" and self.layout.roles.get(values.get("rater", ""))
                    else column,
                )
        return values | dict.fromkeys(errors, "")

    def _entries(self, parent: Record, nested: dict[str, list[dict[str, Any]]]) -> Iterator[Record]:
        wanted, key, row = self.reading.table, parent["key"], parent["at"][1]
        for column, entries in nested.items():
            own = NESTED[column]
            for entry in entries:
                # An entry may hold a person's review beside their label.
                has_review = (
                    own == "labels"
                    and not self.review_answers.isdisjoint(entry)
                    and any(entry.get(name) is not None for name in self.review_answers)
                )
                for table in ((own, "reviews") if self.has_labels else ("reviews",)) if has_review else (own,):
                    if not wanted or wanted == table:
                        index, header = self.headers.get((table, *entry)) or self._header(entry, table)
                        values = self._without_errors(entry, header) if self.account.has_error_cells else entry
                        record = {"at": (index, row), "item": {}, "key": key}
                        self._add_answers(record, header, values)
                        yield record

    def _record(self, header: Header, values: Mapping[str, Any], at: tuple[int, int]) -> Record:
        item = read_item(header, values, self.rows.paths) if header.describes_item else {}
        record: Record = {"at": at, "item": item}
        if "letters" in item and isinstance(item["options"], Lettered) and item["options"].has_repeat:
            self.counts["repeated option"] += 1
        if "options" not in item and "options" in header.fields and values[header.fields["options"]] in ([], "[]"):
            self.counts["empty options"] += 1  # as an export says that there are none
        if "gold" in item:
            read_position(item, header, values, self.recorder.shared_options)
        if header.others and (others := _others(header, values)):
            if header.has_answers:
                record["loose"] = others
            else:
                keep(item, others, "extra" if "meta" in header.fields else "meta")
        self._add_answers(record, header, values)
        return record

    def _add_answers(self, record: Record, header: Header, values: Mapping[str, Any]) -> None:
        for part in header.answer_parts:
            answer = header.parse(part, values)
            if "other" in answer and "run" in answer:
                _name_winners(answer, header, part)
            if part == "prediction":
                if not self.schema.needs_options and "rationale" not in answer:
                    self._find_output(answer, record, header, values)
                record[part] = self._prediction(answer, _others(header, values) if header.others else {})
            elif part == "judgement":
                record |= self._by_judge(header, answer)
            elif self._is_given(header, part, answer):
                record[part] = self._by_person(header, part, answer)

    def _find_output(
        self, prediction: dict[str, Any], record: Record, header: Header, values: Mapping[str, Any]
    ) -> None:
        """For one with no rationale. Its value is its output if the item turns out to have no options."""
        if "value" in prediction:
            prediction["as written"] = verbatim(values[header.fields["value"]])
        elif "messages" in header.fields and (reply := record["item"].get("extra", {}).pop("assistant", "")):
            prediction["rationale"] = reply
            if not record["item"]["extra"]:
                del record["item"]["extra"]

    def _prediction(self, prediction: dict[str, Any], others: dict[str, Any]) -> dict[str, Any]:
        prediction["run"] = (self.reading.run or prediction.get("run") or prediction.get("model") or self.stem)[
            :100
        ].strip()
        if isinstance(prediction.get("model_confidence"), float):
            prediction.setdefault("probability", prediction.pop("model_confidence"))
        status = prediction.setdefault("status", "ok")
        if prediction.get("steps") == []:
            del prediction["steps"]
        elif "steps" in prediction:
            prediction.setdefault("rationale", "\n".join(prediction["steps"]))
        if "value" not in prediction and (self.schema.needs_options or "rationale" not in prediction):
            prediction["status"] = "missing" if status == "ok" else status
        elif status != "ok" and FAILURE.search(status):
            if "value" in prediction:
                prediction.setdefault("raw", prediction.pop("value"))
        elif status != "ok":
            prediction["status"], others["status"] = "ok", status
        keep(prediction, others, "prediction_extra")
        return prediction

    def _is_given(self, header: Header, part: str, answer: dict[str, Any]) -> bool:
        """False for a blank, which is no category: it is left out, and counted."""
        if answer.get("skipped"):
            for name in header.answers[part]:
                answer.pop(name, None)
        elif not header.has_answer(part, answer):
            self.counts[f"blank {part}"] += 1
            return self.recorder.keeps_blanks and "rater" in answer
        return True

    def _by_judge(self, header: Header, answer: dict[str, Any]) -> Record:
        """Nothing for a blank. A failure is kept, with no answers."""
        status = self.schema.name_of("judgement", "status")
        is_answered = header.has_answer("judgement", answer)
        if answer.setdefault(status, "ok") != "ok" and is_answered and not FAILURE.search(answer[status]):
            answer[status] = "ok"
        if answer[status] != "ok":
            answer = {
                name: value for name, value in answer.items() if name not in (*header.answers["judgement"], "asked")
            }
        elif not is_answered and "judge_kind" not in answer:
            self.counts["blank judgement"] += 1
            return {}
        if self.reading.judge and "judge" in answer:
            self.judges.add(answer["judge"])
            if len(self.judges) > 1:
                cause = f"The file has the answers of {listed(sorted(self.judges))}. Name no judge, and load them all "
                raise TableError(Message(cause, option("table", "judgements")))
        if not (judge := self.reading.judge.strip()[:200] or answer.get("judge") or answer.get("judge_model")):
            raise TableError(Message("A judgement needs its judge. Name it ", option("judge", "NAME")))
        for name in header.answers["judgement"]:
            values = value if type(value := answer.get(name)) is list else [value]
            field = self.schema.read["judgement"][name]
            if field.question and any(_is_score(field.question, one) for one in values):
                self.recorder.scored.add((judge, field.key))
        return {"judgement": answer | {"judge": judge, "run": self.reading.run or answer.get("run", "")}}

    def _by_person(self, header: Header, part: str, answer: dict[str, Any]) -> dict[str, Any]:
        if "rater" not in answer:
            if "rater" in header.fields:
                raise TableError(f"is blank. Every {part} needs its rater.", column=header.fields["rater"])
            answer["rater"] = self.stem[:200]
        self.raters[answer["rater"]] = None
        if part == "review":
            answer["run"] = self.reading.run or answer.get("run", "")
            if answer.get("catch_trial") and "planted" not in answer:
                raise TableError("a catch trial needs the rationale as it was shown.", column="planted")
        return answer

    def _key(self, header: Header, values: Mapping[str, Any], record: Record, has_entries: bool) -> str:
        if column := header.fields.get("item"):
            try:
                if key := self.read_key(values[column]):
                    return key
            except ValueError as error:
                raise TableError(str(error), column=column) from None
            raise TableError("is blank. Every row needs its item's id.", column=column)
        item = record["item"]
        if item.keys() & TEXTS:
            # From the text, so that loading the file again, or its rows in another order, finds the same items.
            self.counts["made id"] += 1
            if (header.has_answers or has_entries) and "evidence" not in item:
                record["seeks"] = True
            content = text([item.get(name) for name in ("system", "prompt", "question", "evidence", "options")])
            return blake2b(content.encode(), digest_size=8).hexdigest()
        if header.fields.keys() & TEXTS:
            raise TableError("is blank.", column=header.fields[min(header.fields.keys() & TEXTS)])
        cause = f"No column holds the item's id or its prompt. Name one of {listed(values)} "
        raise TableError(Message(cause, option("mapping", "id=COLUMN", "prompt=COLUMN")), record["at"][1])


def _name_winners(answer: dict[str, Any], header: Header, part: str) -> None:
    """A preference may name the better run's column, as `model_a` does in files of MT-Bench and Chatbot Arena."""
    runs = {header.fields[name]: answer[name] for name in ("run", "other")}
    for name, field in header.schema.read[part].items():
        if field.question and field.question.type == "preference" and answer.get(name) in runs.keys() - runs.values():
            answer[name] = runs[answer[name]]


def _others(header: Header, values: Mapping[str, Any]) -> dict[str, Any]:
    return {column: value for column in header.others if (value := values[column]) is not None and value != ""}


def _is_lone_cell(values: Mapping[str, Any]) -> bool:
    """Among ratings, that is a remark below the table, or an item that nobody rated."""
    return sum(bool(text(value)) for value in values.values()) < 2


def _is_score(question: Question, value: Any) -> bool:
    """Whether it is a number that says more than the answer that it stands for."""
    return type(value) is float and bool(question.score_range) and question.of_score(value) != value
