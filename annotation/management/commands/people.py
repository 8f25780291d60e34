"""List a study's people, or change one's role, access or place in the statistics."""

from typing import Any

from django.core.management.base import CommandParser

from annolect.errors import UserError
from annolect.terminal import row
from annotation.management.base import AnnolectCommand
from annotation.models import Member, Role
from annotation.services.people import membership
from annotation.services.people.address import address
from annotation.services.people.invites import member_link
from annotation.services.studies.lookup import study_named


class Command(AnnolectCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("study", metavar="STUDY")
        parser.add_argument("rater", metavar="RATER", nargs="?", help="the person's name in reports, such as rater-3")
        what = parser.add_mutually_exclusive_group()
        what.add_argument("--role", choices=Role.values)
        what.add_argument("--link", action="store_true", help="print a new personal link for them")
        what.add_argument("--revoke", action="store_true", help="end their sessions and links; their answers stay")
        what.add_argument("--exclude", metavar="REASON", help="leave their answers out of the statistics")
        what.add_argument("--include", action="store_true", help="undo --exclude")
        what.add_argument("--erase", action="store_true", help="delete them and all that they gave; needs --yes")
        parser.add_argument("--yes", action="store_true", help="confirm --erase")

    def handle(self, *args: Any, **options: Any) -> None:
        study = study_named(options["study"])
        acts = options["exclude"] is not None or any(map(options.get, ("role", "link", "revoke", "include", "erase")))
        if options["rater"] is None:
            if acts:
                raise UserError(f"Name the person: annolect people {study.name} RATER ...")
            self.show(list(study.members.select_related("user").order_by("pk")))
            return
        person = membership.member_named(study, options["rater"])
        if options["link"]:
            self.stdout.write(address() + member_link(person))
        elif options["erase"]:
            self.erase(person, options["yes"])
        else:
            self.change(person, options)
            self.show([person])

    def erase(self, person: Member, confirmed: bool) -> None:
        if not confirmed:
            raise UserError(f"This deletes {person} and all their answers for good. Add --yes to go ahead.")
        membership.member_erase(person)
        self.stdout.write(f"{person} is erased.")

    def change(self, person: Member, options: dict[str, Any]) -> None:
        if options["role"]:
            membership.member_set_role(person, options["role"])
        elif options["revoke"]:
            membership.member_revoke(person)
        elif options["exclude"] is not None:
            membership.member_exclude(person, options["exclude"])
        elif options["include"]:
            membership.member_include(person)

    def show(self, members: list[Member]) -> None:
        self.stdout.write("rater\trole\taccess\tconsent version\tname\tProlific ID\texcluded for")
        for one in members:
            access = "from a file" if one.user is None else "open" if one.user.is_active else "revoked"
            prolific = one.external.get("PROLIFIC_PID", "")
            cells = [one, one.role, access, one.consent_version or "", one.name, prolific, one.exclusion_reason]
            self.stdout.write(row(*cells))
