"""Start the web server and its worker."""

import socket
import subprocess
import sys
import threading
import time
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from annolect.errors import UserError
from annotation.management.base import AnnolectCommand
from annotation.services.address import address, address_remember

LOOPBACK = ("127.0.0.1", "localhost", "::1")
MAX_BODY_BYTES = 4 << 30


def keep_worker_running() -> None:
    while True:
        command = [sys.executable, "-m", "annolect", "worker", "--child"]
        # Its own session keeps Ctrl+C for us; it ends when our end of its stdin closes.
        with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as worker:
            worker.wait()
        time.sleep(1)


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise UserError(f"Cannot listen on {host}, port {port}: {error}. Try another --port or --host.") from None


class Command(AnnolectCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--host", default="127.0.0.1", help="0.0.0.0 shares it on your network (default: 127.0.0.1)"
        )
        parser.add_argument("--port", type=int, default=8000, help="0 picks a free one (default: 8000)")
        parser.add_argument("--demo", action="store_true", help="add the study `demo`: 180 items from URIEL+")
        parser.add_argument("--no-worker", action="store_true", help="leave background work to `annolect worker`")

    def handle(self, *args: Any, host: str, port: int, demo: bool, no_worker: bool, **options: Any) -> None:
        from waitress import create_server

        from annolect.wsgi import application

        listener = listen(host, port)
        if host not in LOOPBACK:
            # People on a network reach a machine by names that it cannot know.
            settings.ALLOWED_HOSTS = ["*"]
        name = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        address_remember(f"http://{name}:{listener.getsockname()[1]}")
        server = create_server(
            application, sockets=[listener], threads=8, connection_limit=900, max_request_body_size=MAX_BODY_BYTES
        )
        self.greet(demo)
        if not no_worker:
            threading.Thread(target=keep_worker_running, daemon=True).start()
        server.run()

    def greet(self, demo: bool) -> None:
        from annotation.services.invites import first_admin_link

        lines = [f"annolect is at {address()}/ with its data in {settings.HOME}"]
        if demo:
            from annotation.services.demo import demo_link

            lines.append(f"Label the demo (one link for all annotators): {address()}{demo_link()}")
        if link := first_admin_link():
            lines.append(f"Sign in as admin (works once): {address()}{link}")
        self.stdout.write("\n".join([*lines, "Ctrl+C stops it."]))
        self.stdout.flush()
