"""Concurrent calls to OpenAI, Azure OpenAI and compatible servers.

The event loop runs only inside `collect`, so callers stay synchronous and may use a database between collections.
The SDK's own retries are off, as they repeat billing errors and give up on a long Retry-After.
"""

import asyncio
import time
from collections.abc import Awaitable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import aiohttp
import httpx2
import openai
import orjson

from inference import endpoints
from inference.backends import protocol
from inference.backends.base import Backend
from inference.backends.pacing import Pace, Spacing, backoff
from inference.backends.protocol import PACE, STOP, TRANSIENT
from inference.calls import Call, Result
from inference.parsing import Reply, read
from inference.settings import Limits, Settings

DOWN = "down"
_HOLDUPS = {
    PACE: "The server is rate limiting this run. It is waiting, and goes on by itself.",
    DOWN: "A server cannot be reached. Trying again.",
}
_MAX_RATE_LIMIT_RESTS = 15  # in a row; about ten minutes where the server names no wait
_MAX_ERRORS_IN_A_ROW = 20  # past this the fault is hardly in the items, and the rest of them should not be spent on it
_MAX_ERROR_CHARS = 500
_ESTIMATE_MARGIN = 1.5  # nearer the context window than this, the server's own count decides


@dataclass
class Server:
    url: str
    client: openai.AsyncOpenAI
    pace: Pace
    takes_schema: bool | None = None  # None until a call has shown it
    token_field: str = "max_tokens"  # Ollama ignores the newer field; models that need the newer one say so


@dataclass
class Trouble:
    meaning: str
    words: str
    status: int = 0
    wait: float | None = None


class ChatBackend(Backend):
    def __init__(self, settings: Settings, limits: Limits) -> None:
        self.settings, self.limits, self.width = settings, limits, limits.concurrency
        self.endpoint = endpoints.resolve(limits)
        self._loop, self._thread = asyncio.new_event_loop(), ThreadPoolExecutor(1)
        self._servers = [Server(url, self._client(url), Pace(limits.concurrency)) for url in self.endpoint.urls]
        self._tasks: set[asyncio.Task[Result | None]] = set()
        self._spacing = Spacing(limits.concurrency)
        self._winding_down = False
        self._errors_in_a_row = 0

    def _client(self, url: str) -> openai.AsyncOpenAI:
        return openai.AsyncOpenAI(
            base_url=url,
            api_key=self.endpoint.key or "none",  # left empty, the SDK would send OPENAI_API_KEY to this address
            max_retries=0,
            timeout=httpx2.Timeout(self.limits.timeout, connect=10),
            http_client=openai.DefaultAioHttpClient(follow_redirects=False),
        )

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
        schema, attempts = self.settings.wants_schema, 0
        await asyncio.sleep(self._spacing.delay())
        while server := await self._turn():
            with_schema, token_field = schema and server.takes_schema is not False, server.token_field
            sent_at = time.monotonic()
            outcome = await self._send(server, call, with_schema)
            if isinstance(outcome, Reply):
                server.pace.succeeded()
                self.holdup = ""
                if self.settings.wants_schema and server.takes_schema is None:
                    server.takes_schema = with_schema
                outcome.latency = round(time.monotonic() - sent_at, 4)
                self._spacing.saw(outcome.latency)
                outcome.details["schema"] = with_schema
                return outcome
            if self._asks_for_newer_token_field(outcome, token_field):
                server.token_field = "max_completion_tokens"
            elif with_schema and self._may_be_the_schema(outcome):
                schema = False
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

    def _asks_for_newer_token_field(self, trouble: Trouble, sent: str) -> bool:
        asked = trouble.status == 400 and trouble.meaning != "too-long" and "max_completion_tokens" in trouble.words
        return asked and self.settings.token_field == "auto" and sent == "max_tokens"

    def _may_be_the_schema(self, trouble: Trouble) -> bool:
        """Servers refuse a schema in many words, and Ollama with a 500. Trying once without it settles the matter."""
        named = trouble.status >= 500 and protocol.ABOUT_SCHEMA.search(trouble.words)
        return self.settings.schema == "auto" and (trouble.meaning == "rejected" or bool(named))

    def _hold_back(self, server: Server, trouble: Trouble, sent_at: float) -> None:
        if trouble.meaning == STOP:
            self._stop(protocol.stop_cause(trouble.status, trouble.words, self.endpoint.key_env))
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

    async def _turn(self) -> Server | None:
        """The least busy server that will take a call; None once waiting is no longer wanted."""
        while not self.stop_cause:
            if ready := [server for server in self._servers if server.pace.has_room()]:
                return min(ready, key=lambda server: (server.pace.strikes > 0, server.pace.active))
            if self._winding_down:
                break
            await asyncio.sleep(min(max(self.pause(), 0.02), 0.25))
        return None

    async def _send(self, server: Server, call: Call, with_schema: bool) -> Reply | Trouble:
        body = protocol.request_body(call, self.settings, schema=with_schema, token_field=server.token_field)
        server.pace.active += 1
        try:
            # Plain bytes both ways: the SDK's typed layer would cost more CPU than all the rest of a call.
            raw = await server.client.post("/chat/completions", cast_to=bytes, content=orjson.dumps(body))
        except openai.APIStatusError as error:
            meaning, words = protocol.read_error(error.status_code, error.body)
            return Trouble(meaning, self._brief(words), error.status_code, protocol.retry_after(error.response.headers))
        except openai.APIConnectionError as error:
            # The SDK calls a dropped connection a timeout; only aiohttp's error tells it from a server that is down.
            cause = error.__cause__ and error.__cause__.__cause__
            down = isinstance(cause, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError)
            return Trouble(DOWN if down else TRANSIENT, self._brief(str(cause or "") or error.message))
        finally:
            server.pace.active -= 1
        return self._read(self.endpoint.scrub(raw.decode(errors="replace")))

    def _read(self, text: str) -> Reply | Trouble:
        try:
            reply = protocol.read_completion(orjson.loads(text))
        except orjson.JSONDecodeError:
            reply = None
        return reply or Trouble(TRANSIENT, self._brief(f"The answer is not a chat completion: {text}"))

    def _brief(self, words: str) -> str:
        return self.endpoint.scrub(words)[:_MAX_ERROR_CHARS].strip()
