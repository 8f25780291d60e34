"""Concurrent calls to OpenAI, Azure OpenAI and compatible servers.

The event loop runs only inside `collect`, so callers stay synchronous and may use a database between collections.
"""

import asyncio
import logging
import time
from collections.abc import Awaitable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import aiohttp
import openai
import orjson

from inference import endpoints
from inference.backends import cut_prompts, protocol
from inference.backends.base import Backend
from inference.backends.clients import chat_client
from inference.backends.errors import DOWN, PACE, STOP, TRANSIENT, Trouble, read_error, retry_after
from inference.backends.pacing import Pace, Spacing, backoff
from inference.calls import Call, Result
from inference.parsing import Reply, read
from inference.settings import Limits, Settings

_HOLDUPS = {
    PACE: "The server is rate limiting this run. It is waiting, and goes on by itself.",
    DOWN: "A server cannot be reached. Trying again.",
}
_MAX_RATE_LIMIT_RESTS = 15  # in a row; about ten minutes where the server names no wait
_MAX_ERRORS_IN_A_ROW = 20  # past this the fault is unlikely to be in the items, so the run stops
_MAX_ERROR_CHARS = 500
_ESTIMATE_MARGIN = 1.5  # nearer the context window than this, the server's own count decides

logger = logging.getLogger(__name__)


@dataclass
class Server:
    """One address, with what its errors have taught us about the requests that it takes."""

    client: openai.AsyncOpenAI
    pace: Pace
    takes_schema: bool | None = None  # None until a call has shown it
    token_field: str = "max_tokens"  # Ollama ignores the newer field; models that need the newer one say so
    left_out: set[str] = field(default_factory=set)  # fields of ours that it refuses


class ChatBackend(Backend):
    def __init__(self, settings: Settings, limits: Limits) -> None:
        self.settings, self.limits, self.width = settings, limits, limits.concurrency
        self.endpoint = endpoints.resolve(limits)
        self._loop, self._thread = asyncio.new_event_loop(), ThreadPoolExecutor(1)
        self._servers = [
            Server(chat_client(self.endpoint, url, limits.timeout), Pace(limits.concurrency))
            for url in self.endpoint.urls
        ]
        self._tasks: set[asyncio.Task[Result | None]] = set()
        self._spacing = Spacing(limits.concurrency)
        self._winding_down = False
        self._errors_in_a_row = 0

    def submit(self, call: Call) -> None:
        self._tasks.add(self._loop.create_task(self._answer(call)))

    def collect(self) -> list[Result]:
        waiting = asyncio.wait(self._tasks, timeout=0.25, return_when=asyncio.FIRST_COMPLETED)
        self._run(waiting)
        done = {task for task in self._tasks if task.done()}
        self._tasks -= done
        return [result for task in done if (result := task.result())]

    def busy(self) -> bool:
        return bool(self._tasks)

    def pause(self) -> float:
        return min(server.pace.pause() for server in self._servers)

    def wind_down(self) -> None:
        self._winding_down = True

    def close(self) -> None:
        self._run(self._close())
        self._thread.shutdown()
        self._loop.close()

    def _run(self, work: Awaitable[object]) -> None:
        # On a thread of its own, as the caller's may have a loop running already, as in a notebook.
        self._thread.submit(self._loop.run_until_complete, work).result()

    async def _close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        for server in self._servers:
            await server.client.close()

    async def _answer(self, call: Call) -> Result | None:
        """None where the call was given up, and the item is still to do."""
        window = self.limits.context_window
        if window and call.input_tokens > window * _ESTIMATE_MARGIN:
            reply: Reply | None = Reply(failure="too-long", error=f"About {call.input_tokens:,} tokens; not sent.")
        else:
            reply = await self._persist(call)
        if reply is None:
            return None
        if window and (reply.input_tokens or 0) >= window:
            reply.failure, reply.error = "too-long", "The prompt fills the context, so the server may have cut it."
        self._errors_in_a_row = self._errors_in_a_row + 1 if reply.failure in ("rejected", "server-error") else 0
        if self._errors_in_a_row >= _MAX_ERRORS_IN_A_ROW:
            self._stop(f"{_MAX_ERRORS_IN_A_ROW} calls in a row have failed. {reply.error}")
        return read(call, reply, answer_only=self.settings.answer_only)

    async def _persist(self, call: Call) -> Reply | None:
        """Send the call until it is answered or has failed for good. None where the run is stopping."""
        schemas, attempts = self._schemas(call), 0
        await asyncio.sleep(self._spacing.delay())
        while server := await self._free_server():
            schema = None if server.takes_schema is False else schemas[0]
            body = protocol.request_body(
                call, self.settings, schema=schema, token_field=server.token_field, left_out=server.left_out
            )
            sent_at = time.monotonic()
            outcome = await self._ask(server, call, body)
            if isinstance(outcome, Reply):
                return self._accept(server, call, outcome, sent_at, with_schema=schema is not None)
            if self._adapt(server, outcome):
                continue
            # Servers refuse a schema in many words, and Ollama with a 500. Trying a simpler one settles the matter.
            suspect = outcome.meaning == "rejected" or (outcome.status >= 500 and outcome.about_schema)
            if suspect and schema and len(schemas) > 1:
                del schemas[0]
            elif outcome.meaning in (STOP, PACE, DOWN):
                self._hold_back(server, outcome, sent_at)
            elif outcome.meaning == TRANSIENT and attempts < self.limits.retries:
                if outcome.wait or len(self._servers) > 1:
                    server.pace.rest(sent_at, outcome.wait)
                else:
                    await asyncio.sleep(backoff(attempts))
                attempts += 1
            else:
                failure = "server-error" if outcome.meaning == TRANSIENT else outcome.meaning
                return Reply(failure=failure, error=outcome.words)
        return None

    def _schemas(self, call: Call) -> list[dict[str, Any] | None]:
        """The schemas to try, in order. The one without options is the same for every item.

        So only a refusal of that one, never of one item's options, shows that a server takes no schemas.
        """
        if not call.wants_schema(self.settings):
            return [None]
        full, plain = (call.schema(self.settings, list_options=listed) for listed in (True, False))
        schemas: list[dict[str, Any] | None] = [plain] if full == plain else [full, plain]
        return schemas if self.settings.schema == "on" else [*schemas, None]

    def _accept(self, server: Server, call: Call, reply: Reply, sent_at: float, *, with_schema: bool) -> Reply:
        server.pace.succeeded()
        self.holdup = ""
        if call.wants_schema(self.settings) and not server.takes_schema:
            server.takes_schema = with_schema
        reply.latency = round(time.monotonic() - sent_at, 4)
        self._spacing.saw(reply.latency)
        reply.details["schema"] = with_schema
        if server.left_out:
            reply.details["left_out"] = sorted(server.left_out)
        return reply

    def _adapt(self, server: Server, trouble: Trouble) -> bool:
        """Change the server's requests where it refuses a field that we chose ourselves. True if so."""
        asks_for_newer = "max_tokens" in trouble.refused and "max_completion_tokens" in trouble.words
        if asks_for_newer and self.settings.token_field == "auto" and "max_tokens" not in self.settings.extra:
            server.token_field = "max_completion_tokens"
            return True
        ours = trouble.refused & protocol.unasked_fields(self.settings)
        if "temperature" in ours - server.left_out:
            logger.warning("%s takes no temperature, so it answers at its own.", self.settings.model)
        server.left_out |= ours
        return bool(ours)

    def _hold_back(self, server: Server, trouble: Trouble, sent_at: float) -> None:
        if trouble.meaning == STOP:
            self._stop(f"{trouble.advice} {trouble.words}")
            return
        server.pace.rest(sent_at, trouble.wait)
        self.holdup = _HOLDUPS[trouble.meaning]
        strikes = min(each.pace.strikes for each in self._servers)
        if trouble.meaning == DOWN and strikes > self.limits.retries:
            self._stop(f"Cannot reach {', '.join(self.endpoint.urls)}. {trouble.words}")
        elif trouble.meaning == PACE and strikes > _MAX_RATE_LIMIT_RESTS:
            self._stop(f"The rate limit has let no call through for a long time. {trouble.words}")

    def _stop(self, cause: str) -> None:
        self.stop_cause = self.stop_cause or cause

    async def _free_server(self) -> Server | None:
        """The least busy server that will take a call; None once waiting is no longer wanted."""
        while not self.stop_cause:
            if ready := [server for server in self._servers if server.pace.has_room()]:
                return min(ready, key=lambda server: (server.pace.strikes > 0, server.pace.active))
            if self._winding_down:
                break
            await asyncio.sleep(min(max(self.pause(), 0.02), 0.25))
        return None

    async def _ask(self, server: Server, call: Call, body: dict[str, Any]) -> Reply | Trouble:
        """The reply to a request, marked as failed if the server read only a part of the prompt."""
        reply = await self._send(server, body)
        if isinstance(reply, Trouble) or not cut_prompts.is_suspect(call, reply, self.limits.context_window):
            return reply
        longer = await self._send(server, cut_prompts.longer_request(body))
        if isinstance(longer, Trouble):
            return longer if longer.meaning in (PACE, DOWN, TRANSIENT) else reply
        if longer.input_tokens == reply.input_tokens:
            reply.failure, reply.error = "too-long", cut_prompts.WHY.format(reply.input_tokens)
        return reply

    async def _send(self, server: Server, body: dict[str, Any]) -> Reply | Trouble:
        server.pace.active += 1
        try:
            # Plain bytes both ways: the SDK's typed layer would cost more CPU than all the rest of a call.
            raw = await server.client.post("/chat/completions", cast_to=bytes, content=orjson.dumps(body))
        except openai.APIStatusError as error:
            return self._trouble(error.status_code, error.body, body, retry_after(error.response.headers))
        except openai.APIConnectionError as error:
            # The SDK calls a dropped connection a timeout; only aiohttp's error tells it from a server that is down.
            cause = error.__cause__ and error.__cause__.__cause__
            down = isinstance(cause, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError)
            return Trouble(DOWN if down else TRANSIENT, self._brief(str(cause or "") or error.message))
        finally:
            server.pace.active -= 1
        text = self.endpoint.scrub(raw.decode(errors="replace"))
        try:
            answer = orjson.loads(text)
        except orjson.JSONDecodeError:
            answer = None
        if carried := protocol.error_in(answer):
            return self._trouble(200, carried, body)
        reply = protocol.read_completion(answer)
        return reply or Trouble(TRANSIENT, self._brief(f"The answer is not a chat completion: {text}"))

    def _trouble(self, status: int, error: Any, sent: dict[str, Any], wait: float | None = None) -> Trouble:
        trouble = read_error(status, error, self.endpoint.key_env, sent)
        trouble.words, trouble.wait = self._brief(trouble.words), wait
        return trouble

    def _brief(self, words: str) -> str:
        return self.endpoint.scrub(words)[:_MAX_ERROR_CHARS].strip()
