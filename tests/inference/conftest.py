import pytest

from tests.inference.support import mock  # noqa: F401


@pytest.fixture
def out(tmp_path):
    return tmp_path / "predictions.jsonl"
