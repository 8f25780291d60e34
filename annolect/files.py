"""Writing a file whole or not at all."""

import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO


@contextmanager
def whole_file(path: Path, *, private: bool = False, keep_existing: bool = False) -> Iterator[BinaryIO]:
    """A file to write, which takes the place of `path` once it is complete and on the disk. A failure changes nothing.

    A `private` file is for its owner alone; any other keeps the permissions of the one that it replaces. With
    `keep_existing`, the first of several writers wins.
    """
    if path.exists() and not path.is_file():  # such as /dev/stdout, which must not be replaced
        with path.open("wb") as file:
            yield file
        return
    target = path.resolve()  # nor must a symbolic link
    draft = target.with_name(f".{target.name[:50]}.{secrets.token_hex(4)}.partial")
    try:
        with open(draft, "xb", opener=partial(os.open, mode=0o600 if private else 0o666)) as file:
            if target.exists() and not private:
                with suppress(OSError):  # some drives have no permissions
                    draft.chmod(stat.S_IMODE(target.stat().st_mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
        if keep_existing:
            with suppress(FileExistsError):
                target.hardlink_to(draft)
        else:
            draft.replace(target)
    except OSError as error:
        if error.filename == str(draft):
            error.filename = str(path)
        raise
    finally:
        with suppress(OSError):
            draft.unlink()
