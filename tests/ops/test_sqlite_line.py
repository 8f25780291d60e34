import sqlite3
import threading
from contextlib import closing

import pytest
from django.db import connections

from annolect.faults import BUSY, fault_in
from annolect.sqlite.base import DatabaseWrapper
from annolect.sqlite.line import Line
from tests.servers import wait_for


@pytest.fixture
def path(tmp_path):
    with closing(connect(path := tmp_path / "db")) as connection:
        connection.executescript("PRAGMA journal_mode=WAL; CREATE TABLE writes (who)")
    return path


def connect(path):
    return sqlite3.connect(path, isolation_level=None, check_same_thread=False, timeout=0)


def finish(line, connection, who):
    connection.execute("INSERT INTO writes VALUES (?)", [who])
    connection.commit()
    line.leave()


def someone_at_front(path):
    with closing(connect(f"{path}-line")) as front:
        try:
            front.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError:
            return True
    return False


def test_a_busy_process_cannot_write_twice_while_another_waits(path):
    """Each process has a `Line` of its own."""
    (busy, ours), (patient, theirs) = ((Line(path), connect(path)) for _ in range(2))
    patient.courteous = False
    for _ in range(20):
        busy.begin(ours)
        waiter = threading.Thread(target=lambda: (patient.begin(theirs), finish(patient, theirs, "patient")))
        waiter.start()
        wait_for(lambda: someone_at_front(path), interval=0.001)
        finish(busy, ours, "busy")
        busy.begin(ours)
        finish(busy, ours, "again")
        waiter.join()
    assert [who for (who,) in ours.execute("SELECT who FROM writes")] == ["busy", "patient", "again"] * 20


@pytest.mark.parametrize("same_process", [True, False])
def test_a_writer_that_waits_too_long_is_told_so_and_blocks_nobody(path, monkeypatch, same_process):
    monkeypatch.setattr("annolect.sqlite.line.WAIT_SECONDS", 0.05)
    first, ours, theirs = Line(path), connect(path), connect(path)
    second = first if same_process else Line(path)
    first.begin(ours)
    with pytest.raises(sqlite3.OperationalError) as caught:
        second.begin(theirs)
    assert fault_in(caught.value)[0] == BUSY
    finish(first, ours, "first")
    second.begin(theirs)
    finish(second, theirs, "second")
    assert ours.execute("SELECT count(*) FROM writes").fetchone() == (2,)


def test_background_work_gets_to_write_though_the_line_is_never_empty(path, monkeypatch):
    monkeypatch.setattr("annolect.sqlite.line.COURTESY_SECONDS", 0.02)
    (web, ours), (worker, theirs) = ((Line(path), connect(path)) for _ in range(2))
    web.courteous = False
    web.begin(ours)
    waiter = threading.Thread(target=lambda: (worker.begin(theirs), finish(worker, theirs, "worker")))
    waiter.start()
    while waiter.is_alive():
        finish(web, ours, "web")
        web.begin(ours)
    assert ours.execute("SELECT count(*) FROM writes WHERE who = 'worker'").fetchone() == (1,)


def test_sqlite_itself_flushes_every_commit_to_the_drive(path, django_db_blocker):
    def pragmas():
        return [cursor.execute(f"PRAGMA {name}").fetchone()[0] for name in ("journal_mode", "synchronous", "fullfsync")]

    settings = {**connections["default"].settings_dict, "NAME": path, "OPTIONS": {}}
    with django_db_blocker.unblock(), closing(DatabaseWrapper(settings)) as database, database.cursor() as cursor:
        outside = pragmas()
        database.set_autocommit(False, force_begin_transaction_with_broken_autocommit=True)
        assert database.connection.in_transaction
        assert pragmas() == outside == ["wal", 2, 1]
