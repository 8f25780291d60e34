"""Settle a disputed item. The labels stay as they were given.

`annolect items STUDY --show unsettled` lists the items that wait.
"""

from typing import Any

from django.core.management.base import CommandParser

from annolect.errors import UserError
from annotation.management.base import AnnolectCommand
from annotation.services.studies.adjudication import adjudication_clear, item_adjudicate
from annotation.services.studies.browsing import item_keyed
from annotation.services.studies.lookup import study_named


class Command(AnnolectCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("study", metavar="STUDY")
        parser.add_argument("item", metavar="ITEM", help="the item's id")
        parser.add_argument("value", metavar="VALUE", nargs="?", help="one of its options")
        parser.add_argument("--comment", default="", help="why")
        parser.add_argument("--clear", action="store_true", help="remove the adjudication")

    def handle(self, *args: Any, **options: Any) -> None:
        item = item_keyed(study_named(options["study"]), options["item"])
        if options["clear"] == (options["value"] is not None):
            raise UserError("Give either a VALUE or --clear.")
        if options["clear"]:
            adjudication_clear(item)
            self.stdout.write(f"{item} is not adjudicated.")
        else:
            item_adjudicate(item, options["value"], comment=options["comment"])
            self.stdout.write(f"{item} is adjudicated as {options['value']}.")
