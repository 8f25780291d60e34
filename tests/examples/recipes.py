"""Following a recipe's README as its reader would, and finding figures in the report."""

import json
import re
import subprocess
import sys
from contextlib import chdir, contextmanager
from types import SimpleNamespace

from django.core.management import call_command
from django.db import transaction

from tests.live import ROOT

# The shell expands the README's lines and runs its converter. It only lists annolect's commands, which are then run in
# this process, as starting Django for each would take a second.
STAND_INS = r"""
set -eu
python() { if [ "$1" = -c ]; then "$PYTHON" "$@"; else "$PYTHON" "$@" >&2; fi; }
annolect() { printf '%s\t' "$@"; echo; }
"""


def commands_of(page, data, folder):
    """Converts the data within the folder, and gives the arguments of each `annolect` command on the page."""
    script = "".join(re.findall(r"```sh\n(.*?)```", page.read_text("utf-8"), re.DOTALL))
    (folder / "examples").symlink_to(ROOT / "examples")
    env = {"PATH": "/usr/bin:/bin", "PYTHON": sys.executable, "DATA": str(data)}
    listed = subprocess.check_output(["bash", "-c", STAND_INS + script], cwd=folder, env=env, text=True)
    return [line.split("\t")[:-1] for line in listed.splitlines()]


@contextmanager
def followed(recipe, data, folder, django_db_blocker):
    """Runs the README's commands, and gives the report that ends them. The study is taken back afterwards."""
    *commands, report = commands_of(ROOT / "examples" / recipe / "README.md", data, folder)
    with django_db_blocker.unblock(), transaction.atomic():
        with chdir(folder):
            for command in commands:
                call_command(*command)
            call_command(*report, "--out", "report.json")
        yield Figures(folder / "report.json")
        transaction.set_rollback(True)


class Figures:
    """A report's JSON. An estimate in a row has the attributes `value`, `low`, `high` and `n`."""

    def __init__(self, path):
        report = json.loads(path.read_bytes(), object_hook=lambda one: SimpleNamespace(**one) if "low" in one else one)
        self.counts = report["counts"]
        self.tables = {key: table for section in report["sections"] for key, table in section["tables"].items()}

    def rows(self, table, **wanted):
        return [row for row in self.tables[table]["rows"] if all(row.get(key) == wanted[key] for key in wanted)]

    def row(self, table, **wanted):
        [row] = self.rows(table, **wanted)
        return row
