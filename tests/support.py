"""Helpers for every kind of test."""

import os

import pytest


def require(condition, reason):
    """Skip where something optional is missing; under `.ci/run`, where nothing is optional, fail."""
    if not condition:
        (pytest.fail if os.environ.get("ANNOLECT_TEST_STRICT") else pytest.skip)(reason)
