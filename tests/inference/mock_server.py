"""An OpenAI-compatible server on loopback that says what a test tells it to, with the Batch API."""

import asyncio
import itertools
import json
import threading
import time
from contextlib import contextmanager
from types import SimpleNamespace

from aiohttp import web


def completion(content, finish_reason="stop", *, usage=True, fingerprint=None, **message):
    choice = {
        "index": 0,
        "finish_reason": finish_reason,
        "message": {"role": "assistant", "content": content, **message},
    }
    body = {"id": "c", "object": "chat.completion", "model": "served-model", "choices": [choice]}
    if usage is True:
        usage = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120, "prompt_tokens_details": None}
    body |= {name: value for name, value in (("usage", usage), ("system_fingerprint", fingerprint)) if value}
    return web.json_response(body)


def answer(value="a", rationale="Because.", confidence="high", **more):
    return completion(json.dumps({"rationale": rationale, "value": value, "confidence": confidence}), **more)


def error(status, message="No.", *, headers=None, **fields):
    return web.json_response({"error": {"message": message, **fields}}, status=status, headers=headers)


def first_of(schema):
    """The plainest value that a schema allows."""
    if "anyOf" in schema or "enum" in schema:
        return first_of(schema["anyOf"][0]) if "anyOf" in schema else schema["enum"][0]
    if schema["type"] == "object":
        return {name: first_of(part) for name, part in schema["properties"].items()}
    return {"array": [], "string": "Because."}[schema["type"]]


def judgement(reason="Because.", **answers):
    return completion(json.dumps({"reason": reason, **answers}))


def first_option(body, **more):
    schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
    if schema and "value" not in schema["properties"]:
        return completion(json.dumps(first_of(schema)), **more)
    return answer(schema["properties"]["value"].get("enum", "a")[0] if schema else "a", **more)


DROP, HANG = "drop the connection", "never answer"


class MockServer:
    """Plays `script` in order, then lets `reply(body)` answer."""

    def __init__(self, latency=0.0, record=True):
        self.latency, self.record = latency, record
        self.script, self.reply = [], first_option
        self.requests, self.headers = [], []  # of chat calls, and of every request
        self.file_statuses = []  # what an uploaded file goes through, as on Azure, before it is `processed`
        self.active = self.peak = 0
        self.files, self.batches = {}, []
        self.finish_batches_at_once = True
        self._ids = itertools.count()

    @property
    def prompts(self):
        return [request.body["messages"][0]["content"] for request in self.requests]

    def _respond(self, body):
        return self.script.pop(0) if self.script else self.reply(body)

    async def _chat(self, request):
        body = await request.json()
        if request.content_type != "application/json":
            return error(415)
        if self.record:
            self.requests.append(SimpleNamespace(body=body, headers=request.headers, at=time.monotonic()))
        response = self._respond(body)
        self.active += 1
        self.peak = max(self.peak, self.active)
        try:
            await asyncio.sleep(3600 if response is HANG else self.latency)
        finally:
            self.active -= 1
        if response is DROP:
            request.transport.abort()
            return web.Response()
        return response

    def _file(self, content):
        self.files[name := f"file-{next(self._ids)}"] = content
        return name

    async def _upload(self, request):
        form = await request.post()
        with form["file"].file as file:
            return self._file_status(self._file(file.read()))

    def _file_status(self, name):
        self._processed = not self.file_statuses
        return web.json_response({"id": name, "status": "processed" if self._processed else self.file_statuses.pop(0)})

    async def _retrieve(self, request):
        return self._file_status(request.match_info["id"])

    async def _download(self, request):
        return web.Response(body=self.files[request.match_info["id"]])

    async def _create(self, request):
        if not self._processed:
            return error(400, "The input file must be processed before a batch is made of it.")
        batch = {"id": f"batch-{next(self._ids)}", "status": "in_progress", "created_at": int(time.time())}
        self.batches.append(batch := {**batch, **await request.json()})
        if self.finish_batches_at_once:
            self.finish(batch)
        return web.json_response(batch)

    async def _list(self, request):
        """Newest first, two to a page."""
        batches = self.batches[::-1]
        if after := request.query.get("after"):
            batches = batches[[batch["id"] for batch in batches].index(after) + 1 :]
        return web.json_response({"data": batches[:2], "has_more": len(batches) > 2})

    async def _cancel(self, request):
        batch = next(batch for batch in self.batches if batch["id"] == request.match_info["id"])
        self.finish(batch, "cancelled", rows=1)
        return web.json_response(batch)

    def rows(self, batch):
        return [json.loads(line) for line in self.files[batch["input_file_id"]].splitlines()]

    def finish(self, batch, status="completed", rows=None):
        """Runs the batch's first `rows` rows, and writes the outcome in reverse, as no order is promised."""
        outputs, errors = [], []
        for index, row in enumerate(self.rows(batch)):
            line = {"custom_id": row["custom_id"], "response": None, "error": {"code": f"batch_{status}"}}
            if rows is None or index < rows:
                response = self._respond(row["body"])
                line.update(response={"status_code": response.status, "body": json.loads(response.text)}, error=None)
            (outputs if line["response"] and response.status == 200 else errors).append(line)
        for field, lines in (("output_file_id", outputs), ("error_file_id", errors)):
            text = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in reversed(lines))
            batch[field] = self._file(text.encode()) if lines else None
        batch["status"] = status

    def _app(self):
        @web.middleware
        async def note_headers(request, handler):
            if self.record:
                self.headers.append(request.headers)
            return await handler(request)

        app = web.Application(client_max_size=2**28, middlewares=[note_headers])
        app.router.add_get("/v1/files/{id}", self._retrieve)
        app.router.add_post("/{prefix:.*}v1/chat/completions", self._chat)
        app.router.add_post("/v1/files", self._upload)
        app.router.add_get("/v1/files/{id}/content", self._download)
        app.router.add_post("/v1/batches", self._create)
        app.router.add_get("/v1/batches", self._list)
        app.router.add_post("/v1/batches/{id}/cancel", self._cancel)
        return app

    @contextmanager
    def running(self):
        loop = asyncio.new_event_loop()
        runner = web.AppRunner(self._app(), access_log=None, handler_cancellation=True, shutdown_timeout=0.01)
        thread = threading.Thread(target=loop.run_forever, daemon=True)
        thread.start()
        try:
            asyncio.run_coroutine_threadsafe(self._listen(runner), loop).result()
            yield self
        finally:
            asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            loop.close()

    async def _listen(self, runner):
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0, backlog=1024).start()
        self.url = f"http://127.0.0.1:{runner.addresses[0][1]}/v1"
