"""Score every method that is no LLM on the same held-out cells, with intervals: the paper's main table.

With a STUDY, the cells are its items' and its other runs join the table. Without one, they are drawn per seed.
"""

from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from annolect.errors import UserError
from annolect.files import whole_file
from annotation.management.base import AnnolectCommand, progress_bar
from annotation.management.commands.impute import add_imputer_arguments, kb_from
from annotation.services.ops.database import database_prepare
from annotation.services.studies.lookup import study_named
from evaluation.model import Report
from evaluation.render.files import FORMATS
from evaluation.render.text import render_text
from typology.imputers import METHODS, PROTOCOLS, VOTES

ALL = [*METHODS[1:], *VOTES, METHODS[0]]
DRAW: dict[str, Any] = {"protocol": "cells", "per_stratum": 100, "seeds": [1]}
BY_SUFFIX = {file.suffix: file for name, file in FORMATS.items() if name != "figures"}


class Command(AnnolectCommand):
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("study", nargs="?", metavar="STUDY")
        add_imputer_arguments(parser)
        add("--methods", nargs="+", choices=ALL, default=ALL, metavar="M", help=f"default: {' '.join(ALL)}")
        protocols = "; ".join(f"{name}: {meaning}" for name, meaning in PROTOCOLS.items())
        add("--protocol", choices=PROTOCOLS, help=f"{protocols} (default: cells)")
        add("--per-stratum", type=int, metavar="N", help="cells per feature type and resource group (default: 100)")
        add("--seeds", type=int, nargs="+", metavar="S", help="one draw and one fit for each (default: 1)")
        add("--out", type=Path, metavar="PATH", help=f"also save the tables, as {', '.join(BY_SUFFIX)}")

    def handle(self, *args: str, **options: Any) -> None:
        out = options["out"]
        if out and (out.suffix.lower() not in BY_SUFFIX or not out.parent.is_dir()):
            raise UserError(f"--out must be in a folder that exists, and end in one of {', '.join(BY_SUFFIX)}.")
        report = _report(options)
        self.stdout.write(render_text(report), ending="")
        if out:
            with whole_file(out) as file:
                file.write(BY_SUFFIX[out.suffix.lower()].render(report))


def _report(options: dict[str, Any]) -> Report:
    from annotation.services.typology.baselines import baselines_on_draws, baselines_on_study

    draw: dict[str, Any] = {name: options[name] for name in DRAW if options[name] is not None}
    if options["study"] and draw:
        raise UserError("A study's items are the cells. Leave out --protocol, --per-stratum and --seeds.")
    methods, as_published = list(dict.fromkeys(options["methods"])), options["as_published"]
    with progress_bar("Scoring", "fits") as progress:
        if not options["study"]:
            kb = kb_from(options)
            return baselines_on_draws(kb, methods, as_published=as_published, progress=progress, **DRAW | draw)
        database_prepare()
        study, given = study_named(options["study"]), kb_from(options) if options["kb"] else None
        return baselines_on_study(study, given, methods, as_published=as_published, progress=progress)
