"""Write a study's items, labels, predictions, reviews or judgements; `load` reads them back."""

import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annolect.errors import UserError
from annotation.management.base import AnnolectCommand, progress_bar
from annotation.services.data.exports import SHAPES, export_rows
from annotation.services.studies.lookup import study_named
from annotation.tables import FORMATS, write_rows
from annotation.tables.reading import TABLES


class Command(AnnolectCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("study")
        add("--table", choices=TABLES, required=True)
        add("--format", choices=list(FORMATS), help="by default from the suffix of --out, or else csv")
        add("--out", type=Path, metavar="PATH", help="by default, standard output")
        add("--shape", choices=SHAPES, default="long", help="wide gives a row per item and columns per rater or run")
        add("--names", action="store_true", help="add people's names and Prolific ids to their pseudonyms")

    def handle(self, *, study: str, table: str, format: str | None, out: Path | None, **given: Any) -> None:
        if not out and format in ("xlsx", "parquet") and sys.stdout.isatty():
            raise UserError(f"{format} cannot be shown on a terminal. Add --out {table}.{format}")
        with progress_bar("Exporting", "rows") as progress:
            choices = {"shape": given["shape"], "names": given["names"], "progress": progress}
            write_rows(out or sys.stdout.buffer, *export_rows(study_named(study), table, **choices), format)
