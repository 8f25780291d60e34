"""Fixtures and helpers for every test that calls a model. Name this module in `pytest_plugins`.

PYTEST_DONT_REWRITE
"""

import json
import os
from datetime import timedelta

import pytest

from inference.files import FileStore
from inference.runner import advance
from inference.settings import Limits, Settings, given
from tests.inference.mock_server import MockServer

KEY = "sk-test-0123456789abcdef"


@pytest.fixture
def mock(monkeypatch):
    """A loopback server, which is also the only endpoint defined: `lab`."""
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "AZURE_OPENAI_", "ANNOLECT_ENDPOINT_")):
            monkeypatch.delenv(name)
    monkeypatch.setattr("inference.backends.pacing.FIRST_BACKOFF", 0.001)
    monkeypatch.setattr("inference.backends.batch_api.FIRST_POLL_SECONDS", 0.001)
    with MockServer().running() as server:
        monkeypatch.setenv("ANNOLECT_ENDPOINT_LAB", server.url)
        monkeypatch.setenv("ANNOLECT_ENDPOINT_LAB_KEY", KEY)
        yield server


def text_items(count):
    return [{"id": f"i{n}", "prompt": f"Question {n}?", "options": ["a", "b"], "gold": "b"} for n in range(count)]


def rows_of(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def predict(path, items, *, seconds=float("inf"), retry_failed=False, shard=(0, 1), **values):
    """Runs the items into `path`, with settings and limits by name, and gives the file's rows."""
    settings = Settings(**{"model": "m", **given(Settings, values)})
    store = FileStore(lambda: items, path, "r", settings, shard=shard, retry_failed=retry_failed)
    limits = store.limits(
        given(Limits, values) if "base_urls" in values else {"endpoint": "lab", **given(Limits, values)}
    )
    store.estimate(limits)
    store.open()
    advance(store, settings, limits, seconds=seconds)
    return rows_of(path)


def work_off(*, waits=False):
    """Does what a worker would, until the queue is empty. Gives the number of tasks.

    With `waits`, time passes for runs that are waiting on the Batch API.
    """
    from django.utils import timezone
    from django_tasks_db.models import DBTaskResult

    from annotation.models.runs import Execution, Lane
    from annotation.services.runs.lanes import lanes_revive

    count = 0
    while queued := DBTaskResult.objects.order_by("enqueued_at").first():
        queued.delete()
        queued.task.call(*queued.args_kwargs["args"])
        count += 1
        if waits and count < 20:
            Execution.objects.update(paused_until=None)
            Lane.objects.update(due=timezone.now() - timedelta(minutes=1))
            lanes_revive()
    return count
