"""Two web servers and two workers that share PostgreSQL and Redis, and no folder or key."""

import subprocess
import sys
from collections import Counter
from contextlib import ExitStack
from signal import SIGINT

import pytest

from annolect import faults
from tests.inference.mock_server import HANG, MockServer, first_option
from tests.live import Server
from tests.ops.support import items_file
from tests.servers import free_port, listening, wait_for
from tests.visitors import STUDY, Admin, Annotator, endpoint_env, join
from tests.web import Browser, Refused

pytest_plugins = ["tests.ops.support"]
ITEMS, AT_ONCE = 600, 8


@pytest.fixture
def stack():
    with ExitStack() as running:
        yield running


@pytest.fixture
def model(stack):
    return stack.enter_context(MockServer(0.02).running())


@pytest.fixture
def host(postgres_url, redis, model, tmp_path):
    """A host with a folder of its own. Its name is its key at the model, so that its calls can be told apart."""
    shared = {"DATABASE_URL": postgres_url, "REDIS_URL": redis.url}

    def named(name, *options):
        env = {**shared, **endpoint_env(model), "ANNOLECT_ENDPOINT_MOCK_KEY": name}
        return Server(tmp_path / name, *options, env=env)

    return named


def start_worker(stack, host):
    worker = stack.enter_context(host.spawn("worker"))
    stack.callback(worker.kill)
    return worker


def start_gunicorn(stack, host):
    port = free_port()
    host.run("study")
    line = [sys.executable, "-m", "gunicorn", "annolect.wsgi", "--bind", f"127.0.0.1:{port}", "--graceful-timeout=1"]
    stack.callback(
        stack.enter_context(subprocess.Popen(line, env={**host.env, "HOME": str(host.home)})).send_signal, SIGINT
    )
    wait_for(lambda: listening(port), "gunicorn")
    return f"http://127.0.0.1:{port}"


def callers(model):
    return Counter(request.headers["Authorization"].split()[-1] for request in list(model.requests))


def test_hosts_share_a_study_and_outlast_redis(host, redis, stack, tmp_path):
    worker = start_worker(stack, host("worker"))
    web = stack.enter_context(host("web", "--no-worker", "--processes=2"))
    other = start_gunicorn(stack, host("other"))

    def at_the_other(browser):
        moved = Browser(other)
        moved.cookies = browser.cookies
        return moved

    admin = Admin(join(web.url, web.admin_link))
    web.run("study", STUDY, "--create")
    redis.stop()
    with pytest.raises(Refused) as refused:
        admin.browser.get("/health/")
    assert refused.value.reply.json()["redis"] == faults.NO_QUEUE
    redis.start()

    preview = admin.upload(items_file(tmp_path, ITEMS, padding=200))  # large enough to go to the worker
    admin.await_job(Admin(at_the_other(admin.browser)).confirm(preview))
    person = Annotator(web.url, web.run("invite", STUDY).strip(), 0)
    person.open()
    person.submit()
    person.browser = at_the_other(person.browser)
    person.submit()
    assert person.position == 3
    worker.terminate()
    assert worker.wait() == 0


def test_a_run_spreads_over_the_workers_and_outlives_one(host, model, postgres_url, stack, tmp_path):
    import psycopg

    def first(sql):
        return database.execute(sql).fetchone()

    def reply(body):
        # The first worker gets some answers, and is then left with all its calls in flight.
        stuck = model.requests[-1].headers["Authorization"].endswith("one") and callers(model)["one"] > 50
        return HANG if stuck else first_option(body)

    model.reply, database = reply, stack.enter_context(psycopg.connect(postgres_url, autocommit=True))
    doomed, web = start_worker(stack, host("one")), stack.enter_context(host("web", "--no-worker"))
    web.run("load", STUDY, items_file(tmp_path, ITEMS))
    Admin(join(web.url, web.admin_link)).start_run("r", workers=2, concurrency=AT_ONCE)
    wait_for(lambda: callers(model)["one"] == 50 + AT_ONCE, "the first worker's calls")
    start_worker(stack, host("two"))
    wait_for(lambda: first("SELECT count(*) FROM annotation_lane") == (1,), "the second worker to do the rest")
    doomed.kill()
    doomed.wait()
    database.execute("UPDATE annotation_lane SET due = now()")  # its lease would run out in half a minute

    wait_for(lambda: first("SELECT state FROM annotation_execution") == ("done",), "the run to finish")
    stored = "SELECT count(*), count(DISTINCT item_id) FROM annotation_prediction WHERE status = 'ok' AND raw <> ''"
    assert first(stored) == (ITEMS, ITEMS)
    assert callers(model) == {"one": 50 + AT_ONCE, "two": ITEMS - 50}


def test_hosts_take_the_databases_key_unless_one_is_given(postgres_url, tmp_path):
    def key_of(name, **env):
        host = Server(tmp_path / name, env={"DATABASE_URL": postgres_url, **env})
        host.run("study")
        return host.python("from django.conf import settings; print(settings.SECRET_KEY)").strip()

    assert key_of("first") == key_of("second")
    assert key_of("third", ANNOLECT_SECRET_KEY="k" * 50) == key_of("first") == "k" * 50
