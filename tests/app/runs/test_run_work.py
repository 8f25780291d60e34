"""Runs on the workers: slices, lanes, leases, and what happens when a worker dies."""

from datetime import timedelta

import pytest
from django.utils import timezone
from django_tasks_db.models import DBTaskResult

from annolect.errors import UserError
from annotation.models import Batch, Kind, Prediction
from annotation.models.runs import Execution, Lane
from annotation.services.runs import executions, lanes, managing, runs
from annotation.services.runs.lanes import LaneStore, lane_work
from inference.calls import Result
from inference.settings import Limits, Settings
from tests.cast import add_items
from tests.inference.mock_server import answer, completion, error
from tests.inference.support import work_off

pytest_plugins = ["tests.inference.support"]
pytestmark = pytest.mark.usefixtures("mock")


def start(study, items, settings=None, **limits):
    add_items(study, items)
    [run] = runs.runs_start(study, "r", settings or Settings("m"), Limits(endpoint="lab", **limits))
    return runs.run_execution(run)


def state(execution):
    execution.refresh_from_db()
    return execution.state, execution.done, execution.failed


def expire_leases():
    Lane.objects.update(due=timezone.now() - timedelta(minutes=1))


def test_a_run_stores_each_answer_with_its_record(study, mock):
    execution = start(study, 3)
    work_off()
    assert state(execution) == ("done", 3, 0) and (execution.input_tokens, execution.output_tokens) == (300, 60)
    assert execution.provenance["versions"]["openai"] and "{{ options }}" in execution.provenance["templates"]["text"]
    prediction = Prediction.objects.first()
    assert (prediction.value, prediction.stop_reason, prediction.input_tokens) == ("no", "stop", 100)
    assert prediction.details["model"] == "served-model" and "Because." in prediction.raw


def test_only_the_studys_own_regular_items_with_text_are_asked(study, outsider, mock):
    add_items(study, 2, prefix="first")
    add_items(outsider.study, 2)
    add_items(study, 1, kind=Kind.PRACTICE, prefix="practice")
    add_items(study, 1, prefix="bare", prompt="")
    add_items(study, 1, prefix="loading")
    Batch.objects.filter(name="loading").update(state=Batch.State.LOADING)
    start(study, 1)
    work_off()
    assert sorted(Prediction.objects.values_list("item__key", flat=True)) == ["first0", "first1", "i0"]


def test_a_large_run_has_several_lanes_that_share_the_items(study, mock, monkeypatch):
    monkeypatch.setattr(executions, "_ITEMS_PER_LANE", 10)
    monkeypatch.setattr(lanes, "SLICE_SECONDS", 0.01)
    mock.latency = 0.02
    execution = start(study, 40, concurrency=4, workers=3)
    assert execution.lanes.count() == 3
    assert work_off() > 3
    assert state(execution) == ("done", 40, 0) and len(mock.prompts) == len(set(mock.prompts)) == 40


def test_a_dead_workers_items_are_picked_up_and_its_late_answers_double_nothing(study, mock):
    execution = start(study, 10, concurrency=4)
    DBTaskResult.objects.all().delete()
    Lane.objects.update(lease=1)
    dead = LaneStore(execution, Lane.objects.filter(lease=1))
    first, second, *_ = (key for key, _ in dead.claim(4))
    dead.save([Result(first, value="yes")])
    lanes.lanes_revive()
    assert work_off() == 0  # its lease still holds

    expire_leases()
    lanes.lanes_revive()
    lanes.lanes_revive()
    assert work_off() == 1
    assert state(execution) == ("done", 10, 0) and len(mock.requests) == 9
    dead.save([Result(second, value="yes")])
    assert Prediction.objects.get(item=second).value == "no" and dead.halted and state(execution) == ("done", 10, 0)


def test_two_tasks_for_one_lease_make_one_chain(study, mock):
    lane = start(study, 3).lanes.get()
    assert lane_work(lane.pk, 0, seconds=-1)
    assert not lane_work(lane.pk, 0) and mock.requests == []


def test_a_lane_that_lost_its_lease_takes_no_more_items(study, mock):
    execution = start(study, 10)
    store, cursor = LaneStore(execution, Lane.objects.filter(lease=0)), execution.cursor
    Lane.objects.update(lease=1)
    assert store.claim(4) == [] and Execution.objects.get().cursor == cursor


def test_a_long_retry_after_frees_the_worker_and_binds_every_lane(study, mock, monkeypatch):
    monkeypatch.setattr(executions, "_ITEMS_PER_LANE", 2)
    mock.script = [error(429, headers={"Retry-After": "300"})]
    execution = start(study, 6, concurrency=1)
    work_off()
    lanes.lanes_revive()
    assert work_off() == 0 and len(mock.requests) == 1 and state(execution) == ("running", 0, 0) and execution.waiting
    Execution.objects.update(paused_until=timezone.now())
    expire_leases()
    lanes.lanes_revive()
    work_off()
    assert state(execution) == ("done", 6, 0)


def test_a_billing_error_stops_it_with_the_cause_until_it_is_resumed(study, mock):
    mock.script = [answer("no"), error(429, "Quota exceeded", type="insufficient_quota")]
    execution = start(study, 5, concurrency=1)
    work_off()
    assert state(execution) == ("stopped", 1, 0) and "Quota exceeded" in execution.message and not Lane.objects.exists()
    executions.execution_start(execution)
    work_off()
    assert state(execution) == ("done", 5, 0) and execution.message == "" and len(mock.requests) == 6


def test_a_paused_run_makes_no_more_calls(study, mock):
    execution = start(study, 5)
    executions.execution_pause(execution)
    work_off()
    assert state(execution) == ("cancelled", 0, 0) and mock.requests == []


def test_a_failure_stays_counted_until_its_retry_replaces_it(study, mock):
    mock.script = [completion("junk"), completion(""), answer("no"), answer("yes"), completion("junk")]
    execution = start(study, 3, concurrency=1)
    work_off()
    assert state(execution) == ("done", 3, 2)
    executions.execution_start(execution, retry_failed=True)
    assert state(execution) == ("running", 1, 0) and Prediction.objects.count() == 3
    work_off()
    assert state(execution) == ("done", 3, 1) and len(mock.requests) == 5
    assert list(Prediction.objects.order_by("item").values_list("status", flat=True)) == ["ok", "invalid", "ok"]


def test_items_added_or_removed_meanwhile_are_handled(study, mock):
    execution = start(study, 3)
    store = LaneStore(execution, Lane.objects.all())
    [(key, _)] = store.claim(1)
    study.items.filter(pk=key).delete()
    store.save([Result(key, value="no")])
    add_items(study, 2, prefix="new")
    work_off()
    assert state(execution) == ("done", 2, 0) and execution.total == 4
    executions.execution_start(execution)
    work_off()
    assert state(execution) == ("done", 4, 0)


def test_the_batch_api_waits_off_the_worker_and_is_cancelled_remotely(study, mock):
    mock.finish_batches_at_once = False
    execution = start(study, 4, Settings("m", batch_api=True))
    assert work_off() == 1 and state(execution) == ("running", 0, 0)
    with pytest.raises(UserError, match="Pause r first"):
        managing.run_delete(execution.run)
    executions.execution_pause(execution)
    work_off()
    assert mock.batches[0]["status"] == "cancelled"
    mock.finish_batches_at_once = True
    executions.execution_run(execution)
    assert state(execution) == ("done", 4, 0) and [len(mock.rows(batch)) for batch in mock.batches] == [4, 3]
