"""Print links that let people into a study, or list and revoke them.

A personal link stands for one person, on any device. A shared link makes an annotator of each visitor.
"""

from typing import Any

from django.core.management.base import CommandParser

from annolect.errors import UserError
from annolect.terminal import row
from annotation.management.base import AnnolectCommand
from annotation.models import Role, Study
from annotation.services.people import invites
from annotation.services.people.address import address
from annotation.services.studies.attention_checks import prolific_notice
from annotation.services.studies.lookup import study_named


class Command(AnnolectCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("study", metavar="STUDY")
        what = parser.add_mutually_exclusive_group()
        what.add_argument("--count", type=int, default=1, metavar="N", help="how many personal links (default 1)")
        what.add_argument("--name", action="append", help="a personal link for this person; may be repeated")
        what.add_argument("--shared", action="store_true", help="one link for many annotators")
        what.add_argument("--prolific", action="store_true", help="a shared link with Prolific's URL parameters")
        what.add_argument("--list", action="store_true", help="list the study's links by number")
        what.add_argument("--revoke", type=int, metavar="NUMBER", help="stop a link, and end its sessions")
        parser.add_argument("--role", choices=Role.values, default=Role.ANNOTATOR.value)
        parser.add_argument("--days", type=int, default=invites.DAYS, help="until the link expires (default 30)")
        parser.add_argument("--limit", type=int, metavar="N", help="the most people that a shared link lets in")

    def handle(self, *args: Any, **options: Any) -> None:
        study = study_named(options["study"])
        if options["list"]:
            self.show(study)
        elif options["revoke"] is not None:
            invites.invite_revoke(study, options["revoke"])
            self.stdout.write(f"Link {options['revoke']} is revoked.")
        else:
            for path in self.make(study, options):
                self.stdout.write(address() + path)

    def make(self, study: Study, options: dict[str, Any]) -> list[str]:
        role, days = options["role"], options["days"]
        if not (options["shared"] or options["prolific"]):
            if options["limit"] is not None:
                raise UserError("--limit is for shared links. Add --shared, or use --count.")
            return invites.personal_links(study, options["count"], names=options["name"], role=role, days=days)
        if role != Role.ANNOTATOR:
            raise UserError("A shared link is for annotators. Give staff personal links.")
        if options["prolific"] and (notice := prolific_notice(study)):
            self.stderr.write(notice)
        return [invites.shared_link(study, days=days, limit=options["limit"], prolific=options["prolific"])]

    def show(self, study: Study) -> None:
        self.stdout.write("number\tkind\trole\tstatus\texpires\tused by\tname")
        for link in invites.invites_of(study):
            cells = [link.pk, link.kind, link.role, link.status, link.expires.date(), link.member or link.uses]
            self.stdout.write(row(*cells, link.name))
