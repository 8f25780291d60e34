"""What every command shares."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from annolect.terminal import HarmlessOutput
from annolect.text import one_line
from annotation.services.ops.database import database_prepare


class AnnolectCommand(BaseCommand):
    """The module's docstring is the help. A `UserError` ends the command with one plain message.

    Nothing that it prints can steer the terminal. Line breaks are kept, so listings use `annolect.terminal.row`.
    """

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
        out: Any = HarmlessOutput(options.get("stdout") or sys.stdout)
        err: Any = HarmlessOutput(options.get("stderr") or sys.stderr)
        with redirect_stdout(out), redirect_stderr(err):
            if self.needs_database:
                database_prepare()
            return super().execute(*args, **options | {"stdout": out, "stderr": err, "no_color": True})


@contextmanager
def progress_bar(description: str, unit: str = "items") -> Iterator[Callable[[int, int], None]]:
    """A `progress(done, total)` callback that draws on stderr, once the work has taken a second."""
    from tqdm import tqdm

    screen = getattr(sys.stderr, "stream", sys.stderr)  # a bar has to move the cursor
    interval = 0.1 if screen.isatty() else 10
    with tqdm(
        desc=one_line(description), unit=f" {unit}", file=screen, delay=1, mininterval=interval, leave=False
    ) as bar:

        def progress(done: int, total: int) -> None:
            bar.total = total or None
            bar.update(done - bar.n)

        yield progress
