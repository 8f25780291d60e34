"""The installation's secret key: a file in the data folder, readable by its owner alone."""

import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

NAME = "secret-key"


def secret_key(home: Path) -> str:
    """The key, made on first use."""
    path = home / NAME
    if not path.exists():
        # Linking a finished file into place means that two processes starting together agree on one key.
        with _draft(home, secrets.token_urlsafe(50)) as draft, suppress(FileExistsError):
            path.hardlink_to(draft)
    return path.read_text().strip()


def secret_key_replace(home: Path, key: str) -> None:
    with _draft(home, key) as draft:
        draft.replace(home / NAME)


@contextmanager
def _draft(home: Path, key: str) -> Iterator[Path]:
    handle, name = tempfile.mkstemp(dir=home)
    try:
        with os.fdopen(handle, "w") as file:
            file.write(key)
            file.flush()
            os.fsync(handle)
        yield Path(name)
    finally:
        Path(name).unlink(missing_ok=True)
