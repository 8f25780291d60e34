"""OpenAI's Batch API, in waves: send everything unanswered, wait for all of it, store it, and repeat for what is left.

Batches carry the run's tag and are found by asking the server, so one that was made just before a kill is neither lost
nor sent twice.
"""

import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile
from tempfile import TemporaryFile
from typing import IO, Any

import openai
import orjson
from openai.types import Batch

from inference import endpoints
from inference.backends import protocol
from inference.calls import Call, Result, Stopped, make_call
from inference.loop import Store
from inference.parsing import Reply, read
from inference.settings import Limits, Settings

MAX_FILE_BYTES = 190_000_000  # the limit is 200 MB
FIRST_POLL_SECONDS, POLL_SECONDS = 1.0, 60.0
_ENDED = ("completed", "failed", "expired", "cancelled")
_NOT_RUN = ("batch_expired", "batch_cancelled")
_CLOCK_SKEW = 86_400
_SAVE_EVERY = 500


class BatchRun:
    def __init__(self, store: Store, settings: Settings, limits: Limits) -> None:
        self.store, self.settings, self.limits = store, settings, limits
        self.endpoint = endpoints.resolve(limits)
        self.client = openai.OpenAI(base_url=self.endpoint.urls[0], api_key=self.endpoint.key or "none")
        self._cause = ""

    def advance(self) -> bool:
        """Do whatever can be done now. True when every item is answered; otherwise call again later."""
        if not self.store.ledger:
            self.store.ledger = {"tag": uuid.uuid4().hex, "since": int(time.time()) - _CLOCK_SKEW, "collected": []}
            self.store.save_ledger()
        with self._plain_errors():
            wave = self._wave()
            if any(batch.status not in _ENDED for batch in wave):
                return False
            self._collect(wave)
            return not self._submit() and not self.store.halted

    def cancel(self) -> None:
        """Rows that were finished by then are still collected on resuming."""
        with self._plain_errors():
            for batch in self._wave() if self.store.ledger else ():
                if batch.status not in (*_ENDED, "cancelling"):
                    self.client.batches.cancel(batch.id)

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except openai.APIStatusError as error:
            _, words = protocol.read_error(error.status_code, error.body)
            cause = protocol.stop_cause(error.status_code, words, self.endpoint.key_env)
            if error.status_code == 404:
                cause = f"This server has no Batch API, or has lost the batch. {words}"
            raise Stopped(self.endpoint.scrub(cause)) from None
        except (openai.APIError, ValueError) as error:
            raise Stopped(self.endpoint.scrub(f"The Batch API at {self.endpoint.urls[0]} failed: {error}")) from None

    def _wave(self) -> list[Batch]:
        ledger = self.store.ledger
        recent = takewhile(lambda batch: batch.created_at >= ledger["since"], self.client.batches.list(limit=100))
        ours = (batch for batch in recent if (batch.metadata or {}).get("annolect") == ledger["tag"])
        return [batch for batch in ours if batch.id not in ledger["collected"]]

    def _collect(self, wave: list[Batch]) -> None:
        if not wave:
            return
        self._cause = ""
        replies = {key: reply for batch in wave for key, reply in self._replies(batch)}
        results: list[Result] = []
        for key, item in self.store.remaining():
            if reply := replies.get(str(key)):
                results.append(read(make_call(key, item, self.settings), reply, answer_only=self.settings.answer_only))
            if len(results) == _SAVE_EVERY:
                self.store.save(results)
                results = []
        self.store.save(results)
        self.store.ledger["collected"] += [batch.id for batch in wave]
        self.store.save_ledger()
        # A batch that failed beside others that ran has usually met the queue limit, and goes again in the next wave.
        if not replies and any(batch.status != "cancelled" for batch in wave):
            errors = [error.message for batch in wave if batch.errors for error in batch.errors.data or ()]
            self._cause = self._cause or f"The batch answered nothing ({wave[0].status}). {errors[0] if errors else ''}"
        if self._cause:
            raise Stopped(self.endpoint.scrub(self._cause.strip()))

    def _replies(self, batch: Batch) -> Iterator[tuple[str, Reply]]:
        for file_id in filter(None, [batch.output_file_id, batch.error_file_id]):
            # Split as bytes: text would also be split at the Unicode line breaks inside replies.
            for line in filter(bytes.strip, self.client.files.content(file_id).content.split(b"\n")):
                row = orjson.loads(self.endpoint.scrub(line.decode(errors="replace")))
                if reply := self._reply(row):
                    yield row["custom_id"], reply

    def _reply(self, row: dict[str, Any]) -> Reply | None:
        """None for a row that was not run, or not for a reason of its own: it is still to do."""
        response, error = row.get("response") or {}, row.get("error") or {}
        if error.get("code") in _NOT_RUN:
            return None
        if reply := protocol.read_completion(response.get("body")):
            reply.details["schema"] = self.settings.wants_schema
            return reply
        status = response.get("status_code") or 500
        meaning, words = protocol.read_error(status, response.get("body") or error)
        if meaning == protocol.STOP:
            self._cause = protocol.stop_cause(status, words, self.endpoint.key_env)
            return None
        return Reply(failure="server-error" if meaning in (protocol.PACE, protocol.TRANSIENT) else meaning, error=words)

    def _submit(self) -> int:
        """Send the next wave, split at the API's limits. Gives the number of batches."""
        lines, sent = map(self._line, self._affordable()), 0
        line = next(lines, None)
        while line and not self.store.halted:
            with TemporaryFile() as file:
                for _ in range(self.limits.batch_size):
                    file.write(line)
                    line = next(lines, None)
                    if not line or file.tell() + len(line) > MAX_FILE_BYTES:
                        break
                self._create(file)
            sent += 1
        return sent

    def _affordable(self) -> Iterator[Call]:
        input_tokens, output_tokens = self.store.input_tokens, self.store.output_tokens
        for count, (key, item) in enumerate(self.store.remaining()):
            call = make_call(key, item, self.settings)
            input_tokens += call.input_tokens
            output_tokens += self.settings.max_tokens or call.output_tokens
            if cause := self.limits.cap_passed(input_tokens, output_tokens):
                if count:
                    return
                raise Stopped(cause)
            yield call

    def _line(self, call: Call) -> bytes:
        schema = self.settings.wants_schema
        body = protocol.request_body(call, self.settings, schema=schema, token_field="max_completion_tokens")
        row = {"custom_id": str(call.key), "method": "POST", "url": "/v1/chat/completions", "body": body}
        return orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE)

    def _create(self, file: IO[bytes]) -> None:
        file.seek(0)
        uploaded = self.client.files.create(file=("annolect.jsonl", file), purpose="batch")
        # Never repeated by the SDK: a first try that did arrive would be paid for twice.
        self.client.with_options(max_retries=0).batches.create(
            input_file_id=uploaded.id,
            endpoint="/v1/chat/completions",
            completion_window="24h",
            metadata={"annolect": self.store.ledger["tag"]},
        )
