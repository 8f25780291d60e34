"""Make items with evidence from a knowledge base: URIEL+, or any CLDF dataset.

The cells asked about are removed before any evidence is computed. docs/evidence.md explains the evidence.
"""

from argparse import ArgumentParser
from dataclasses import fields
from pathlib import Path
from typing import Any

from annolect.errors import UserError
from annotation.management.batch_options import BatchCommand
from annotation.models import Kind
from annotation.services.typology.knowledge import kb_named, kb_names
from annotation.services.typology.sampling import SampleOptions, sample_draft
from typology.kb import open_kb
from typology.record import CONFIGURATIONS


class Command(BatchCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--kb", default="uriel", metavar="uriel|PATH", help="PATH is a CLDF dataset")
        add = parser.add_mutually_exclusive_group(required=True).add_argument
        add("--cells", type=Path, metavar="FILE", help="a table with the columns language and feature")
        add("--per-stratum", type=int, metavar="N", help="cells to draw per feature type and resource group")
        add = parser.add_mutually_exclusive_group(required=True).add_argument
        add("--out", type=Path, metavar="BATCH.jsonl", help="write a batch file")
        add("--study", help="load into this study, keeping clear of the cells that it asks about or shows")
        parser.add_argument("--evidence", choices=CONFIGURATIONS, default="all", help="the blocks (default all)")
        parser.add_argument("--kind", choices=Kind.values, default=Kind.REGULAR, help="of the batch, with --study")
        super().add_arguments(parser)

    def handle(self, **given: Any) -> None:
        if given["out"] and given["kind"] != Kind.REGULAR:
            raise UserError("--kind goes with --study. For a batch file, give it to `load`.")
        study = self.study(given["study"])
        if study and study.pk and given["kb"] in kb_names(study):
            kb = kb_named(study, given["kb"])
        else:
            kb = open_kb(given["kb"], glottolog=given["glottolog"])
        options = SampleOptions(**{field.name: given[field.name] for field in fields(SampleOptions)})
        self.deliver(sample_draft(kb, options, study=study, cells_file=given["cells"]), study, given["out"])
