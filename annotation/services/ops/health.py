"""Whether this process can do its work."""

import logging
import shutil
from collections.abc import Callable
from pathlib import Path

from django.conf import settings
from django.core.cache import cache
from django.db import connection

from annolect.faults import FULL, fault_in, fault_line
from annotation.services.ops import schema

OK = "ok"
LEAST_FREE_BYTES = 16 << 20
logger = logging.getLogger(__name__)


def health_checks() -> dict[str, str]:
    """For each thing that the server depends on, `ok` or what is wrong, in words fit for anyone to read."""
    checks = {"database": _database}
    if connection.vendor == "sqlite":
        checks["disk"] = _disk
    if settings.REDIS_URL:
        checks["redis"] = _redis
    return {name: _outcome(check) for name, check in checks.items()}


def _outcome(check: Callable[[], str]) -> str:
    try:
        return check()
    except Exception as error:
        if not (fault := fault_in(error)):
            raise
        logger.error("Health check: %s", fault_line(error))
        return fault[0]


def _database() -> str:
    if schema.migrations_shipped() <= schema.migrations_applied():
        return OK
    return "The database is not set up for this version. Restart the server."


def _disk() -> str:
    return OK if shutil.disk_usage(Path(connection.settings_dict["NAME"]).parent).free > LEAST_FREE_BYTES else FULL


def _redis() -> str:
    cache.get("health")
    return OK
