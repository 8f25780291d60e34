"""A load or a removal that is under way, interrupted or raced shows no half batch."""

import sqlite3
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from annolect.errors import UserError
from annotation.models import Batch, Item, Label
from annotation.services.data import batches, load_write
from annotation.services.data.exports import export_counts
from annotation.services.ops.upkeep import clear_up
from annotation.services.work.capacity import places_recount
from annotation.services.work.pool import place_take
from annotation.services.work.saving import member_transaction
from tests.app.data.loads import ITEMS, load, many_items
from tests.live import MANAGE, Server


@pytest.fixture(autouse=True)
def a_commit_per_step(monkeypatch):
    for name in ("HOLD_SECONDS", "LONG_HOLD_SECONDS"):
        monkeypatch.setattr(batches, name, 0)


def stop_midway(done, total):
    if done > 85:
        raise KeyboardInterrupt


def test_nothing_is_seen_before_the_last_commit(study):
    seen = []
    load(study, many_items(900), progress=lambda *_: seen.append((Item.objects.count(), export_counts(study))))
    assert any(0 < written < 900 for written, _ in seen)
    assert not any(count for _, counts in seen for count in counts.values())
    assert export_counts(study)["labels"] == 900


def test_an_interrupted_load_leaves_nothing(study):
    with pytest.raises(KeyboardInterrupt):
        load(study, many_items(900), progress=stop_midway)
    assert (Batch.objects.count(), Item.objects.count(), study.members.count()) == (0, 0, 0)


@pytest.fixture
def dead_load(study, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(load_write, "batch_remove", lambda batch: None)
        load(study, many_items(900), progress=stop_midway)
    assert Item.objects.exists()


def test_the_worker_clears_a_dead_load_but_not_a_live_one(study, dead_load):
    clear_up.call()
    assert Item.objects.exists()
    Batch.objects.update(heartbeat=timezone.now() - timedelta(minutes=2))
    clear_up.call()
    assert (Batch.objects.count(), Item.objects.count(), Label.objects.count(), study.members.count()) == (0, 0, 0, 0)


def test_a_load_that_was_taken_for_dead_does_not_publish(study):
    def take_over(done, total):
        Batch.objects.update(state=Batch.State.REMOVING)

    with pytest.raises(UserError, match="stalled"):
        load(study, many_items(900), progress=take_over)
    assert not Item.objects.visible().exists()


def test_two_loads_of_one_file_at_once_store_it_once(transactional_db, study):
    def load_it(_):
        with closing(connection):
            return load(study, many_items(900)).counts["labels"]["new"]

    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(load_it, range(2))) == [0, 900]
    assert (Batch.objects.count(), Item.objects.count(), Label.objects.count()) == (1, 900, 900)


def test_after_a_kill_the_same_command_loads_the_file_whole(tmp_path):
    home = Server(tmp_path / "home", env={"DATABASE_URL": ""})
    (path := tmp_path / "items.csv").write_text(many_items(25_000))

    def ask(sql):
        with suppress(sqlite3.OperationalError), closing(sqlite3.connect(home.home / "annolect.sqlite3")) as database:
            return database.execute(sql).fetchall()

    with subprocess.Popen([*MANAGE, "load", "big", path], env=home.env) as process:
        while process.poll() is None and not ask("SELECT 1 FROM annotation_item LIMIT 1"):
            time.sleep(0.01)
        process.kill()
    assert ask("SELECT state FROM annotation_batch") == [("loading",)]
    assert "Items: 25,000 new" in home.run("load", "big", path)
    assert ask("SELECT count(*), count(DISTINCT batch_id) FROM annotation_label") == [(25_000, 1)]


@contextmanager
def someone_taking(item, member, after=()):
    """Gives a function that begins their turn. They reach for the item once another connection is waiting for them."""
    begun = threading.Event()

    def take():
        with closing(connection), member_transaction(member), connection.cursor() as cursor:
            for other in after:
                place_take(other.pk)
            begun.set()
            for _ in range(500):
                cursor.execute("SELECT 1 FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))")
                if cursor.fetchone():
                    break
                time.sleep(0.01)
            return place_take(item.pk)

    def begin():
        if not taking:
            taking.append(threads.submit(take))
            begun.wait(5)

    with ThreadPoolExecutor(1) as threads:
        taking = []
        yield begin
        assert taking[0].result()


needs_row_locks = pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite has one writer at a time")


@needs_row_locks
def test_replacing_gold_does_not_deadlock_with_labelling(transactional_db, study, annotator):
    load(study, ITEMS)
    study.members.update(expected=2)
    with someone_taking(Item.objects.get(key="a"), annotator) as begin:
        load(study, "id,gold\na,no", conflicts="replace", progress=lambda *_: begin())
    assert Item.objects.get(key="a").gold == "no"


@needs_row_locks
def test_removing_loaded_labels_does_not_deadlock_with_labelling(transactional_db, study, annotator):
    study.labels_per_item = 1
    study.save()
    load(study, ITEMS, "item,value\na,yes")
    (batch,) = load(study, "item,rater,label,contradicts\na,ana,yes,no").batches
    with someone_taking(Item.objects.get(key="a"), annotator) as begin:
        batches.batch_remove(batch, lambda *_: begin())
    assert not Label.objects.exists()


@needs_row_locks
def test_a_recount_does_not_deadlock_with_someone_who_holds_one_item_and_wants_another(
    transactional_db, study, annotator
):
    load(study, ITEMS)
    first, second = Item.objects.order_by("pk")
    with someone_taking(first, annotator, after=[second]) as begin:
        begin()
        places_recount(study, [first.pk, second.pk])
    assert Item.objects.get(pk=second.pk).places == study.places
