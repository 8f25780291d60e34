import csv

import openpyxl
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from annotation.tables import FORMATS, TableError, read_rows, write_rows
from annotation.tables.cells import guard, text, unguard

FORMULAS = ["=1+1", "+SUM(A1)", "-2+3", "@cmd", "\t=1", " =HYPERLINK(\"x\",'y')"]
texts = st.text(st.characters(codec="utf-8", exclude_characters="\0") | st.sampled_from("'=-+@ ,;\"\n\t"), max_size=12)


@pytest.mark.parametrize("format", FORMATS)
@given(values=st.lists(texts, min_size=1, max_size=8))
@example(values=[*FORMULAS, "'=1", "'-ing' ends it", "<r>a</r>", "_x0041_", "\x01", "\ufffe", "007", "NA", "-1"])
def test_any_text_comes_back(tmp_path_factory, format, values):
    path = tmp_path_factory.mktemp("rows") / f"file.{format}"
    write_rows(path, ["id", "prompt"], [(f"i{n}", value) for n, value in enumerate(values)])
    assert [text(row.values["prompt"]) for row in read_rows(path)] == list(map(text, values))


@given(st.text("'=-+@ a1", max_size=6))
def test_the_guard_is_reversible(value):
    assert unguard(guard(value)) == value


def test_a_quoted_suffix_in_a_users_file_keeps_its_quotes():
    assert unguard("'-ing' marks the gerund") == "'-ing' marks the gerund"


def test_no_csv_cell_starts_a_formula(tmp_path):
    write_rows(tmp_path / "f.csv", ["=head", "n"], [(formula, -1.5) for formula in FORMULAS])
    with (tmp_path / "f.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file))
    assert {row[0][0] for row in rows} == {"'"}
    assert rows[1][1] == "-1.5"


def test_no_xlsx_cell_is_a_formula(tmp_path):
    write_rows(tmp_path / "f.xlsx", ["text"], [(formula,) for formula in FORMULAS])
    assert {cell.data_type for cell in openpyxl.load_workbook(tmp_path / "f.xlsx").active["A"]} == {"s"}


def test_parquet_keeps_types(tmp_path):
    write_rows(tmp_path / "f.parquet", {"id": str, "n": int, "ok": bool}, [("007", 1, True), ("8", None, None)])
    assert pq.read_table(tmp_path / "f.parquet").to_pydict() == {"id": ["007", "8"], "n": [1, None], "ok": [True, None]}


def test_what_excel_would_cut_is_refused_and_the_old_file_stays(tmp_path):
    (tmp_path / "f.xlsx").write_text("old")
    with pytest.raises(TableError, match=r'Row 2, column "prompt": Excel holds at most 32,767'):
        write_rows(tmp_path / "f.xlsx", ["prompt"], [("x" * 40_000,)])
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("f.xlsx", "old")]


def test_a_symbolic_link_is_written_through(tmp_path):
    (target := tmp_path / "target.csv").write_text("old")
    (link := tmp_path / "link.csv").symlink_to(target)
    write_rows(link, ["id"], [("a",)])
    assert (link.is_symlink(), target.read_text()) == (True, "id\na\n")
