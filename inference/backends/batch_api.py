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
from openai.types import Batch, FileObject

from inference import endpoints
from inference.backends import protocol
from inference.backends.clients import batch_client
from inference.backends.errors import PACE, STOP, TRANSIENT, read_error
from inference.calls import Call, Result, Stopped, make_call
from inference.loop import Store, batches_outstanding
from inference.parsing import Reply, read
from inference.settings import Limits, Settings

MAX_FILE_BYTES = 190_000_000  # the limit is 200 MB
FIRST_POLL_SECONDS, POLL_SECONDS = 1.0, 60.0
WAITING = "Waiting for the Batch API, which answers within a day and is checked every minute."
_ENDED = ("completed", "failed", "expired", "cancelled")
_NOT_RUN = ("batch_expired", "batch_cancelled")
_CLOCK_SKEW = 86_400
_SAVE_EVERY = 500
_TRIAL_CALLS = 10  # sent first under a cap, to learn how long replies are
_MAX_FILE_WAIT = 1800  # seconds


class BatchRun:
    def __init__(self, store: Store, settings: Settings, limits: Limits) -> None:
        self.store, self.settings, self.limits = store, settings, limits
        self.endpoint = endpoints.resolve(limits)
        self.client = batch_client(self.endpoint)
        self._cause = ""
        self._fields = list(self._body(Call(None, {"options": ["any"]})))  # those of every request

    def advance(self) -> bool:
        """Do whatever can be done now. True when every item is answered; otherwise call again later."""
        if not self.store.ledger:
            self.store.ledger = {"tag": uuid.uuid4().hex, "since": int(time.time()) - _CLOCK_SKEW, "collected": []}
            self._note_outstanding(False)
        with self._plain_errors():
            wave = self._wave()
            if any(batch.status not in _ENDED for batch in wave):
                self.store.note(_progress(wave))
                return False
            self._collect(wave)
            if sent := self._submit():
                self.store.note(WAITING)
            return not sent and not self.store.halted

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
            trouble = read_error(error.status_code, error.body, self.endpoint.key_env)
            advice = trouble.advice or "The Batch API refused a request."
            if error.status_code == 404:
                advice = "This server has no Batch API, or has lost the batch."
            raise Stopped(self.endpoint.scrub(f"{advice} {trouble.words}")) from None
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
                call = make_call(key, item, self.settings)
                if not reply.failure:
                    reply.details["schema"] = call.wants_schema(self.settings)
                results.append(read(call, reply, answer_only=self.settings.answer_only))
                self._learn_sizes(call, results[-1])
            if len(results) == _SAVE_EVERY:
                self.store.save(results)
                results = []
        self.store.save(results)
        self.store.ledger["collected"] += [batch.id for batch in wave]
        self._note_outstanding(False)
        # A batch that failed beside others that ran has usually met the queue limit, and goes again in the next wave.
        if not replies and any(batch.status != "cancelled" for batch in wave):
            errors = [error.message for batch in wave if batch.errors for error in batch.errors.data or ()]
            self._cause = self._cause or f"The batch answered nothing ({wave[0].status}). {errors[0] if errors else ''}"
        if self._cause:
            raise Stopped(self.endpoint.scrub(self._cause.strip()))

    def _learn_sizes(self, call: Call, result: Result) -> None:
        """For the caps, note the longest reply and the most by which a prompt has exceeded its estimate."""
        ledger = self.store.ledger
        ledger["longest_reply"] = max(ledger.get("longest_reply", 0), result.output_tokens)
        ledger["input_scale"] = max(ledger.get("input_scale", 1), result.input_tokens / (call.input_tokens or 1))

    def _replies(self, batch: Batch) -> Iterator[tuple[str, Reply]]:
        for file_id in filter(None, [batch.output_file_id, batch.error_file_id]):
            # Split as bytes: text would also be split at the Unicode line breaks inside replies.
            for line in filter(bytes.strip, self.client.files.content(file_id).content.split(b"\n")):
                row = orjson.loads(self.endpoint.scrub(line.decode(errors="replace")))
                if reply := self._reply(row):
                    yield row["custom_id"], reply

    def _reply(self, row: dict[str, Any]) -> Reply | None:
        """None for a row that is still to do: it was not run, or it failed for a reason that stops the whole run."""
        response, error = row.get("response") or {}, row.get("error") or {}
        if error.get("code") in _NOT_RUN:
            return None
        if reply := protocol.read_completion(response.get("body")):
            return reply
        status = response.get("status_code") or 500
        body = response.get("body")
        trouble = read_error(status, protocol.error_in(body) or body or error, self.endpoint.key_env, self._fields)
        if trouble.meaning == STOP:
            self._cause = f"{trouble.advice} {trouble.words}"
            return None
        failure = "server-error" if trouble.meaning in (PACE, TRANSIENT) else trouble.meaning
        return Reply(failure=failure, error=trouble.words)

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
        """The calls that fit under the caps. Thinking can make a reply of any length, so a few are tried first."""
        input_tokens, output_tokens = self.store.input_tokens, self.store.output_tokens
        longest = max(self.settings.max_tokens or 0, self.store.ledger.get("longest_reply", 0))
        for count, (key, item) in enumerate(self.store.remaining()):
            if self.limits.has_cap and not longest and count == _TRIAL_CALLS:
                return
            call = make_call(key, item, self.settings)
            input_tokens += round(call.input_tokens * self.store.ledger.get("input_scale", 1))
            output_tokens += longest or call.output_tokens
            if cause := self.limits.cap_passed(input_tokens, output_tokens):
                if count:
                    return
                raise Stopped(cause)
            yield call

    def _body(self, call: Call) -> dict[str, Any]:
        schema = call.schema(self.settings) if call.wants_schema(self.settings) else None
        return protocol.request_body(call, self.settings, schema=schema, token_field="max_completion_tokens")

    def _line(self, call: Call) -> bytes:
        row = {"custom_id": str(call.key), "method": "POST", "url": "/v1/chat/completions", "body": self._body(call)}
        return orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE)

    def _create(self, file: IO[bytes]) -> None:
        file.seek(0)
        uploaded = self.client.files.create(file=("annolect.jsonl", file), purpose="batch")
        self._await_processing(uploaded)
        if self.store.halted:
            return
        before = batches_outstanding(self.store.ledger)
        self._note_outstanding(True)
        try:
            # Never repeated by the SDK: a first try that did arrive would be paid for twice.
            self.client.with_options(max_retries=0).batches.create(
                input_file_id=uploaded.id,
                endpoint="/v1/chat/completions",
                completion_window="24h",
                metadata={"annolect": self.store.ledger["tag"]},
            )
        except openai.BadRequestError:
            self._note_outstanding(before)
            raise

    def _note_outstanding(self, outstanding: bool) -> None:
        self.store.ledger["outstanding"] = outstanding
        self.store.save_ledger()

    def _await_processing(self, file: FileObject) -> None:
        """Azure checks an uploaded file first, and refuses to make a batch of it until then."""
        deadline = time.monotonic() + _MAX_FILE_WAIT
        while str(file.status) in ("pending", "running") and not self.store.halted:
            if time.monotonic() > deadline:
                raise Stopped("The server has still not checked the uploaded file. Resuming sends it again.")
            self.store.note("Waiting for the server to check the uploaded file.")
            time.sleep(FIRST_POLL_SECONDS)
            file = self.client.files.retrieve(file.id)
        if file.status == "error":
            raise Stopped(self.endpoint.scrub(f"The server refused the uploaded file. {file.status_details or ''}"))


def _progress(wave: list[Batch]) -> str:
    counts = [batch.request_counts for batch in wave if batch.request_counts]
    ended, total = sum(count.completed + count.failed for count in counts), sum(count.total for count in counts)
    so_far = f" It has done {ended:,} of {total:,}." if total else ""
    return f"{WAITING}{so_far}"
