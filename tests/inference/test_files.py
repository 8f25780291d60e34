import json

import pytest

from annolect.errors import UserError
from inference.backends.base import Knowledge
from inference.files import FileStore, parse_shard
from inference.runner import advance
from inference.settings import Limits, Settings
from tests.inference.support import predict, text_items
from typology.items import sample_items


def test_a_line_torn_by_a_kill_is_done_again(mock, out):
    predict(out, text_items(3))
    out.write_bytes(out.read_bytes()[:-20])
    assert sorted(row["item"] for row in predict(out, text_items(3))) == ["i0", "i1", "i2"]
    assert len(mock.requests) == 4


def test_the_record_lies_beside_the_predictions(mock, out):
    predict(out, text_items(1), temperature=0.5)
    record = json.loads(out.with_name("predictions.run.json").read_text())
    assert record["settings"]["temperature"] == 0.5 and record["versions"]["openai"] and record["templates"]["text"]


@pytest.mark.parametrize(
    ("change", "message"), [({"seed": 1}, "other settings: seed"), ({"shard": (1, 2)}, "shard 0/1")]
)
def test_a_file_takes_no_answers_from_another_setup(mock, out, change, message):
    predict(out, text_items(1))
    with pytest.raises(UserError, match=message):
        predict(out, text_items(4), **change)


def test_someone_elses_file_is_left_alone(mock, out):
    out.write_text("precious")
    with pytest.raises(UserError, match="another --out"):
        predict(out, text_items(1))
    assert out.read_text() == "precious"


def test_a_repeated_id_is_found_before_any_call(mock, out):
    with pytest.raises(UserError, match="twice"):
        predict(out, text_items(300) + text_items(1))
    assert not mock.requests and not out.exists()


@pytest.mark.parametrize("text", ["4/4", "1", "-1/4", "a/b", "0/0"])
def test_a_bad_shard_is_explained(text):
    with pytest.raises(UserError, match="from 0 to N - 1"):
        parse_shard(text)


def test_a_model_is_not_asked_about_an_item_with_nothing_to_show(mock, out):
    bare = {"id": "bare", "options": ["a", "b"]}
    with pytest.raises(UserError, match="no item with a prompt"):
        predict(out, [bare])
    assert [row["item"] for row in predict(out, [bare, *text_items(1)])] == ["i0"]


def test_a_halted_imputer_stops_at_its_next_step(out):
    items, settings, steps = list(sample_items(per_stratum=1, seed=0)), Settings("softimpute", "baseline"), []
    store = FileStore(lambda: items, out, "r", settings)
    store.open()

    def halt(done, total):
        steps.append(done)
        store.halted = True

    assert advance(store, settings, Limits(), knowledge=Knowledge(items, progress=halt)) == 0
    assert steps == [1] and out.read_text() == ""
