"""Loading items and what was said of them into a study: whole or not at all, keyed on the user's ids."""

import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.db import IntegrityError

from annolect.errors import UserError
from annolect.text import listed
from annotation.models import Batch, Item, Kind, Study
from annotation.services.data.batches import batch_recover
from annotation.services.data.load_compare import Comparison
from annotation.services.data.load_notices import conflict_advice, load_notices, review_notices
from annotation.services.data.load_write import Writer
from annotation.services.data.schemas import study_schema
from annotation.services.runs.records import records_beside, records_keep
from annotation.services.studies.lookup import study_ensure
from annotation.tables import Row
from annotation.tables.files.readers import open_source
from annotation.tables.messages import Message, Wording, message_of, worded
from annotation.tables.reading import Reading
from annotation.tables.records.contents import Contents
from annotation.tables.rows import Progress
from annotation.tables.sources import Account, Source, errors_accounted

CONFLICTS = ("stop", "keep", "replace")
OUTCOMES = ("new", "unchanged", "conflicting", "replaced")
# A live load is heard from many times a second. One that is wrongly taken for dead stops with a message.
SILENCE = timedelta(seconds=5)
ATTEMPTS = 4


@dataclass
class Loaded:
    counts: dict[str, dict[str, int]]  # a table, such as items -> each of OUTCOMES
    notices: list[str] = field(default_factory=list)
    batches: list[Batch] = field(default_factory=list)  # none if nothing was new
    accounts: list[Account] = field(default_factory=list)  # how each file was read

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
            "read": [account.as_result() for account in self.accounts],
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
    return sources_load(study, [Source(Account(name), rows())], reading or Reading(), source=source or {}, **choices)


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
    spans = (_span(progress, place * share, (place + 1) * share) for place in range(len(files)))
    sources = [open_source(path, reading, name, span) for (name, path), span in zip(files, spans, strict=True)]
    records = records_beside(study, [path for _, path in files], reading.run)
    with errors_accounted([source.account for source in sources]):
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
    accounts = [one.account for one in sources]
    files = [account.file for account in accounts]
    name, source = name or ", ".join(files), {"files": files} if source is None else source
    if kind not in Kind.values or conflicts not in CONFLICTS:
        raise UserError(f"The kind is one of {listed(Kind.values)}, and conflicts is one of {listed(CONFLICTS)}.")
    if study.pk:
        study.refresh_from_db(fields=["questions"])  # an earlier load may have given it other kinds of fault
    texts = (
        Item.objects.visible().filter(study_id=study.pk or 0).values("key", "prompt", "question", "system", "options")
    )
    with closing(Contents(sources, reading, study_schema(study), texts.iterator())) as contents:
        for _ in range(ATTEMPTS):
            if not dry_run:
                _wait_for_other_loads(study)
            with closing(Comparison(study, contents, kind, conflicts)) as comparison:
                comparison.make(_span(progress, 60, 75))
                if contents.matcher.must_repeat:
                    continue
                loaded = _check(comparison, conflicts)
                loaded.accounts = accounts
                loaded.notices += [notice for account in accounts for notice in account.notices]
                if dry_run:
                    return loaded
                study = comparison.study = study if study.pk else study_ensure(study.name)
                writer = Writer(comparison, name, source)
                try:
                    loaded.batches = writer.write(_span(progress, 75, 100))
                except IntegrityError:
                    continue  # another load or a removal came between: compare again
                loaded.notices += review_notices(comparison)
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
    parts = [part for part in ("item", "prediction", "label", "review", "judgement") if part in comparison.counts]
    loaded = Loaded({f"{part}s": {outcome: comparison.counts[part][outcome] for outcome in OUTCOMES} for part in parts})
    if comparison.conflicts and conflicts == "stop":
        advice = conflict_advice(comparison)
        head = "Nothing was loaded: some rows differ from what the study holds."
        raise UserError(Message.lines([head, *loaded.lines, *map(message_of, comparison.conflicts), advice]))
    if comparison.questions.main and (lacking := comparison.notes["no gold"]):
        raise UserError(
            f"Nothing was loaded: practice items and attention checks need gold, and {lacking:,} have none."
        )
    loaded.notices = load_notices(comparison)
    return loaded
