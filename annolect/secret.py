"""The installation's secret key."""

import secrets
import tempfile
from contextlib import suppress
from pathlib import Path


def secret_key(home: Path) -> str:
    """The key in the data folder, made on first use and readable by its owner alone."""
    path = home / "secret-key"
    if not path.exists():
        # Linking a finished file into place means that two processes starting together agree on one key.
        with tempfile.NamedTemporaryFile("w", dir=home) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            path.hardlink_to(draft.name)
    return path.read_text().strip()
