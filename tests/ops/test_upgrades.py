"""Real commands, with a later version played by this one with one more migration."""

import shutil
import stat
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from django.db import connection

from annotation import migrations
from annotation.services.ops.database import storage_warning
from tests.live import Server
from tests.ops.support import items_file

LATER = """
import os
from django.db import migrations, models

def retitle(apps, editor):
    apps.get_model("annotation", "Study").objects.update(title="upgraded")
    assert not os.environ.get("BREAK_IT")

class Migration(migrations.Migration):
    dependencies = [("annotation", "{last}")]
    operations = [
        migrations.AddField("item", "later", models.IntegerField(db_default=7)),
        migrations.RunPython(retitle),
    ]
"""
TITLE = "print(Study.objects.get().title or 'untitled', Item.objects.count())"


def later_version(folder, home, **env):
    package = shutil.copytree(Path(migrations.__file__).parent, folder / "later_migrations", dirs_exist_ok=True)
    last = max(Path(migrations.__file__).parent.glob("[0-9]*.py")).stem
    (package / "9000_later.py").write_text(LATER.format(last=last))
    settings = "from annolect.settings import *\nMIGRATION_MODULES = {'annotation': 'later_migrations'}\n"
    (folder / "later_settings.py").write_text(settings)
    return Server(home, env={"PYTHONPATH": str(folder), "DJANGO_SETTINGS_MODULE": "later_settings", **env})


def test_an_upgrade_backs_up_first_is_all_or_nothing_and_can_be_undone(tmp_path):
    now = Server(tmp_path / "home")
    now.run("load", "s", items_file(tmp_path, 3))
    assert not (now.home / "backups").exists()

    assert later_version(tmp_path, now.home, BREAK_IT="1").attempt("study").returncode == 1
    assert now.python(TITLE) == "untitled 3\n"
    shutil.rmtree(now.home / "backups")

    upgrade = later_version(tmp_path, now.home).attempt("study")
    (backup,) = (now.home / "backups").iterdir()
    assert upgrade.returncode == 0 and str(backup) in upgrade.stderr
    assert "from a newer annolect" in now.refusal("study")

    elsewhere = later_version(tmp_path, tmp_path / "elsewhere")
    elsewhere.run("restore", backup)
    assert elsewhere.python(TITLE) == "upgraded 3\n"

    now.run("restore", backup, "--replace")
    assert now.python(TITLE) == "untitled 3\n"


def test_first_starts_at_once_all_succeed_and_leave_private_files(tmp_path):
    (tmp_path / "home").mkdir(mode=0o755)
    home = Server(tmp_path / "home")
    starts = [home.spawn("study", f"s{n}", "--create", stderr=subprocess.PIPE) for n in range(4)]
    assert [start.communicate()[1] for start in starts] == [""] * 4
    assert home.python("print(Study.objects.count())") == "4\n"
    assert not (home.home / "backups").exists()
    assert {stat.S_IMODE(path.stat().st_mode) for path in home.home.iterdir()} == {0o600}


@pytest.mark.parametrize(("kind", "warned"), [("nfs4", True), ("lustre", True), ("ext4", False)])
def test_sqlite_on_a_network_filesystem_is_warned_of(monkeypatch, kind, warned):
    mounts = [SimpleNamespace(mountpoint=at, fstype=fs) for at, fs in [("/", "nfs"), ("/home", kind), ("/ho", "nfs")]]
    monkeypatch.setattr("psutil.disk_partitions", lambda all: mounts)
    monkeypatch.setattr(connection, "vendor", "sqlite")
    monkeypatch.setitem(connection.settings_dict, "NAME", "/home/ana/annolect.sqlite3")
    assert (f"({kind})" in (storage_warning() or "")) == warned
