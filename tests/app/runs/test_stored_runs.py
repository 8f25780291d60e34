"""What the migrations do to runs that 0.1.0 stored."""

from importlib import import_module

import pytest
from django.apps import apps

from tests.cast import add_items


@pytest.mark.parametrize(("fields", "seen"), [({"question": "Wet?"}, "all"), ({"evidence": {"area": []}}, "base")])
def test_a_base_run_that_was_sent_its_passages_is_recorded_as_having_seen_them(study, fields, seen):
    add_items(study, 1, **fields)
    run = study.runs.create(name="r", backend="openai", configuration="base")
    run.executions.create(settings={"configuration": "base"}, limits={}, provenance={})
    import_module("annotation.migrations.0004_run_names_and_purposes").mend_configurations(apps, None)
    assert study.runs.get().configuration == run.executions.get().settings["configuration"] == seen
