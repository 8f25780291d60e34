"""The OpenAPI schema, and schemathesis against it on a loopback server that has no worker."""

import os
import re
import subprocess
import sys

import pytest
import schemathesis
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.validation import validate_schema
from hypothesis import HealthCheck, Phase, given, seed, settings
from rest_framework.throttling import SimpleRateThrottle
from schemathesis import GenerationMode
from schemathesis.specs.openapi.checks import positive_data_acceptance

from annotation.api.routes import ROUTES
from annotation.services.people.accounts import server_admin_create
from annotation.services.people.members import member_add
from tests.api import world
from tests.api.support import Api, schema
from typology.record import URIEL

pytest_plugins = ["tests.inference.support"]

EXAMPLES = int(os.environ.get("ANNOLECT_TEST_API_EXAMPLES", 2))  # of each mode, for each operation that takes input
PARTS = {"study": "pilot", "position": 1, "kind": "visibility"}
# What no generator would hit upon, without which it would never get past the first check.
KNOWN = {"source": "endpoint:lab", "value": "yes", "kb": URIEL}


def test_the_schema_is_valid_and_covers_every_operation():
    validate_schema(schema())
    assert not GENERATOR_STATS
    assert sum(map(len, schema()["paths"].values())) == sum(map(len, ROUTES.values()))


def test_an_idle_web_process_has_not_loaded_the_framework():
    code = "import sys, annolect.wsgi; from django.urls import reverse; reverse('api'); print(*sys.modules)"
    assert "rest_framework.serializers" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()


def real_parts(path, ids):
    """Parts of the path that name things which exist."""
    return {name: PARTS.get(name) or ids.get(before, 0) for before, name in re.findall(r"([\w-]+)/{(\w+)}", path)}


def statuses_of(operation, mode, examples, **fixed):
    statuses = []

    @seed(0)
    @settings(max_examples=examples, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(operation.as_strategy(generation_mode=mode, **fixed))
    def attempt(case):
        if mode == GenerationMode.POSITIVE and isinstance(case.body, dict):
            case.body.update({name: value for name, value in KNOWN.items() if name in case.body})
        # No schema can say which values are an item's options, so input that looks sound may be refused.
        statuses.append(case.call_and_validate(excluded_checks=[positive_data_acceptance]).status_code)

    attempt()
    return statuses


@pytest.mark.django_db(transaction=True)
def test_schemathesis_finds_nothing(study, live_server, monkeypatch, mock):
    monkeypatch.setattr(SimpleRateThrottle, "allow_request", lambda *_: True)
    ids = world.build(study)
    api = Api(member_add(study, user=server_admin_create("root"), role="admin"))
    api.label_all()
    described = schemathesis.openapi.from_url(f"{live_server.url}/api/schema/")
    operations, statuses = [found.ok() for found in described.get_all_operations()], []
    # What deletes goes last, and the study last of all.
    for operation in sorted(operations, key=lambda each: (each.method == "delete") / len(each.path)):
        fixed = {"path_parameters": real_parts(operation.path, ids), "headers": api.headers}
        takes_input = len(operation.body) or len(operation.query)
        for mode in GenerationMode if takes_input else [GenerationMode.POSITIVE]:
            statuses += statuses_of(operation, mode, EXAMPLES if takes_input else 1, **fixed)
    assert {200, 201, 202, 204, 400} <= set(statuses) and 401 not in statuses
