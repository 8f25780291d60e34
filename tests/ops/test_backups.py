import json
import stat
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from zipfile import ZipFile

import pytest
from django.apps import apps
from django.db import connection

from annolect.errors import UserError
from annotation.models import Item, Study
from annotation.services.ops.backups import backup_write
from annotation.services.ops.database import database_prepare
from annotation.services.ops.restoring import backup_restore
from tests.app.work.annotating import Annotator as ClientAnnotator
from tests.cast import add_items, add_member, add_run
from tests.live import Server
from tests.ops.support import items_file
from tests.visitors import STUDY, Annotator

pytest_plugins = ["tests.ops.support"]
AWKWARD = "tab\t, line\n, \\N, \\x00, '\"%s, ŋ😀\u2028"


@pytest.fixture
def filled(transactional_db):
    database_prepare()
    study = Study.objects.create(name="pilot", guidelines=AWKWARD, pass_mark=0.1 + 0.2)
    add_items(study, 5, meta={AWKWARD: [1.5, None, 2**62]})
    add_run(study, rationale=AWKWARD)
    study.aid_sheets.create(name="a.png", size=256, content=bytes(range(256)))
    study.members.create(pseudonym="on the hour")
    study.members.update(created=datetime(2026, 1, 1, tzinfo=UTC))
    person = ClientAnnotator(add_member(study, "ann"))
    person.label_all()
    person.lock()
    person.review_all()
    return study


def everything():
    models = [model for model in apps.get_models(include_auto_created=True) if "tasks" not in model._meta.app_label]
    return {model: list(model._base_manager.order_by("pk").values()) for model in models}


def rewritten(path, name, change):
    """A copy of the backup with one file in it changed."""
    with ZipFile(path) as old, ZipFile(copy := path.with_name("changed.zip"), "w") as new:
        for each in old.namelist():
            new.writestr(each, change(old.read(each)) if each == name else old.read(each))
    return copy


def test_every_row_comes_back_and_what_it_replaces_is_kept(filled, tmp_path):
    before, path = everything(), tmp_path / "b.zip"
    backup_write(path)
    Study.objects.create(name="later")
    with pytest.raises(UserError, match="--replace"):
        backup_restore(path)
    assert Study.objects.count() == 2

    restored = backup_restore(path, replace=True)
    assert everything() == before
    assert filled.members.filter(created=datetime(2026, 1, 1, tzinfo=UTC)).count() == 1
    assert Study.objects.create(name="new").pk > filled.pk
    assert b'"later"' in ZipFile(restored.kept).read("annotation_study.jsonl")
    assert stat.S_IMODE(path.stat().st_mode) == stat.S_IMODE(restored.kept.stat().st_mode) == 0o600
    database_prepare()


def test_a_backup_is_of_one_moment_and_holds_no_writer_up(filled, tmp_path):
    def write():
        add_items(Study.objects.create(name=f"s{Study.objects.count()}"), 1)
        connection.close()

    with ThreadPoolExecutor(1) as pool:
        backup_write(tmp_path / "b.zip", progress=lambda done, total: pool.submit(write).result())
    assert Study.objects.count() > 5
    with ZipFile(tmp_path / "b.zip") as archive:
        rows = json.loads(archive.read("manifest.json"))["rows"]
        assert rows == {table: archive.read(f"{table}.jsonl").count(b"\n") - 1 for table in rows}
    assert (rows["annotation_study"], rows["annotation_item"]) == (1, 5)


def test_a_backup_overwrites_only_a_backup_and_only_when_asked(db, tmp_path):
    backup, notes = tmp_path / "b.zip", tmp_path / "notes.txt"
    backup_write(backup)
    notes.write_text("mine")
    for path, replace, words in [
        (backup, False, "Add --replace"),
        (notes, True, "not a backup"),
        (tmp_path, True, "is a folder"),
        (tmp_path / "no" / "b.zip", True, "no folder"),
    ]:
        with pytest.raises(UserError, match=words):
            backup_write(path, replace=replace)
    Study.objects.create(name="s")
    assert backup_write(backup, replace=True).rows["annotation_study"] == 1
    assert notes.read_text() == "mine"


def test_a_backup_that_fails_leaves_the_earlier_one_and_nothing_else(filled, tmp_path):
    backup_write(path := tmp_path / "b.zip")
    earlier = path.read_bytes()
    with pytest.raises(ZeroDivisionError):
        backup_write(path, replace=True, progress=lambda done, total: 1 / 0)
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == earlier


def test_a_backup_is_written_through_a_symbolic_link(filled, tmp_path):
    (link := tmp_path / "latest.zip").symlink_to(target := tmp_path / "b.zip")
    backup_write(link)
    assert (link.is_symlink(), target.is_file()) == (True, True)


def test_a_damaged_or_foreign_or_newer_file_changes_nothing(filled, tmp_path):
    backup_write(path := tmp_path / "b.zip")
    (cut := tmp_path / "cut.zip").write_bytes(path.read_bytes()[:-100])
    add_items(filled, 1, prefix="later")
    before = everything()

    def refused(file, words):
        with pytest.raises(UserError, match=words):
            backup_restore(file, replace=True)
        assert everything() == before

    refused(cut, "damaged")
    refused(rewritten(path, "manifest.json", lambda text: b"[]"), "not an annolect backup")
    refused(rewritten(path, "manifest.json", lambda text: text.replace(b"0001_initial", b"9999_x", 1)), "Upgrade")
    refused(rewritten(path, "annotation_label.jsonl", lambda text: b"".join(text.splitlines(True)[:-1])), "damaged")
    refused(rewritten(path, "annotation_study.jsonl", lambda text: text.replace(b"\n[", b"\n[77")), "does not fit")
    assert Item.objects.count() == 6


def test_a_study_moves_to_postgresql_and_back_with_its_report_and_its_sessions(postgres_url, tmp_path):
    def results(home):
        report = json.loads(home.run("report", STUDY, "--format", "json"))
        return report, home.run("export", STUDY, "--table", "labels")

    old = Server(tmp_path / "old", "--no-worker", env={"DATABASE_URL": ""})
    new = Server(tmp_path / "new", "--no-worker", env={"DATABASE_URL": postgres_url})
    old.run("load", STUDY, items_file(tmp_path, 12))
    with old:
        people = [Annotator(old.url, link, n) for n, link in enumerate(old.run("invite", STUDY, "--count", 3).split())]
        for person in people:
            person.open()
            for _ in range(20):
                person.submit()
        assert "1 study with 12 items" in old.run("backup", tmp_path / "move.zip")
    new.run("restore", tmp_path / "move.zip")
    assert results(new) == results(old)

    new.port = old.port
    with new:
        while people[0].stage:
            people[0].submit()
    new.run("backup", tmp_path / "back.zip")
    old.run("restore", tmp_path / "back.zip", "--replace")
    assert old.run("export", STUDY, "--table", "reviews") == new.run("export", STUDY, "--table", "reviews")
    assert old.python("print(Review.objects.filter(state='done').count())").strip() == "26"


def test_the_wrong_data_folder_is_not_backed_up_over_a_good_backup(tmp_path):
    right, path = Server(tmp_path / "right"), tmp_path / "nightly.zip"
    right.run("study", STUDY, "--create")
    right.run("backup", path)
    good = path.read_bytes()
    assert "nothing to back up" in Server(tmp_path / "wrong").refusal("backup", path, "--replace")
    assert path.read_bytes() == good
