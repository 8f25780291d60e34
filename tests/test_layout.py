"""What the processes import, and the installed command. `lint-imports` checks the layers."""

import io
import os
import subprocess
import sys
import zipfile

from django.core.management import call_command

from tests.live import MANAGE, ROOT

PROBE = """
import annolect.wsgi
from annolect import paths
from django.test import Client
from typology.kb import open_kb
get = Client(SERVER_NAME="localhost").get
print(paths.STATIC, get("/sign-in/").status_code, get("/static/css/base.css").status_code, open_kb("uriel").name)
"""


def test_the_web_process_starts_without_the_heavy_libraries():
    code = "import sys, annolect.wsgi, annolect.urls; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    assert {"numpy", "pandas", "sklearn", "matplotlib", "openai", "pyarrow"}.isdisjoint(modules)


def test_the_supervisor_starts_without_django():
    code = "import sys, annolect.server.supervisor; print(*sys.modules)"
    assert "django" not in subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()


def test_the_migrations_match_the_models(db):
    out = io.StringIO()
    call_command("makemigrations", "--check", "--dry-run", stdout=out)
    assert "No changes" in out.getvalue()


def test_help_lists_every_command_and_a_typo_gets_a_hint():
    listed = subprocess.check_output([*MANAGE, "--help"], text=True)
    promised = "serve sample load invite predict verify report export agreement impute backup restore"
    assert [name for name in promised.split() if f"\n  {name} " not in listed] == []
    typo = subprocess.run([*MANAGE, "reprot"], capture_output=True, text=True, check=False)
    assert (typo.returncode, typo.stderr) == (1, "annolect: There is no command `reprot`. Did you mean `report`?\n")


def test_the_wheel_works_from_any_folder(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    env = os.environ | {"PYTHONPATH": str(tmp_path / "site"), "ANNOLECT_HOME": str(tmp_path / "home")}
    env["DJANGO_SETTINGS_MODULE"] = "annolect.settings"
    subprocess.run([sys.executable, "-m", "annolect", "migrate", "-v0"], cwd=tmp_path, env=env, check=True)
    said = subprocess.check_output([sys.executable, "-c", PROBE], cwd=tmp_path, env=env, text=True)
    assert said.split() == [str(tmp_path / "site" / "annolect" / "static"), "200", "200", "URIEL+"]
