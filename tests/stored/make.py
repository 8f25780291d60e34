"""Stores a half-finished study as a release holds it: `python -m tests.stored.make CHECKOUT_OF_THE_RELEASE`.

It writes a folder named after the release, with a backup, the data folder, and what both must hold after an upgrade.
The raters and the LLM are simulated, and the secret key and tokens belong to no real server. The items hold URIEL+
data (CC BY-SA 4.0; see fixtures/uriel/README.md).
"""

import gzip
import json
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from zipfile import ZIP_LZMA, ZipFile

from tests.inference.mock_server import HANG, MockServer, answer
from tests.live import Server
from tests.servers import wait_for
from tests.stored.support import Caller, exports, join

PASSWORD, ANSWERED = "a stored password", 5
AS_ITEMS = ("--table", "items", "--format", "jsonl")
PROLIFIC = "?PROLIFIC_PID=simulated4&STUDY_ID=study&SESSION_ID=session"
# Only studies too large to store wait for these jobs, so they are started directly. The imports are those of 0.1.0.
LARGE_JOBS = """
from annotation.services import batches, protocol
batches.QUICK_ROWS = protocol.LARGE = -1
waiting = Study.objects.get(name="waiting")
batches.batch_start_removal(waiting.batches.get(name="unwanted"))
protocol.study_update(waiting, background=True, seed=7)
protocol.study_start_deletion(Study.objects.get(name="doomed"))
"""
# So that the date of a test does not matter: nothing has expired, and the worker has long been silent.
# These fields, too, are those of 0.1.0.
TIMELESS = """
from django.contrib.sessions.models import Session
from annotation.models.jobs import Job, Upload
from annotation.models.people import Invite
from annotation.models.runs import Lane
from annotation.models.tokens import Token
long_ago, far = "2020-01-01T00:00Z", "2200-01-01T00:00Z"
Job.objects.update(heartbeat=long_ago)
Lane.objects.update(due=long_ago)
Session.objects.update(expire_date=far)
Token.objects.update(expires=far)
Invite.objects.update(expires=far)
Upload.objects.update(created=far)
Label.objects.exclude(held_until=None).update(held_until=far)
"""
SET_PASSWORD = f"user = User.objects.get(username='boss'); user.set_password('{PASSWORD}'); user.save()"


def written(server, name, text):
    (path := server.home.parent / name).write_text(text, encoding="utf-8")
    return path


def text_items(server, name, count):
    rows = "".join(f"{name}{n},Answer 1.,1\n" for n in range(count))
    return written(server, f"{name}.csv", f"id,prompt,gold\n{rows}"), "--options", "0,1", "--name", name


def set_up(server, mock):
    server.run(
        *("study", "stored", "--create", "--labels-per-item", 3, "--round-size", 6, "--catch-share", 0.5),
        *("--check-every", 5, "--completion-code", "C0DE", "--attach", written(server, "aid.txt", "Take care.")),
        *("--guidelines", written(server, "guidelines.md", "Weigh **all** the evidence.")),
        *("--consent", written(server, "consent.md", "You may stop at any time.")),
    )
    server.run("sample", "--per-stratum", 1, "--seed", 2, "--study", "stored")
    server.run("predict", "stored", "--run", "vote", "--model", "vote", "--backend", "baseline", "--review")
    mock.reply = lambda body: answer(["no", "yes"][len(mock.requests) % 3 == 0], "The judge’s reason.")
    server.run("verify", "stored", "--run", "vote", "--judge", "judge", "--endpoint", "lab")
    ids = [json.loads(line)["id"] for line in server.run("export", "stored", *AS_ITEMS).splitlines()]
    rows = "".join(f"{id},filed,1,5 of 5 family neighbours have the value Yes.\n" for id in ids)
    server.run("load", "stored", written(server, "filed.csv", f"item,run,value,rationale\n{rows}"))
    server.run("verify", "stored", "--run", "filed")
    for kind in ("practice", "check"):
        server.run("load", "stored", *text_items(server, kind, 1), "--kind", kind)
    server.run("account", "boss", "--create")
    server.python(SET_PASSWORD)
    for study in ("waiting", "doomed"):
        server.run("load", study, *text_items(server, "kept", 3))
    server.run("load", "waiting", *text_items(server, "unwanted", 2))


def annotate(server, admin):
    """Leaves five people at five different places. Gives their sessions, tokens and places."""
    links = server.run("invite", "stored", "--count", 3).split()
    shared = server.run("invite", "stored", "--shared").strip()
    browsers = [join(server, link) for link in (*links, shared + PROLIFIC, shared)]
    tokens = [server.run("token", f"rater-{n}", "--study", "stored", "--create").strip() for n in range(1, 6)]
    first, second, third, fourth, fifth = people = [Caller(server, token) for token in tokens]

    first.work(until="lock")
    first("PUT", "work/labels/3/", value="0", confidence="low", comment="Revised, ‘on reflection’ 🙂")
    first.advance()
    kinds = first("GET", "work/")["review"]["fault_kinds"]
    first.advance(contradicts=True, kinds=kinds[:2], spans=[[0, 6], [10, 14]], comment="Two faults.")
    first.advance(skip=True, comment="I cannot judge this one.")
    first.work(until="label")
    first("PUT", "work/reviews/3/", contradicts=True, kinds=kinds[2:3])
    first.advance()

    second.work(until="review", value="0")
    second.advance()
    second.advance()

    third.work(until="label")
    third.advance()
    third.advance(skip=True, comment="I know the answer already.")
    third.work(until="lock")

    for _ in range(3):
        fourth.advance()
    server.run("people", "stored", "rater-4", "--exclude", "Too fast.")

    item = admin("GET", "items/")["results"][0]["id"]
    labels = written(server, "labels.csv", f"item,rater,label,confidence\n{item},simulated-file,0,high\n")
    server.run("load", "stored", labels)
    server.run("adjudicate", "stored", item, "1", "--comment", "Settled.")
    assert fifth.place() == ["consent"]
    return shared[shared.index("/join/") :], [
        {"session": browser.cookies["sessionid"], "token": person.token, "place": person.place()}
        for browser, person in zip(browsers, people, strict=True)
    ]


def leave_a_run_half_done(server, mock, admin):
    mock.script = [*(answer("1", "Most of its relatives have it.") for _ in range(ANSWERED)), HANG]
    [run] = admin("POST", "runs/", source="endpoint:lab", model="llm", name="llm", concurrency=1)["runs"]
    with server.spawn("worker") as worker:
        try:
            wait_for(lambda: admin("GET", f"runs/{run['id']}/")["executions"][0]["done"] == ANSWERED)
        finally:
            worker.kill()


def leave_jobs_waiting(server, token):
    admin = Caller(server, token, "waiting")
    admin("POST", "batches/sample/", per_stratum=1, seed=3)
    upload = admin("POST", "uploads/", files={"file": ("more.csv", "nr,frage,gold\nq11,Is 11 prime?,yes\n")})
    admin("POST", f"uploads/{upload['id']}/load/", map=["id=nr", "prompt=frage"], options=["no", "yes"])
    server.python(LARGE_JOBS)


def make(checkout, scratch):
    with MockServer().running() as mock:
        env = {"ANNOLECT_ENDPOINT_LAB": mock.url, "PYTHONPATH": str(checkout)}
        server = Server(scratch / "home", "--no-worker", env=env, checkout=checkout)
        (folder := Path(__file__).parent / server.run("--version").strip()).mkdir()  # never made a second time
        set_up(server, mock)
        admin = Caller(server, server.run("token", "boss", "--create").strip())
        with server:
            link, people = annotate(server, admin)
            leave_a_run_half_done(server, mock, admin)
            leave_jobs_waiting(server, admin.token)
    server.python(TIMELESS)
    server.run("backup", folder / "backup.zip")
    expected = {"exports": exports(server, "stored", "--names"), "people": people, "token": admin.token, "link": link}
    (folder / "expected.json.gz").write_bytes(gzip.compress(json.dumps(expected).encode(), mtime=0))
    with closing(sqlite3.connect(server.home / "annolect.sqlite3")) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    with ZipFile(folder / "home.zip", "w", ZIP_LZMA) as archive:
        for name in ("annolect.sqlite3", "secret-key"):
            archive.write(server.home / name, name)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        make(Path(sys.argv[1]).resolve(), Path(scratch))
