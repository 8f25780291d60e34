import pytest

from inference.backends import batch_api
from inference.calls import Stopped
from tests.inference.mock_server import answer, error
from tests.inference.support import predict, rows_of, text_items


def step(out, count=5, **values):
    return predict(out, text_items(count), batch_api=True, seconds=1, **values)


def test_rows_return_to_their_items_from_batches_split_by_count(mock, out):
    mock.reply = lambda body: answer(rationale=body["messages"][0]["content"].split("\n\n")[1] + "\u2028.")
    rows = predict(out, text_items(7), batch_api=True, batch_size=2, max_tokens=9)
    assert [(row["item"], row["rationale"]) for row in rows] == [(f"i{n}", f"Question {n}?\u2028.") for n in range(7)]
    assert [len(mock.rows(batch)) for batch in mock.batches] == [2, 2, 2, 1]
    first = mock.rows(mock.batches[0])[0]
    assert (first["method"], first["url"], first["body"]["max_completion_tokens"]) == (
        "POST",
        "/v1/chat/completions",
        9,
    )


def test_batches_are_split_by_size(mock, out, monkeypatch):
    monkeypatch.setattr(batch_api, "MAX_FILE_BYTES", 2000)
    assert len(predict(out, text_items(7), batch_api=True)) == 7
    assert len(mock.batches) > 1 and all(len(mock.files[batch["input_file_id"]]) <= 2000 for batch in mock.batches)


def test_resuming_waits_for_the_batch_and_sends_nothing_twice(mock, out):
    mock.finish_batches_at_once = False
    assert step(out) == step(out) == []
    [batch] = mock.batches
    mock.finish(batch)
    assert len(step(out)) == 5 and len(mock.batches) == 1


def test_an_expired_batch_gives_its_finished_rows_and_the_rest_go_again(mock, out):
    mock.finish_batches_at_once = False
    step(out)
    mock.finish(mock.batches[0], "expired", rows=3)
    assert len(step(out)) == 3
    assert [row["custom_id"] for row in mock.rows(mock.batches[1])] == ["i3", "i4"]


def test_failed_rows_are_recorded_and_retried_alone(mock, out):
    mock.script = [error(400, code="content_filter"), error(500)]
    assert [row["status"] for row in predict(out, text_items(3), batch_api=True)] == ["filtered", "server-error", "ok"]
    assert {row["status"] for row in predict(out, text_items(3), batch_api=True, retry_failed=True)} == {"ok"}
    assert len(mock.rows(mock.batches[1])) == 2


def test_a_batch_that_fails_whole_stops_the_run_with_the_cause(mock, out):
    mock.finish_batches_at_once = False
    step(out)
    mock.batches[0].update(status="failed", errors={"data": [{"message": "Enqueued token limit reached"}]})
    with pytest.raises(Stopped, match="token limit"):
        step(out)
    mock.finish_batches_at_once = True
    assert len(predict(out, text_items(5), batch_api=True, batch_size=2)) == 5


def test_a_cap_limits_what_is_sent(mock, out):
    with pytest.raises(Stopped, match="cap"):
        predict(out, text_items(50), batch_api=True, token_cap=1000)
    assert 0 < sum(row["input_tokens"] + row["output_tokens"] for row in rows_of(out)) <= 1000


def test_a_server_without_the_api_is_named(mock, out):
    with pytest.raises(Stopped, match="no Batch API"):
        step(out, base_urls=[mock.url.replace("/v1", "/other/v1")])
