"""Faults of the machine, as against those of the program or the user: what each is called, in one plain line."""

import errno
import sqlite3

FULL = "The disk is full. Free some space on the server; all that was saved before is safe."
BUSY = "The database is busy. Try again in a moment."
LOST = "The database cannot be reached."
UNWRITABLE = "The database cannot be read or written. The server's disk may be full, over quota or read-only."
DAMAGED = "The database file is damaged. Move it out of the data folder, then run `annolect restore` on a backup."
DENIED = "The database refuses its user. That user must own the database."
NO_QUEUE = "Redis, which queues background work, cannot be reached just now."

_SQLITE = {
    sqlite3.SQLITE_FULL: FULL,
    sqlite3.SQLITE_BUSY: BUSY,
    sqlite3.SQLITE_IOERR: UNWRITABLE,
    sqlite3.SQLITE_READONLY: UNWRITABLE,
    sqlite3.SQLITE_CANTOPEN: UNWRITABLE,
    sqlite3.SQLITE_CORRUPT: DAMAGED,
    sqlite3.SQLITE_NOTADB: DAMAGED,
}
# By the start of the SQLSTATE. A deadlock (class 40) has been rolled back, so trying again is right.
_POSTGRES = {"53100": FULL, "53": BUSY, "40": BUSY, "55P03": BUSY, "08": LOST, "57P": LOST, "58": UNWRITABLE}
_POSTGRES |= {"42501": DENIED}


def fault_in(error: BaseException | None) -> tuple[str, BaseException] | None:
    """The line to show and the error behind it, where this error or one that led to it is such a fault."""
    while error is not None:
        if line := _line_for(error):
            return line, error
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    return None


def fault_line(error: BaseException) -> str | None:
    """For whoever runs the server: the line, and the cause in the system's own words."""
    if found := fault_in(error):
        line, cause = found
        detail = str(cause).partition("\n")[0]
        return f"{line} ({' '.join(detail.split())})"
    return None


def _line_for(error: BaseException) -> str | None:
    # The drivers are optional, so their errors are known by name.
    kinds = {f"{kind.__module__}.{kind.__name__}" for kind in type(error).__mro__}
    if isinstance(error, sqlite3.Error):
        return _SQLITE.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
    if isinstance(error, OSError):
        return FULL if error.errno in (errno.ENOSPC, errno.EDQUOT) else None
    if "psycopg.DatabaseError" in kinds:
        state = getattr(error, "sqlstate", None) or ("08" if "psycopg.OperationalError" in kinds else "")
        return next((line for start, line in _POSTGRES.items() if state.startswith(start)), None)
    if kinds & {"redis.exceptions.ConnectionError", "redis.exceptions.TimeoutError"}:
        return NO_QUEUE
    return None
