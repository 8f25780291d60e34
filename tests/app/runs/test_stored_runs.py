"""What the migrations do to runs that 0.1.0 stored."""

from importlib import import_module

import pytest
from django.apps import apps
from django_tasks_db.models import DBTaskResult

from annotation.services.ops.jobs import jobs_revive
from tests.cast import add_items, add_run
from tests.inference.support import work_off


def migration(name):
    return import_module(f"annotation.migrations.{name}")


@pytest.mark.parametrize(("fields", "seen"), [({"question": "Wet?"}, "all"), ({"evidence": {"area": []}}, "base")])
def test_a_base_run_that_was_sent_its_passages_is_recorded_as_having_seen_them(study, fields, seen):
    add_items(study, 1, **fields)
    run = study.runs.create(name="r", backend="openai", configuration="base")
    run.executions.create(settings={"configuration": "base"}, limits={}, provenance={})
    migration("0004_run_names_and_purposes").mend_configurations(apps, None)
    assert study.runs.get().configuration == run.executions.get().settings["configuration"] == seen


def test_a_check_that_was_waiting_is_still_made(study):
    add_items(study, 2)
    run = add_run(study)
    arguments = {"args": [run.pk], "kwargs": {}}
    DBTaskResult.objects.create(task_path="annotation.tasks.runs.verify", args_kwargs=arguments, backend_name="default")
    migration("0008_verify_as_job").tasks_to_jobs(apps, None)
    jobs_revive()
    work_off()
    assert set(run.predictions.values_list("verdict", flat=True)) == {"unchecked"}
