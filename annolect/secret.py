"""The installation's secret key: a file in the data folder, readable by its owner alone."""

import secrets
from pathlib import Path

from annolect.files import whole_file

NAME = "secret-key"


def secret_key(home: Path) -> str:
    """The key, made on first use. Processes that start together agree on one."""
    path = home / NAME
    if not path.exists():
        with whole_file(path, private=True, keep_existing=True) as file:
            file.write(secrets.token_urlsafe(50).encode())
    return path.read_text().strip()


def secret_key_replace(home: Path, key: str) -> None:
    with whole_file(home / NAME, private=True) as file:
        file.write(key.encode())
