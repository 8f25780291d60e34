"""List password accounts, or get one back in after a lost password."""

import sys
from argparse import BooleanOptionalAction
from getpass import getpass
from typing import Any

from django.core.management.base import CommandParser

from annolect.errors import UserError
from annotation.management.base import AnnolectCommand
from annotation.services.people import accounts
from annotation.services.people.address import address
from annotation.services.people.invites import sign_in_link
from annotation.services.people.server_admins import server_admin_set, standing_in_words


def _new_password() -> str:
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    password = getpass("New password: ")
    if getpass("Again: ") != password:
        raise UserError("The two passwords differ.")
    return password


class Command(AnnolectCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="NAME", nargs="?")
        what = parser.add_mutually_exclusive_group()
        what.add_argument("--link", action="store_true", help="print a one-time link to sign in and set a password")
        what.add_argument("--password", action="store_true", help="set the password, from a prompt or stdin")
        what.add_argument("--create", action="store_true", help="make a server admin, and print their sign-in link")
        what.add_argument("--server-admin", action=BooleanOptionalAction, help="grant or take away server admin")

    def handle(self, *args: Any, **options: Any) -> None:
        name = options["name"]
        if not (options["link"] or options["password"] or options["create"] or options["server_admin"] is not None):
            for user in [accounts.account_named(name)] if name else accounts.accounts():
                self.stdout.write(f"{user.username}\t{'server admin' if user.is_superuser else 'staff'}")
            return
        if name is None:
            raise UserError("Name the account. `annolect account` lists them.")
        user = accounts.server_admin_create(name) if options["create"] else accounts.account_named(name)
        if options["password"]:
            accounts.password_set(user, _new_password())
            self.stdout.write(f"The password of {name} is set.")
        elif options["server_admin"] is not None:
            server_admin_set(user, options["server_admin"])
            self.stdout.write(standing_in_words(user))
        else:
            self.stdout.write(address() + sign_in_link(user))
