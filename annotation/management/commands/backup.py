"""Write everything to one file, while people go on working.

The file holds every study, account and session, so keep it private. `annolect restore` reads it.
"""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annolect.errors import UserError
from annotation.management.base import AnnolectCommand, progress_bar
from annotation.services.ops.backups import backup_write
from annotation.services.ops.database import database_place
from annotation.services.ops.schema import holds_data


class Command(AnnolectCommand):
    needs_database = False  # it takes the database as it is, whichever version made it

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("path", type=Path, metavar="PATH", help="the file to write, such as annolect.zip")
        parser.add_argument("--replace", action="store_true", help="overwrite an earlier backup of that name")

    def handle(self, *, path: Path, replace: bool, **options: Any) -> None:
        if not holds_data():
            raise UserError(
                f"There is nothing to back up in {database_place()}. Are ANNOLECT_HOME and DATABASE_URL the server's?"
            )
        with progress_bar("Backing up", "rows") as progress:
            manifest = backup_write(path, replace=replace, progress=progress)
        self.stdout.write(f"Backed up {manifest.summary} to {path} ({path.stat().st_size / 1e6:,.1f} MB).")
