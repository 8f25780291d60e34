"""Start the web server and its worker."""

import os
import socket
import sys
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser
from django.db import connections

from annolect.errors import UserError
from annolect.server.supervisor import EVERYWHERE, become_supervisor
from annotation.management.base import AnnolectCommand
from annotation.services.ops.database import database_place
from annotation.services.people.address import address, address_remember

LOOPBACK = ("127.0.0.1", "::1")
PROCESSES = 1 if sys.platform == "win32" else min(os.cpu_count() or 1, 2)


def free_address(host: str, port: int) -> tuple[str, int]:
    """The IP address and port to listen on. The server itself would silently share a port that another annolect has."""
    try:
        with socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
            return probe.getsockname()[:2]
    except (OSError, OverflowError, TypeError) as error:
        cause = getattr(error, "strerror", None) or str(error)
        cause = cause.partition(" (while")[0].rstrip(".")
        raise UserError(f"Cannot listen on {host}, port {port}: {cause}. Try another --port or --host.") from None


def network_address() -> str:
    """This machine as others on its network reach it. Its name often resolves only on the machine itself."""
    import psutil

    running = {name for name, state in psutil.net_if_stats().items() if state.isup}
    found = (
        entry.address
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if name in running and entry.family == socket.AF_INET and not entry.address.startswith(("127.", "169.254."))
    )
    return next(found, socket.gethostname())


class Command(AnnolectCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("--host", default="127.0.0.1", help="0.0.0.0 shares it on your network (default: 127.0.0.1)")
        add("--port", type=int, default=8000, help="0 picks a free one (default: 8000)")
        add(
            "--demo", action="store_true", help="add two studies: `demo`, with 180 items from URIEL+, and `demo-review`"
        )
        add(
            "--processes",
            type=int,
            default=os.environ.get("WEB_CONCURRENCY") or PROCESSES,
            metavar="N",
            help="web processes (default: %(default)s)",
        )
        add("--no-worker", action="store_true", help="leave background work to `annolect worker`")

    def handle(self, *args: Any, host: str, port: int, demo: bool, no_worker: bool, **options: Any) -> None:
        if not 1 <= options["processes"] <= 64:
            raise UserError("--processes must be from 1 to 64.")
        ip, port = free_address(host, port)
        if ip not in LOOPBACK and not settings.PUBLIC_URL:
            # People on a network reach a machine by names that it cannot know.
            os.environ.setdefault("ANNOLECT_HOSTS", "*")
        name = network_address() if ip in EVERYWHERE else f"[{host}]" if ":" in host else host
        direct = f"http://{name}:{port}"
        address_remember(settings.PUBLIC_URL or direct)
        greeting = self.greeting(direct, demo)
        connections.close_all()
        become_supervisor(host=ip, port=port, processes=options["processes"], worker=not no_worker, greeting=greeting)

    def greeting(self, direct: str, demo: bool) -> str:
        from annotation.services.people.invites import first_admin_link

        lines = [f"annolect is at {address()}/ with its data in {database_place()}"]
        if direct != address():
            lines.append(f"It listens on {direct}")
        if demo:
            from annotation.services.studies.demo import demo_links

            lines += [f"{offer}: {address()}{path}" for offer, path in demo_links().items()]
        if link := first_admin_link():
            lines.append(f"Sign in as admin (works once): {address()}{link}")
        return "\n".join([*lines, "Ctrl+C stops it."])
