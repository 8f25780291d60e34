"""Fixtures for tests of whole installations. Name this module in `pytest_plugins`.

PYTEST_DONT_REWRITE
"""

import json
import secrets
from importlib.util import find_spec

import pytest

from tests.servers import Postgres, Redis, database_on, program
from tests.support import require


@pytest.fixture(scope="session")
def postgres():
    require(program("postgres") and find_spec("psycopg"), "needs PostgreSQL and the `postgres` extra")
    with Postgres() as server:
        yield server


@pytest.fixture
def postgres_url(postgres):
    """Of an empty database."""
    return database_on(postgres.url, f"test_{secrets.token_hex(6)}")


@pytest.fixture
def redis():
    require(program("redis-server") and find_spec("django_tasks_rq"), "needs Redis and the `redis` extra")
    with Redis() as server:
        yield server


def items_file(folder, count, prefix="i", padding=0):
    """Yes/no items, each with a prediction."""
    path = folder / f"{prefix}.jsonl"
    with path.open("w") as file:
        for n in range(count):
            item = {"id": f"{prefix}{n}", "prompt": f"Is {n} odd?" + " ." * padding, "options": ["0", "1"]}
            said = {"run": "model", "value": str(int(n % 3 > 0)), "rationale": "It looks so."}
            print(json.dumps({**item, "gold": str(n % 2), "meta": {"z": n % 3, "a": "é"}, **said}), file=file)
    return path
