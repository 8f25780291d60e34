"""Runs the WSGI application on Granian's own interface, RSGI, so that a client that stalls holds up nobody else.

Granian's WSGI interface reads a body in one of the few threads, and cannot give up on it. Here the event loop waits for
bodies, for a limited time. The application gets what arrived, and refuses a body that is short (see `annolect.bodies`).
"""

import asyncio
import io
import sys
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from typing import Any

from django.conf import settings
from django.http import FileResponse
from granian.rsgi import RSGIProtocolClosed, RSGIReadError, Scope

from annolect.bodies import stated_length
from annolect.processes import memory_give_back

THREADS, UPLOAD_THREADS = 8, 4  # each may keep a database connection
SMALL_BYTES = 2**20
HEAVY_SECONDS = 0.02  # of CPU: an upload, a preview or a report, but no annotator's request


class Gateway:
    def __init__(self, application: Callable[..., Any]) -> None:
        self.application = application
        self.threads, self.upload_threads = ThreadPoolExecutor(THREADS), ThreadPoolExecutor(UPLOAD_THREADS)

    async def __call__(self, scope: Scope, protocol: Any) -> None:
        environ, threads, loop = _environ(scope), self.threads, asyncio.get_running_loop()
        if (length := stated_length(environ)) > SMALL_BYTES:
            # Read only on demand, as the application refuses most senders of this much without reading any of it.
            environ["wsgi.input"], threads = io.BufferedReader(_Upload(protocol.reader(), loop)), self.upload_threads
        else:
            environ["wsgi.input"] = io.BytesIO(await _in_time(protocol.read, b"") if length else b"")
        await loop.run_in_executor(threads, self._respond, environ, protocol, loop)

    def _respond(self, environ: dict[str, Any], protocol: Any, loop: asyncio.AbstractEventLoop) -> None:
        head: list[Any] = []
        start = time.thread_time()
        response = self.application(environ, lambda status, headers: head.extend([int(status[:3]), headers]))
        with closing(response), suppress(RSGIProtocolClosed):
            if response.streaming and not isinstance(response, FileResponse):
                _stream(response, protocol.writer(*head), loop)
            else:
                protocol.write_bytes(*head, b"".join(response))
        if time.thread_time() - start > HEAVY_SECONDS:
            memory_give_back()


class _Upload(io.RawIOBase):
    """A large body, for a thread to read. It ends early if the sender stalls or leaves."""

    def __init__(self, reader: Any, loop: asyncio.AbstractEventLoop) -> None:
        self.reader, self.loop, self.chunk = reader, loop, io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (count := self.chunk.readinto(buffer)) and self.reader:
            arriving = asyncio.run_coroutine_threadsafe(_in_time(self.reader.read, (b"", True)), self.loop)
            content, ended = arriving.result()
            self.chunk = io.BytesIO(content)
            if ended:
                self.reader = None  # Granian hangs up on a stalled sender only once its reader is let go
        return count


async def _in_time(read: Callable[[], Awaitable[Any]], otherwise: Any) -> Any:
    with suppress(TimeoutError, RSGIReadError):
        async with asyncio.timeout(settings.BODY_SECONDS):
            return await read()
    return otherwise


def _stream(chunks: Any, writer: Any, loop: asyncio.AbstractEventLoop) -> None:
    async def write(chunk: bytes) -> None:
        await writer.write_bytes(chunk)

    try:
        for chunk in chunks:
            asyncio.run_coroutine_threadsafe(write(chunk), loop).result()
    except BaseException:
        # Break the connection, or the client would take half an export for all of it.
        writer.abort()
        raise


def _environ(scope: Scope) -> dict[str, Any]:
    name, _, port = scope.server.rpartition(":")
    environ: dict[str, Any] = {
        "REQUEST_METHOD": scope.method,
        "PATH_INFO": scope.path.encode().decode("latin-1"),
        "QUERY_STRING": scope.query_string.encode().decode("latin-1"),
        "SERVER_NAME": name,
        "SERVER_PORT": port,
        "REMOTE_ADDR": scope.client.rpartition(":")[0].strip("[]"),
        "wsgi.url_scheme": scope.scheme,
        "wsgi.errors": sys.stderr,
    }
    for header, value in scope.headers.items():
        if "_" in header:
            continue  # X_Forwarded_For could pass for the proxy's X-Forwarded-For
        key = header.upper().replace("-", "_")
        key = key if key in ("CONTENT_LENGTH", "CONTENT_TYPE") else f"HTTP_{key}"
        environ[key] = f"{environ[key]}{'; ' if header == 'cookie' else ', '}{value}" if key in environ else value
    return environ
