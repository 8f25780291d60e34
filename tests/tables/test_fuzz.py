"""Whatever a file holds, reading it gives rows or a UserError."""

import json
import os
from contextlib import closing, suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annolect.errors import UserError
from annotation.tables import FORMATS, encode_rows
from annotation.tables.cells import NUMBER, guard
from annotation.tables.files.readers import open_source
from annotation.tables.files.sheet_xml import ROW
from annotation.tables.layouts import LAYOUTS
from annotation.tables.reading import TABLES, Reading
from annotation.tables.records.contents import Contents
from annotation.tables.records.ratings import read_ratings
from annotation.tables.schema.standard import STANDARD

NAMES = STANDARD.names
many = settings(max_examples=int(os.environ.get("ANNOLECT_TEST_FUZZ", 100)))
names = st.sampled_from(
    [*NAMES, "id", "user", "data", "annotations", "labels", "predictions", "result", "role", "content"]
)
names |= st.sampled_from(
    ["label:a", "value:m", "contradicts:a", "meta:x", "option_a", "option_b", "rater1", "rater2", ""]
)
words = st.sampled_from(
    ["", "0", "1", "1.0", "a", "A", "a|b", "low", "user", "{", '["a","b"]', "{1: {2}}", "²", "1e999"]
)
values = st.recursive(
    words | st.none() | st.booleans() | st.integers() | st.floats(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=4),
    max_leaves=6,
)
tables = st.sampled_from(["", "", *TABLES])


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzz")

    def read_every_way(content, suffix, table="", layout=""):
        path = folder / f"file.{suffix}"
        path.write_bytes(content)
        with suppress(UserError):
            assert all(
                rating.item and rating.rater and rating.label != ""
                for rating in read_ratings(open_source(path, Reading()), Reading(layout=layout))
            )
        with (
            suppress(UserError),
            closing(Contents([open_source(path, Reading())], Reading(table=table, layout=layout))) as contents,
        ):
            for bundle in contents.bundles():
                assert bundle.key
                contents.may_create(bundle, study_has_text=False)
                contents.settle(bundle, bundle.item.get("options") or contents.default_options)

    return read_every_way


@many
@given(st.lists(st.dictionaries(names, values, max_size=6), min_size=1, max_size=3), st.booleans(), tables)
def test_any_json(read, rows, with_id, table):
    read(json.dumps([({"id": "a"} if with_id else {}) | row for row in rows]).encode(), "json", table)


@many
@given(st.lists(names, min_size=1, max_size=6), st.lists(st.lists(words, max_size=7), max_size=3), tables)
def test_any_table(read, header, rows, table):
    read("\n".join(map(",".join, [["id", *header], *rows])).encode(), "csv", table)


@many
@given(st.sampled_from(list(FORMATS)), st.lists(st.tuples(st.floats(0, 1), st.binary(max_size=3)), max_size=3))
def test_any_damage_to_a_sound_file(read, format, changes):
    content = b"".join(encode_rows(["id", "prompt", "gold"], [("a", "A, a", "x"), ("b", "B", "y")], format))
    for where, patch in changes:
        at = int(where * len(content))
        content = content[:at] + patch + content[at + 2 :]
    read(content, format)


@many
@given(st.lists(st.dictionaries(names, values, max_size=6), min_size=1, max_size=3), st.sampled_from(list(LAYOUTS)))
def test_any_json_under_a_layout_that_it_does_not_have(read, rows, layout):
    read(json.dumps(rows).encode(), "json", layout=layout)


@many
@given(st.sampled_from(sorted((Path(__file__).parent / "written_by_tools").glob("*.json*"))), st.data())
def test_any_value_anywhere_in_a_tools_file(read, path, data):
    lines = path.read_text(encoding="utf-8")
    document = [*map(json.loads, lines.splitlines())] if path.suffix == ".jsonl" else json.loads(lines)
    inner = document.get("samples") if isinstance(document, dict) else document
    while True:
        key = data.draw(st.sampled_from(list(inner) if isinstance(inner, dict) else range(len(inner))))
        if not isinstance(inner[key], list | dict) or not inner[key] or not data.draw(st.integers(0, 3)):
            break
        inner = inner[key]
    inner[key] = data.draw(values)
    read(json.dumps(document).encode(), "json")


def test_what_is_nearly_a_number_for_a_million_digits_is_text():
    """A pattern that backtracks would take hours."""
    digits = "1" * 10**6
    assert guard(f"-{digits}x").startswith("'")
    assert not NUMBER.fullmatch(f"{digits}x")
    assert ROW.findall(b'<row r="1"' * 10**5 + b'<x:row r="2" ht="9">') == [b"2"]
