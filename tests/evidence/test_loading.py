"""Blocks on their way into a study and out again."""

import csv
import json
import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from django.core.management import call_command

from annolect.errors import UserError
from annolect.evidence import limits
from annotation.models import Item
from annotation.tables.records.contents import read_items
from inference.prompts import prompt_text
from tests.api.support import Api
from tests.evidence.examples import BLOCKS, line
from tests.live import ROOT

EVIDENCE = [*BLOCKS.values(), {"type": "text", "shown": False, "text": " =1+1\r\n"}]


@pytest.fixture
def read(tmp_path):
    def evidence_of(evidence):
        (path := tmp_path / "items.jsonl").write_text(json.dumps(line(evidence=evidence)))
        return next(read_items(path))["evidence"]

    return evidence_of


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "json", "parquet", "xlsx"])
def test_blocks_load_from_a_cell_and_come_back_from_each_export_with_their_keys_in_order(db, tmp_path, suffix):
    with (tmp_path / "in.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["id", "options", "evidence"], ["a", "0|1", json.dumps(EVIDENCE)]])
    call_command("load", "one", tmp_path / "in.csv")
    call_command("export", "one", "--table", "items", "--out", out := tmp_path / f"out.{suffix}")
    call_command("load", "two", out)
    call_command("load", "one", out)
    assert [json.dumps(item.evidence) for item in Item.objects.all()] == [json.dumps(EVIDENCE)] * 2
    assert [item.votes["family"] for item in Item.objects.structured()] == ["1", "1"]


def test_blocks_load_from_parquets_own_lists_in_which_each_has_the_keys_of_all(tmp_path):
    blocks = [BLOCKS["text"], BLOCKS["chat"], {"type": "table", "rows": [{"team": "A", "goals": 2}]}]
    pq.write_table(pa.Table.from_pylist([line(*blocks)]), tmp_path / "items.parquet")
    assert prompt_text(next(read_items(tmp_path / "items.parquet"))) == prompt_text(line(*blocks))


def test_the_api_takes_blocks_and_sends_an_annotator_only_those_shown(admin, annotator):
    secret = BLOCKS["typology"] | {"shown": False}
    Api(admin)("POST", "batches/", items=[line(secret, BLOCKS["table"], "Seen.")])
    seen = [{"shown": False}, BLOCKS["table"], {"type": "text", "text": "Seen."}]
    assert Api(admin)("GET", "items/")["results"][0]["evidence"] == [secret, *seen[1:]]
    assert Api(annotator)("GET", "work/")["label"]["facts"] == {
        **{"question": "Is it so?", "system": "", "prompt": "", "options": ["0", "1"]},
        **{"evidence": seen, "names": {}},
    }


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        ({"type": "Text", "text": "A."}, {"type": "text", "text": "A."}),
        ([{"type": "data", "title": 7, "data": '{"a": 1}'}], {"type": "data", "title": "7", "data": {"a": 1}}),
        ({"family": [], "shown": "no"}, {"type": "typology", "shown": False, "family": []}),
        ([{"area": [{"name": "A", "value": 1.0}]}], {"type": "typology", "area": [{"name": "A", "value": "1"}]}),
        (
            [{"type": "chat", "messages": [{"from": "human", "value": "Hi"}]}],
            {"type": "chat", "messages": [{"role": "user", "content": "Hi"}]},
        ),
        ([{"type": "table", "columns": [1], "rows": [[2]]}], {"type": "table", "columns": ["1"], "rows": [[2]]}),
    ],
)
def test_a_block_as_people_write_it_is_brought_to_one_form(read, given, stored):
    assert read(given) == [stored]


def nested(depth):
    return [nested(depth - 1)] if depth else 1


@pytest.mark.parametrize(
    ("block", "message"),
    [
        ({"text": "A"}, 'block 1 has no "type". The types are chat, data, table, text and typology'),
        ({"type": "image"}, 'block 1 has the type "image"'),
        (7, "block 1 must be a JSON object"),
        ({"type": "text", "title": "Source"}, 'block 1 ("Source") has no "text"'),
        ({"type": "text", "text": "A", "show": False}, 'has "show", but a text block takes only'),
        ({"type": "typology", "family": [], "show": False}, 'has "show", but a typology block takes only'),
        ({"type": "text", "text": "A", "shown": "maybe"}, 'block 1 > shown "maybe" is neither yes nor no'),
        ({"type": "text", "text": ["A"]}, "block 1 > text must be text"),
        ({"type": "text", "text": "A", "title": "x" * 201}, "201 characters in its title"),
        ({"type": "text", "text": "x" * limits.BYTES}, "bytes as JSON, and the limit is 500,000"),
        ({"type": "table", "rows": [[1]]}, 'row 0 is a list, so the table needs "columns"'),
        ({"type": "table", "columns": ["a"], "rows": [[1], [1, 2]]}, "row 1 has 2 cells, and the table has 1 column"),
        ({"type": "table", "columns": ["a"], "rows": [{"b": 1}]}, 'row 0 has "b", which is not among'),
        ({"type": "table", "rows": [{}] * 2001}, "has 2,001 rows, and the limit is 2,000"),
        ({"type": "table", "rows": [{f"c{n}": 1} for n in range(101)]}, "has 101 columns"),
        ({"type": "data", "data": "words"}, "data must be a JSON object or list"),
        ({"type": "data", "data": nested(21)}, "nested deeper than the limit of 20 levels"),
        ({"type": "data", "data": [1] * 20_001}, "has 20,001 values"),
        ({"type": "data", "data": {"k" * 200: {"k" * 200: 1}}}, "add up to over 300 characters"),
        ({"type": "chat", "messages": [{"content": "A"}]}, 'message 0 has no "role"'),
        ({"type": "chat", "messages": [{"role": "user"}]}, 'message 0 has no "content"'),
        ({"type": "chat", "messages": [{"role": "user", "content": "", "model": "m"}]}, 'message 0 has "model"'),
        ({"type": "chat", "messages": [{"role": "user", "content": [{"image_url": ""}]}]}, "more than text"),
        ({"type": "typology", "family": [{"value": "1"}]}, "block 1 > family > 1 has no name"),
        ({"type": "typology", "area": [{"name": "A", "value": "2"}]}, '"2" is not one of the item\'s options'),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_bad_block_is_named_with_its_cause(read, block, message):
    with pytest.raises(UserError, match=re.escape(message)):
        read([BLOCKS["text"], block])


@pytest.mark.parametrize(
    ("evidence", "message"),
    [
        ([BLOCKS["text"]] * 51, "has 51 blocks, and the limit is 50"),
        ([BLOCKS["typology"]] * 2, "more than one typology block"),
        (json.dumps([BLOCKS["text"]])[:-2], "not valid JSON"),
        ({"teams": ["A", "B"]}, 'give it as {"type": "data"'),
    ],
    ids=["many", "two records", "cut short", "bare JSON"],
)
def test_bad_evidence_is_refused_with_its_cause(read, evidence, message):
    with pytest.raises(UserError, match=re.escape(message)):
        read(evidence)


def test_the_manual_states_the_limits():
    stated = (ROOT / "docs/blocks.md").read_text(encoding="utf-8").partition("## Limits")[2]
    assert [name for name, most in vars(limits).items() if name.isupper() and f"| {most:,} |" not in stated] == []
