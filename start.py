#!/usr/bin/env python3
"""Install annolect into .venv beside this file, then start the demo or run the tests.

python3 start.py [options of `annolect serve`]
python3 start.py test [options of pytest]
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(target: str) -> None:
    """Skipped while the requirements are unchanged, so that later starts are quick and need no network."""
    wanted = b"".join((ROOT / name).read_bytes() for name in ("requirements.txt", "pyproject.toml"))
    stamp = VENV / f"installed-{hashlib.sha256(target.encode() + wanted).hexdigest()[:16]}"
    if stamp.exists():
        return
    print(f"Installing into {VENV}. This takes a minute or two, once.", file=sys.stderr)
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    if subprocess.call([PYTHON, "-m", "pip", "install", "--quiet", "--editable", target], cwd=ROOT):
        sys.exit("The installation failed. pip's message is above.")
    stamp.touch()


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("annolect needs Python 3.11 or newer.")
    if sys.argv[1:2] == ["test"]:
        install(".[test]")
        os.chdir(ROOT)
        command = [str(PYTHON), "-m", "pytest", "--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile"]
        command += ["--no-loadscope-reorder", *sys.argv[2:]]  # the slow files come early by name
    else:
        install(".")
        command = [str(PYTHON), "-m", "annolect", "serve", "--demo", *sys.argv[1:]]
    if os.name == "nt":
        sys.exit(subprocess.call(command))
    os.execv(PYTHON, command)


if __name__ == "__main__":
    main()
