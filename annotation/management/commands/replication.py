"""Write a study's replication package: questions, guidelines, pseudonymous data and the commands for its report."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annolect.errors import UserError
from annolect.files import whole_file
from annotation.management.base import AnnolectCommand
from annotation.services.reports.replication import package_name, package_write
from annotation.services.studies.lookup import study_named


class Command(AnnolectCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument("--out", type=Path, metavar="FILE.zip", help="default: STUDY-replication.zip")

    def handle(self, *, study: str, out: Path | None, **given: Any) -> None:
        found = study_named(study)
        out = out or Path(package_name(found))
        if out.suffix.lower() != ".zip":
            raise UserError("The package is a zip file, so --out must end in .zip.")
        with whole_file(out) as file:
            package_write(found, file)
        self.stdout.write(f"Wrote {out}. Before you publish it, read the written answers and the items' meta in it.")
