"""What every command shares."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from annotation.services.ops.database import database_prepare


class AnnolectCommand(BaseCommand):
    """The module's docstring is the help. A `UserError` ends the command with one plain message."""

    needs_database = True
    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
    }

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        self.help = sys.modules[type(self).__module__].__doc__ or ""
        return super().create_parser(prog_name, subcommand, **kwargs)

    def execute(self, *args: Any, **options: Any) -> str | None:
        if self.needs_database:
            database_prepare()
        return super().execute(*args, **options)


@contextmanager
def progress_bar(description: str, unit: str = "items") -> Iterator[Callable[[int, int], None]]:
    """A `progress(done, total)` callback that draws on stderr, once the work has taken a second."""
    from tqdm import tqdm

    interval = 0.1 if sys.stderr.isatty() else 10
    with tqdm(desc=description, unit=f" {unit}", delay=1, mininterval=interval, leave=False) as bar:

        def progress(done: int, total: int) -> None:
            bar.total = total or None
            bar.update(done - bar.n)

        yield progress
