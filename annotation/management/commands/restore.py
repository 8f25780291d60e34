"""Bring back everything from a backup, into SQLite or PostgreSQL.

A backup from an earlier version is upgraded on the way. Stop the server and the workers first.
"""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.management.base import AnnolectCommand, progress_bar
from annotation.services.ops.restoring import backup_restore


class Command(AnnolectCommand):
    needs_database = False  # it builds the tables itself

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("path", type=Path, metavar="PATH", help="a file that `annolect backup` wrote")
        parser.add_argument("--replace", action="store_true", help="replace the present data, after backing it up")

    def handle(self, *, path: Path, replace: bool, **options: Any) -> None:
        with progress_bar("Restoring", "rows") as progress:
            restored = backup_restore(path, replace=replace, progress=progress)
        self.stdout.write(f"Restored {restored.manifest.summary}, as of {restored.manifest.created}.")
        if restored.kept:
            self.stdout.write(f"What was there before is in {restored.kept}. Restart the server if it is running.")
        if restored.key_differs:
            self.stdout.write(
                "ANNOLECT_SECRET_KEY is not the key that the backup was made with, so everyone is signed out. "
                "To keep their sessions, set it to `secret_key` from manifest.json in the backup."
            )
