"""What a load would make of an upload, shown before anything is written."""

from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from annolect.errors import UserError
from annolect.questions.questionnaire import spelled
from annotation.models.jobs import Upload
from annotation.services.data.loading import Loaded, sources_load
from annotation.services.data.schemas import study_schema
from annotation.services.data.uploads import upload_reading, upload_sample
from annotation.tables.cells import text
from annotation.tables.layouts import layout_of
from annotation.tables.layouts.base import HEAD_ROWS, Head, Layout
from annotation.tables.messages import Wording, message_of, worded
from annotation.tables.records.contents import IDENTITY
from annotation.tables.records.recorder import Recorder
from annotation.tables.rows import TableErrors
from annotation.tables.schema.fields import Schema
from annotation.tables.schema.options import lettered_option
from annotation.tables.sources import Account, Source

MOST_COLUMNS, MOST_ITEMS = 200, 5


@dataclass
class Example:
    """One of the first items, as it was read."""

    key: str
    row: int
    item: dict[str, Any]
    answers: list[tuple[str, str, str]]  # a part, such as label; by whom; and what it says

    def meaning(self, value: str) -> str:
        options = self.item.get("options", ())
        return value if value in options else lettered_option(value, options, self.item.get("letters")) or value


@dataclass
class Preview:
    account: Account
    schema: Schema
    problems: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    outcome: Loaded | None = None  # of a dry run, if the file is small enough for one

    @property
    def examples(self) -> list[Example]:
        found: dict[str, Example] = {}
        for record in self.account.examples:
            example = found.setdefault(record["key"], Example(record["key"], record["at"][1], record["item"], []))
            example.answers += [self._said(part, record[part]) for part in IDENTITY if part in record]
        return list(found.values())[:MOST_ITEMS]

    @property
    def filled(self) -> set[str]:
        """The headings under which an example has something to show."""
        fields = {"Text": {"prompt", "question", "evidence"}, "Options": {"options"}, "Gold": {"gold"}}
        given = {name for example in self.examples for name in example.item}
        has_answers = any(example.answers for example in self.examples)
        return {heading for heading, names in fields.items() if names & given} | ({"Answers"} if has_answers else set())

    def _said(self, part: str, answer: dict[str, Any]) -> tuple[str, str, str]:
        if part == "prediction":
            said = answer.get("value") or answer.get("rationale", "")
            return part, answer["run"], text(said) if answer["status"] == "ok" else "failed"
        if part == "label" and self.schema.needs_options:
            return part, answer["rater"], answer.get("label", "skipped")
        given = [(one.key, answer[one.name]) for one in self.schema.parts[part] if one.question and one.name in answer]
        said = ", ".join(f"{key} {text(spelled(value) if isinstance(value, bool) else value)}" for key, value in given)
        return part, answer.get("rater") or answer["judge"], said or "no answer"


def upload_columns(upload: Upload, **choices: Any) -> dict[str, list[str]]:
    """What a mapping can name -> a few of its values. `choices` are fields of a `Reading`."""
    reading = upload_reading(upload, choices)
    sample = upload_sample(upload, reading)
    rows = [row for row in sample.rows[:HEAD_ROWS] if row.values]
    layout = Layout
    if rows:
        with suppress(UserError):  # the preview itself says what is in doubt
            layout = layout_of(Head(rows, reading, study_schema(upload.study), sample.source().account))
    examples: dict[str, dict[str, None]] = {}
    for row in rows[:200]:
        with suppress(UserError):
            for column, value in layout.columns(row.values).items():
                seen = examples.setdefault(column, {})
                if len(seen) < 3 and (example := text(value)[:80]):
                    seen[example] = None
    return {column: list(seen) for column, seen in islice(examples.items(), MOST_COLUMNS)}


def upload_preview(
    upload: Upload, *, kind: str, conflicts: str, wording: Wording, name: str = "", **choices: Any
) -> Preview:
    """Takes the same choices as `upload_load`."""
    reading = upload_reading(upload, choices)
    sample = upload_sample(upload, reading)
    source = sample.source()
    preview = Preview(source.account, study_schema(upload.study))
    try:
        if sample.is_whole:
            preview.outcome = sources_load(
                upload.study, [source], reading, kind=kind, conflicts=conflicts, dry_run=True
            )
        else:
            _check_start(Recorder(reading, preview.schema), source)
    except TableErrors as error:
        preview.problems = [worded(message_of(fault), wording) for fault in error.faults]
    except UserError as error:
        problem = worded(message_of(error), wording).removeprefix("Nothing was loaded: ")
        preview.problems = (problem[0].upper() + problem[1:]).splitlines()
    notices = preview.outcome.notices if preview.outcome else source.account.notices
    preview.notices = [worded(notice, wording) for notice in notices]
    return preview


def _check_start(recorder: Recorder, source: Source) -> None:
    for _ in recorder.records(source):
        pass
    recorder.faults.check()
