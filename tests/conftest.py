import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support import require

pytest_plugins = ["tests.cast", "tests.chromium", "tests.live"]

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data_dir():
    """Other people's data, which the project does not ship."""
    path = Path(os.environ.get("ANNOLECT_TEST_DATA") or Path(__file__).parents[2] / "shared" / "data")
    require(path.is_dir(), "needs the reference data: point ANNOLECT_TEST_DATA at its folder")
    return path.resolve()
