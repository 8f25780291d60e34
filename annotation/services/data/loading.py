"""Loading items, predictions, labels and reviews into a study: whole or not at all, keyed on the user's ids."""

import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.db import IntegrityError

from annolect.errors import UserError
from annolect.text import listed, plural, quoted
from annotation.models import Batch, Kind, Study
from annotation.services.data.batches import batch_recover
from annotation.services.data.load_compare import Comparison
from annotation.services.data.load_write import Writer
from annotation.services.data.schemas import study_schema
from annotation.services.runs.records import records_beside, records_keep
from annotation.services.studies.lookup import study_ensure
from annotation.tables import Row, read_rows
from annotation.tables.cells import GAPS, lookalikes
from annotation.tables.messages import Message, Wording, message_of, option, worded
from annotation.tables.reading import Reading
from annotation.tables.records.contents import Contents, Source
from annotation.tables.rows import Progress, printable

CONFLICTS = ("stop", "keep", "replace")
OUTCOMES = ("new", "unchanged", "conflicting", "replaced")
# A live load is heard from many times a second. One that is wrongly taken for dead stops with a message.
SILENCE = timedelta(seconds=5)
ATTEMPTS = 3


@dataclass
class Loaded:
    counts: dict[str, dict[str, int]]  # items, labels, predictions, reviews -> each of OUTCOMES
    notices: list[str] = field(default_factory=list)
    batches: list[Batch] = field(default_factory=list)  # none if nothing was new

    @property
    def lines(self) -> list[str]:
        return [
            f"{table.capitalize()}: "
            + ", ".join(f"{count:,} {outcome}" for outcome, count in counts.items() if count or outcome != "replaced")
            for table, counts in self.counts.items()
        ]

    def as_result(self, wording: Wording | None = None) -> dict[str, Any]:
        """For a job, or the API."""
        return {
            "lines": self.lines,
            "notices": [worded(notice, wording or {}) for notice in self.notices],
            "counts": self.counts,
            "batches": [b.pk for b in self.batches],
        }


def study_for_load(name: str) -> Study:
    """The study with that name; unsaved if it is new, so that a failed load leaves nothing behind."""
    return Study.objects.filter(name=name).first() or Study(name=name)


def items_load(
    study: Study,
    items: Iterable[Mapping[str, Any]],
    *,
    name: str,
    kind: str = Kind.REGULAR,
    source: Mapping[str, Any] | None = None,
    conflicts: str = "stop",
    reading: Reading | None = None,
    total: int = 0,
    progress: Progress | None = None,
) -> Loaded:
    """Load dicts shaped like the lines of a batch file. `total`, their number, serves only to show progress."""

    def rows() -> Iterable[Row]:
        for number, item in enumerate(items, 1):
            if total and not number % 100:
                _span(progress, 0, 60)(number, total)
            yield Row(number, dict(item))

    choices: dict[str, Any] = {"name": name, "kind": kind, "conflicts": conflicts, "progress": progress}
    return sources_load(study, [(name, rows())], reading or Reading(), source=source or {}, **choices)


def files_load(
    study: Study,
    files: Sequence[tuple[str, Path]],
    reading: Reading | None = None,
    *,
    progress: Progress | None = None,
    **choices: Any,
) -> Loaded:
    """Load (name, path) pairs together, in any order. `choices` are those of `sources_load`."""
    reading, share = reading or Reading(), 60 / max(len(files), 1)
    sources = [
        (
            printable(name),
            read_rows(path, sheet=reading.sheet, progress=_span(progress, place * share, (place + 1) * share)),
        )
        for place, (name, path) in enumerate(files)
    ]
    records = records_beside(study, [path for _, path in files], reading.run)
    loaded = sources_load(study, sources, reading, progress=progress, **choices)
    if records and loaded.batches:
        records_keep(loaded.batches[0], records)
    return loaded


def sources_load(
    study: Study,
    sources: Sequence[Source],
    reading: Reading,
    *,
    name: str = "",
    kind: str = Kind.REGULAR,
    conflicts: str = "stop",
    dry_run: bool = False,
    source: Mapping[str, Any] | None = None,
    progress: Progress | None = None,
) -> Loaded:
    """An unsaved study is made only if the load is sound. `source` says how the rows were made, if not from files."""
    files = [file for file, _ in sources]
    name, source = name or ", ".join(files), {"files": files} if source is None else source
    if kind not in Kind.values or conflicts not in CONFLICTS:
        raise UserError(f"The kind is one of {listed(Kind.values)}, and conflicts is one of {listed(CONFLICTS)}.")
    with closing(Contents(sources, reading, study_schema(study))) as contents:
        for _ in range(ATTEMPTS):
            if not dry_run:
                _wait_for_other_loads(study)
            with closing(Comparison(study, contents, kind, conflicts)) as comparison:
                comparison.make(_span(progress, 60, 75))
                loaded = _check(comparison, conflicts)
                if dry_run:
                    return loaded
                study = comparison.study = study if study.pk else study_ensure(study.name)
                writer = Writer(comparison, name, source)
                try:
                    loaded.batches = writer.write(_span(progress, 75, 100))
                except IntegrityError:
                    continue  # another load or a removal came between: compare again
                loaded.notices += _review_notices(comparison)
                return loaded
    raise UserError("Nothing was loaded: the study kept changing meanwhile. Try again.")


def _span(progress: Progress | None, start: float, end: float) -> Progress:
    """One phase's progress, as per cent of the whole load."""
    return lambda done, total: progress(int(start + (end - start) * min(done / total, 1)), 100) if progress else None


def _wait_for_other_loads(study: Study) -> None:
    """Until the study has no hidden rows, whose ids would clash with the new ones."""
    while study.pk and (hidden := list(study.batches.filter(state__in=Batch.HIDDEN).order_by("pk"))):
        for batch in hidden:
            batch_recover(batch, SILENCE)
        time.sleep(0.2)


def _check(comparison: Comparison, conflicts: str) -> Loaded:
    parts = [part for part in ("item", "prediction", "label", "review") if part in comparison.counts]
    loaded = Loaded({f"{part}s": {outcome: comparison.counts[part][outcome] for outcome in OUTCOMES} for part in parts})
    if comparison.conflicts and conflicts == "stop":
        advice = Message(
            "To load the rest, or to take the file's version, say so ", option("conflicts", "keep", "replace")
        )
        head = "Nothing was loaded: some rows differ from what the study holds."
        raise UserError(Message.lines([head, *loaded.lines, *map(message_of, comparison.conflicts), advice]))
    if lacking := comparison.notes["no gold"]:
        raise UserError(
            f"Nothing was loaded: practice items and attention checks need gold, and {lacking:,} have none."
        )
    loaded.notices = [f"Kept the study's version. {conflict}" for conflict in comparison.conflicts] + _notices(
        comparison
    )
    return loaded


def _review_notices(comparison: Comparison) -> list[str]:
    explained = [
        name for name in comparison.runs if comparison.notes[f"rationale {name}"] and not comparison.notes["no text"]
    ]
    return [
        f"People will review the rationales of {quoted(run)}."
        if run.for_review
        else f"Nobody reviews the run {quoted(run)} yet. Choose it under Runs."
        for run in comparison.study.runs.filter(name__in=explained).order_by("pk")
    ]


def _notices(comparison: Comparison) -> list[str]:
    contents, notices = comparison.contents, []
    counts, notes = contents.recorder.counts, comparison.notes
    for part, count in contents.repeats.items():
        same = {"item": "id and text", "label": "item and rater", "prediction": "item and run"}
        notices.append(
            f"Left out {plural(count, 'repeated row')} with the same {same.get(part, 'prediction and rater')} as an "
            f"earlier one, from {contents.repeated_at[part]} on. The first {part} counts."
        )
    for count, message in (
        (counts["blank label"], f"Left out {plural(counts['blank label'], 'blank label')}."),
        (counts["blank review"], f"Left out {plural(counts['blank review'], 'blank review')}."),
        (notes["failed"], f"Recorded {plural(notes['failed'], 'prediction')} with no answer as failed."),
        (counts["made id"], "No column holds an id, so each item's id was made from its text."),
        (notes["no text"], f"{plural(notes['no text'], 'item')} came with no prompt: they count in reports, "
         "but nobody is asked to label them."),
    ):  # fmt: skip
        if count:
            notices.append(message)
    notices += [f"{name} has no rows." for name in contents.recorder.empty_files]
    if counts["inferred options"]:
        notices.append(f"The options follow from the answers: {listed(contents.default_options, 30)}.")
        notices += [
            Message(
                f"{quoted(word)} counts as an answer. If it means that there is none, say so ", option("missing", word)
            )
            for word in contents.default_options
            if word.lower() in GAPS
        ]
    if alike := lookalikes(comparison.raters):
        notices.append(f"These count as different raters, although their names are alike: {listed(alike)}.")
    if dropped := contents.unkept(comparison.counts["item"]["new"] > 0):
        notices.append(f"Not kept, as they belong to no field of a label or review: the columns {listed(dropped)}.")
    return notices
