"""List, make or revoke tokens for the API.

A token may do what its owner may. docs/api.md shows how to use one.
"""

from typing import Any

from django.contrib.auth.models import User
from django.core.management.base import CommandParser

from annolect.errors import UserError
from annolect.terminal import row
from annotation.management.base import AnnolectCommand
from annotation.models.tokens import Token
from annotation.services.people.accounts import account_named, is_guest
from annotation.services.people.membership import member_named
from annotation.services.people.tokens import DAYS, token_create, token_revoke, tokens_of
from annotation.services.studies.lookup import study_named


def _owner(name: str, study: str | None) -> User:
    if study is None:
        return account_named(name)
    if user := member_named(study_named(study), name).user:
        return user
    raise UserError(f"The labels of {name} came from a file, so there is nobody to own a token.")


def _line(token: Token) -> str:
    seat = token.user.members.first() if is_guest(token.user) else None
    owner = f"{seat} in {seat.study.name}" if seat else token.user.username
    used = f"used {token.used:%Y-%m-%d}" if token.used else "never used"
    return row(token.pk, owner, token.name, token.status, f"until {token.expires:%Y-%m-%d}", used)


class Command(AnnolectCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("owner", metavar="OWNER", nargs="?", help="an account; with --study, a rater")
        parser.add_argument("--study", help="the study in which OWNER is a pseudonym")
        what = parser.add_mutually_exclusive_group()
        what.add_argument("--create", action="store_true", help="make a token, and print it this once")
        what.add_argument("--revoke", type=int, metavar="NUMBER", help="the first column of the list")
        parser.add_argument("--name", default="", help="what the new token is for")
        parser.add_argument("--days", type=int, default=DAYS, help=f"until the new token expires (default {DAYS})")

    def handle(self, *, owner: str | None, study: str | None, create: bool, revoke: int | None, **given: Any) -> None:
        if owner is None and (create or study):
            raise UserError("Name the owner: an account, or a rater with --study. `annolect account` lists accounts.")
        user = None if owner is None else _owner(owner, study)
        if user and create:
            self.stdout.write(token_create(user, given["name"], given["days"]))
        elif revoke is not None:
            token_revoke(user, revoke)
            self.stdout.write(f"Token {revoke} is revoked.")
        else:
            self.stdout.write("\n".join(map(_line, tokens_of(user))) or "There are no tokens.")
