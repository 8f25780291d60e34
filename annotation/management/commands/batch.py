"""List a study's batches, or rename, pause, resume or remove one."""

from argparse import ArgumentParser
from typing import Any

from annolect.errors import UserError
from annolect.text import one_line
from annotation.management.base import AnnolectCommand, progress_bar
from annotation.models import Batch
from annotation.services.data.batches import (
    batch_holdings,
    batch_named,
    batch_pause,
    batch_remove,
    batch_rename,
    batches_with_contents,
)
from annotation.services.studies.lookup import study_named


class Command(AnnolectCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument(
            "action", nargs="?", choices=["list", "rename", "pause", "resume", "remove"], default="list"
        )
        parser.add_argument("batch", nargs="?", help="its name, or its number in the list")
        parser.add_argument("name", nargs="?", help="its new name, for rename")
        parser.add_argument("--yes", action="store_true", help="really remove it; without this, only count what goes")

    def handle(self, *, study: str, action: str, batch: str | None, yes: bool, **given: Any) -> None:
        found = study_named(study)
        if action == "list":
            lines = [
                f"{b.pk:>4}  {b.state:<7} {b.kind:<9} {b.name}: {held}" for b, held in batches_with_contents(found)
            ]
            self.stdout.write("\n".join(map(one_line, lines)) or f"{study} has no batches.")
        elif not batch:
            raise UserError(f"Name the batch to {action}. `annolect batch {study}` lists them.")
        elif action == "rename":
            batch_rename(batch_named(found, batch), given["name"] or "")
            self.stdout.write("Renamed.")
        elif action == "remove":
            self.remove(batch_named(found, batch), yes)
        else:
            batch_pause(batch_named(found, batch), action == "pause")
            self.stdout.write("Paused." if action == "pause" else "Resumed.")

    def remove(self, batch: Batch, confirmed: bool) -> None:
        holdings = batch_holdings(batch)
        if not confirmed:
            raise UserError(f"Removing {batch} deletes {holdings}, for good. Add --yes to go ahead.")
        with progress_bar("Removing", "rows") as progress:
            batch_remove(batch, progress)
        self.stdout.write(f"Removed {holdings}.")
