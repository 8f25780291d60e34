"""Score every method that is no LLM on the same held-out cells, with intervals: the paper's main table.

With a STUDY, the cells are its items' and its other runs join the table. Without one, they are drawn per seed.
"""

from typing import Any

from django.core.management.base import CommandParser

from annolect.errors import UserError
from annotation.management.base import AnnolectCommand, progress_bar
from annotation.management.commands.impute import add_imputer_arguments, kb_from
from annotation.services.database import database_prepare
from annotation.services.studies import study_named
from typology.imputers import METHODS, PROTOCOLS, VOTES

ALL = [*METHODS[1:], *VOTES, METHODS[0]]
DRAW = {"protocol": "cells", "per_stratum": 100, "seeds": [1]}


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

    def handle(self, *args: str, **options: Any) -> None:
        from annotation.services.imputation import baselines_on_draws, baselines_on_study
        from evaluation.render.text import render_text

        draw = {name: options[name] for name in DRAW if options[name] is not None}
        methods, as_published = list(dict.fromkeys(options["methods"])), options["as_published"]
        with progress_bar("Scoring", "fits") as progress:
            if not options["study"]:
                settings: dict[str, Any] = DRAW | draw
                report = baselines_on_draws(
                    kb_from(options), methods, as_published=as_published, progress=progress, **settings
                )
            elif draw:
                raise UserError("A study's items are the cells. Leave out --protocol, --per-stratum and --seeds.")
            else:
                database_prepare()
                study, kb = study_named(options["study"]), kb_from(options) if options["kb"] else None
                report = baselines_on_study(study, kb, methods, as_published=as_published, progress=progress)
        self.stdout.write(render_text(report), ending="")
