"""Search a study's items, and print each with its labels."""

import math
from typing import Any

from django.core.management.base import CommandParser

from annolect.errors import UserError
from annotation.management.base import AnnolectCommand
from annotation.services.data.batches import batch_named
from annotation.services.studies.browsing import SHOW, Cursor, Filters, items_find
from annotation.services.studies.lookup import study_named


class Command(AnnolectCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("study", metavar="STUDY")
        parser.add_argument("--search", default="", metavar="TEXT", help="in the id, question, prompt and meta")
        parser.add_argument("--show", choices=list(SHOW), default="")
        parser.add_argument("--where", default="", metavar="FIELD=VALUE", help="a meta field and its value")
        parser.add_argument("--batch", help="its name or number")

    def handle(self, *args: Any, **options: Any) -> None:
        study, (field, _, value) = study_named(options["study"]), options["where"].partition("=")
        if options["where"] and not (field and value):
            raise UserError("--where takes FIELD=VALUE, such as feature_type=syntax.")
        batch = batch_named(study, options["batch"]).pk if options["batch"] else None
        filters = Filters(options["search"], batch, options["show"], field, value)
        self.stdout.write("id\tlabels\tgold\tadjudicated\ttext")
        cursor: Cursor | None = Cursor()
        while cursor is not None:
            rows, cursor, _ = items_find(study, filters, cursor, limit=2000, budget=math.inf)
            for row in rows:
                labels = ", ".join(f"{label} x {count}" for label, count in row.labels.most_common())
                cells = [row.key, labels, row.gold or "", row.adjudicated or "", row.text]
                self.stdout.write("\t".join(" ".join(cell.split()) for cell in cells))
