"""Give a benchmark study your own tables, for its report's analyses. Without options, list them.

The tables are stored with the study, and each replaces the earlier one of its kind.
"""

from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from django.db import transaction

from annotation.management.base import AnnolectCommand
from annotation.models.analyses import AnalysisTable
from annotation.services.studies.lookup import study_named
from annotation.services.typology.analyses import table_remove, table_save

KINDS = AnalysisTable.Kind.values


class Command(AnnolectCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("study", metavar="STUDY")
        add("--visibility", type=Path, metavar="FILE", help="columns: feature (or domain), hits")
        add("--predictors", type=Path, metavar="FILE", help="columns: glottocode or iso, and one for each predictor")
        add("--remove", choices=KINDS, action="append", default=[])

    def handle(self, *args: str, **options: Any) -> None:
        study = study_named(options["study"])
        with transaction.atomic():
            for kind in KINDS:
                if options[kind]:
                    table_save(study, kind, options[kind])
                elif kind in options["remove"]:
                    table_remove(study, kind)
        stored = {table.kind: table for table in study.analysis_tables.defer("columns")}
        for kind in KINDS:
            self.stdout.write(f"{kind}: {stored[kind]}. {stored[kind].summary}" if kind in stored else f"{kind}: none")
