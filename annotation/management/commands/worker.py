"""Run background work: imports and model runs. `serve` starts one by itself."""

import logging
import os
import sys
import threading
import time
from argparse import SUPPRESS
from typing import Any

from django.core.management import call_command
from django.core.management.base import CommandParser
from django.db import close_old_connections

from annotation.management.base import AnnolectCommand

REVIVE_SECONDS = 15
logger = logging.getLogger(__name__)


def revive_forever() -> None:
    """Queue again the jobs and runs whose worker died."""
    from annotation.tasks import jobs, runs

    while True:
        for revive in (jobs.revive, runs.revive):
            try:
                close_old_connections()
                revive()
            except Exception:
                logger.exception("Could not look for stalled work")
        time.sleep(REVIVE_SECONDS)


def exit_with_parent() -> None:
    """The parent holds our stdin open, so its end, even by SIGKILL, shows here on every platform."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


class Command(AnnolectCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--child", action="store_true", help=SUPPRESS)

    def handle(self, *args: Any, child: bool, **options: Any) -> None:
        if child:
            threading.Thread(target=exit_with_parent, daemon=True).start()
        threading.Thread(target=revive_forever, daemon=True).start()
        call_command("db_worker", "--no-reload", "--no-startup-delay", "--interval=0.5", verbosity=0, skip_checks=True)
