"""What a load would make of an upload, shown before anything is written."""

from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from annolect.errors import UserError
from annotation.models.jobs import Upload
from annotation.services.data.loading import Loaded, sources_load
from annotation.services.data.schemas import study_schema
from annotation.services.data.uploads import upload_sample
from annotation.tables import Row
from annotation.tables.cells import text
from annotation.tables.layouts import label_studio
from annotation.tables.messages import Wording, message_of, worded
from annotation.tables.reading import Reading
from annotation.tables.records.recorder import Record, Recorder
from annotation.tables.rows import TableErrors

MOST_COLUMNS, MOST_RECORDS = 200, 6


@dataclass
class Preview:
    fields: dict[str, str]  # column -> the field that it is read as
    records: list[Record]
    problems: list[str] = field(default_factory=list)
    outcome: Loaded | None = None  # of a dry run


def upload_columns(upload: Upload) -> dict[str, list[str]]:
    """Column -> a few of its values."""
    examples: dict[str, dict[str, None]] = {}
    for row in upload_sample(upload).rows[:200]:
        for column, value in _columns_of(row).items():
            seen = examples.setdefault(column, {})
            if len(seen) < 3 and (example := text(value)[:80]):
                seen[example] = None
    return {column: list(seen) for column, seen in list(examples.items())[:MOST_COLUMNS]}


def upload_preview(
    upload: Upload, *, kind: str, conflicts: str, wording: Wording, name: str = "", **choices: Any
) -> Preview:
    """Takes the same choices as `upload_load`."""
    reading, sample = Reading(sheet=upload.sheet, **choices), upload_sample(upload)
    recorder, records, outcome = Recorder(reading, study_schema(upload.study)), list[Record](), None
    try:
        records.extend(recorder.records(upload.name, islice(sample.replay(), 200)))
        recorder.faults.check()
        if sample.is_whole:
            sources = [(upload.name, sample.replay())]
            outcome = sources_load(upload.study, sources, reading, kind=kind, conflicts=conflicts, dry_run=True)
            outcome.notices = [worded(notice, wording) for notice in outcome.notices]
    except TableErrors as error:
        return Preview(
            _fields(recorder), records[:MOST_RECORDS], [worded(message_of(fault), wording) for fault in error.faults]
        )
    except UserError as error:
        problem = worded(message_of(error), wording).removeprefix("Nothing was loaded: ")
        return Preview(_fields(recorder), records[:MOST_RECORDS], (problem[0].upper() + problem[1:]).splitlines())
    return Preview(_fields(recorder), records[:MOST_RECORDS], outcome=outcome)


def _columns_of(row: Row) -> dict[str, Any]:
    return label_studio.task_columns(row.values) if label_studio.is_task(row.values) else row.values


def _fields(recorder: Recorder) -> dict[str, str]:
    found: dict[str, str] = {}
    for header in reversed(recorder.headers):
        found |= dict.fromkeys([*header.others, *header.meta_columns], "other")
        found |= dict.fromkeys(header.option_columns, "options")
        found |= {column: name for group in header.spread.values() for name, column in group.items()}
        found |= dict.fromkeys(header.joined.get("prompt", ()), "prompt")
        found |= dict.fromkeys(recorder.raters, "raters")
        found |= {column: name for name, column in header.fields.items()}
        found |= {header.feedback: "explanation"} if header.feedback else {}
    return found
