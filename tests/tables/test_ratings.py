import json

import pytest

from annolect.errors import UserError
from annotation.tables.layouts.base import HEAD_ROWS
from tests.tables.reading import ratings_of

EXPECTED = [("a", "ana", "1"), ("a", "ben", "0"), ("b", "ana", "0"), ("c", "ana", "1"), ("c", "ben", "1")]


@pytest.fixture
def read(tmp_path):
    def read_text(content, **mapping):
        (tmp_path / "f.csv").write_text(content)
        return [rating[:3] for rating in ratings_of(tmp_path / "f.csv", mapping=mapping)]

    return read_text


@pytest.mark.parametrize("header", ["item,rater,label", "Task ID,Worker,Rating", "id,user,answer", "UNIT,coder,value"])
def test_long(read, header):
    assert read("\n".join([header, *map(",".join, EXPECTED)])) == EXPECTED


@pytest.mark.parametrize("header", ["item,ana,ben", ",ana,ben", "Patient,ana,ben", "id,label:ana,label:ben"])
def test_wide(read, header):
    assert read(f"{header}\na,1,0.0\nb,0,\nc,1,1.0") == EXPECTED


def test_wide_with_no_item_column_loses_no_rater(read):
    assert {rater for _, rater, _ in read("ana,ben,cy\n1,2,1\n3,3,2\n2,1,1\n1,1,1")} == {"ana", "ben", "cy"}


def test_measurements_in_the_first_column_are_no_ids(read):
    assert {rater for _, rater, _ in read("ana,ben\n1.5,1.7\n3.2,3.3\n2.1,2.0")} == {"ana", "ben"}


def test_a_blank_is_passed_on_as_missing_and_na_as_typed(read):
    assert read("item,rater,label\na,ana,\na,ben,NA") == [("a", "ana", None), ("a", "ben", "NA")]


def test_a_column_that_is_no_raters_is_not_counted_as_one(read):
    content = "item,topic,ana,ben\na,news,1,0\nb,sport,0,\nc,news,1,1"
    with pytest.raises(UserError, match=r'"topic" shares no label.*--map rater=ana,ben'):
        read(content)
    assert read(content, rater="ana,ben") == EXPECTED


def test_missing_parts_are_named(read):
    with pytest.raises(UserError, match="--map label=COLUMN"):
        read("item,rater,sentiment\na,ana,good")
    with pytest.raises(UserError, match='row 2, column "rater": is blank'):
        read("item,rater,label\na,,good")


def test_a_row_of_ratings_that_reads_like_the_header_counts(read):
    assert len(read("A,B\nA,A\nA,B\nB,B")) == 6


def test_the_header_of_a_file_that_was_joined_on_is_no_rating(read):
    assert read("Patient,ana,ben\na,1,0\nb,0,\nPatient,ana,ben\nc,1,1") == EXPECTED


@pytest.mark.parametrize("prefix", ["", "label:"])
def test_a_rater_who_first_appears_far_down_is_not_dropped(tmp_path, prefix):
    rows = [
        {"item": n, f"{prefix}ana": n % 2, f"{prefix}{'ben' if n < HEAD_ROWS else 'cy'}": 1}
        for n in range(HEAD_ROWS + 1)
    ]
    (tmp_path / "f.json").write_text(json.dumps(rows))
    with pytest.raises(UserError, match=f'row 1001, column "{prefix}cy": is in none of the first 1,000 rows'):
        ratings_of(tmp_path / "f.json")


def test_a_row_of_totals_is_not_counted_as_an_item(read):
    with pytest.raises(UserError, match='row 4: "Total" seems to sum up'):
        read("item,ana,ben\na,1,2\nb,2,2\nTotal,3,4")
    assert len(read("item,ana,ben\na,1,2\ntotal,3,4\nb,2,2")) == 6
    assert len(read("item,label:ana,label:ben\na,1,2\ntotal,3,4")) == 4


@pytest.mark.parametrize(
    "content",
    ["item,model,rater,score\na,x,ana,1\na,x,ben,2\na,y,ana,2\na,y,ben,1", "item,Run,ana,ben\na,x,1,2\na,y,2,1"],
)
def test_each_runs_output_on_an_item_is_rated_by_itself(read, content):
    assert read(content) == [("a (x)", "ana", "1"), ("a (x)", "ben", "2"), ("a (y)", "ana", "2"), ("a (y)", "ben", "1")]


def test_a_label_beside_a_prediction_is_about_the_item(read):
    assert read("item,run,prediction,rater,label\na,x,1,ana,1\na,y,0,ben,1") == [("a", "ana", "1"), ("a", "ben", "1")]
