"""Load items, predictions, labels or reviews from files; makes the study if it is new.

The files load together, whole or not at all. docs/formats.md lists the columns.
"""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annolect.errors import UserError
from annolect.text import one_line
from annotation.management.base import AnnolectCommand, progress_bar
from annotation.models import Kind
from annotation.services.data.loading import CONFLICTS, files_load, study_for_load
from annotation.services.data.schemas import study_schema
from annotation.tables.reading import GOLD_AS, TABLES, Reading
from annotation.tables.schema import parsers


class Command(AnnolectCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("study")
        add("files", nargs="+", type=Path, metavar="FILE", help="CSV, TSV, JSON, JSONL, xlsx or Parquet")
        add("--as", dest="table", choices=TABLES, default="", help="read only this; by default, all that is there")
        add(
            "--run",
            default="",
            metavar="NAME",
            help="the predictions' run; by default their column, or the file's name",
        )
        add("--map", action="append", default=[], metavar="FIELD=COLUMN", help="repeatable; FIELD= leaves a field out")
        add("--options", default="", metavar="A,B", help="for items that have none of their own")
        add("--question", default="", metavar="TEXT", help="for items that have none of their own")
        add("--gold-as", choices=GOLD_AS, default="", help="gold is the option itself, or its position from 0 or 1")
        add("--missing", action="append", default=[], metavar="WORD", help="stands for no answer, such as NA")
        add("--kind", choices=Kind.values, default=Kind.REGULAR, help="regular items, practice or attention checks")
        add("--name", default="", help="of the batch; by default the files' names")
        add("--sheet", default="", help="of a workbook that has several")
        add("--conflicts", choices=CONFLICTS, default="stop", help="where a row differs from what the study holds")
        add("--invalid-as-failed", action="store_true", help="record predictions outside the options as failures")
        add("--dry-run", action="store_true", help="check and count, but load nothing")

    def handle(self, *, study: str, files: list[Path], **given: Any) -> None:
        try:
            options = parsers.options(given["options"])
        except ValueError as error:
            raise UserError(f"--options: {error}") from None
        plain = ("table", "run", "sheet", "invalid_as_failed", "missing", "question", "gold_as")
        as_given = {name: given[name] for name in plain}
        target = study_for_load(study)
        reading = Reading(mapping=study_schema(target).parse_mapping(given["map"]), options=options, **as_given)
        choices = {name: given[name] for name in ("name", "kind", "conflicts", "dry_run")}
        with progress_bar("Loading", "%") as progress:
            named = [(path.name, path) for path in files]
            loaded = files_load(target, named, reading, progress=progress, **choices)
        self.stdout.write("\n".join(map(one_line, loaded.lines + loaded.notices)))
        if given["dry_run"]:
            self.stdout.write("This was a dry run: nothing was loaded.")
