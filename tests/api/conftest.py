import pytest
from django.core.cache import cache


@pytest.fixture(autouse=True)
def fresh_throttles():
    """Users' ids repeat from test to test, and the cache is not rolled back."""
    cache.clear()
