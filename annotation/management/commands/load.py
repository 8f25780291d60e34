"""Load items, predictions, labels, reviews or judgements from files; makes the study if it is new.

The files load together, whole or not at all. docs/formats.md lists the columns.
"""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annolect.text import one_line
from annotation.management.base import AnnolectCommand, progress_bar
from annotation.management.reading_options import add_reading_options, reading_from
from annotation.models import Kind
from annotation.services.data.loading import CONFLICTS, files_load, study_for_load
from annotation.services.data.schemas import study_schema
from annotation.tables.reading import GOLD_AS, TABLES


class Command(AnnolectCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("study")
        add(
            "files", nargs="+", type=Path, metavar="FILE", help="CSV, TSV, JSON, JSONL, xlsx, Parquet or an Inspect log"
        )
        add("--as", dest="table", choices=TABLES, default="", help="read only this; by default, all that is there")
        add(
            "--run",
            default="",
            metavar="NAME",
            help="the predictions' run; by default their column, or the file's name",
        )
        add("--judge", default="", metavar="NAME", help="the files hold this machine's answers to the review questions")
        add("--options", default="", metavar="A,B", help="for items that have none of their own")
        add("--question", default="", metavar="TEXT", help="for items that have none of their own")
        add("--gold-as", choices=GOLD_AS, default="", help="gold is the option itself, or its position from 0 or 1")
        add("--kind", choices=Kind.values, default=Kind.REGULAR, help="regular items, practice or attention checks")
        add("--name", default="", help="of the batch; by default the files' names")
        add("--conflicts", choices=CONFLICTS, default="stop", help="where a row differs from what the study holds")
        add("--invalid-as-failed", action="store_true", help="record predictions outside the options as failures")
        add("--dry-run", action="store_true", help="check and count, but load nothing")
        add_reading_options(parser)

    def handle(self, *, study: str, files: list[Path], **given: Any) -> None:
        target = study_for_load(study)
        reading = reading_from(given, study_schema(target))
        choices = {name: given[name] for name in ("name", "kind", "conflicts", "dry_run")}
        with progress_bar("Loading", "%") as progress:
            named = [(path.name, path) for path in files]
            loaded = files_load(target, named, reading, progress=progress, **choices)
        read = [line for account in loaded.accounts for line in account.lines]
        self.stdout.write("\n".join(map(one_line, loaded.lines + loaded.notices + read)))
        if given["dry_run"]:
            self.stdout.write("This was a dry run: nothing was loaded.")
