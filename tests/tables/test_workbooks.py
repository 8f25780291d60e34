"""Spreadsheets as they look."""

from datetime import datetime, time, timedelta

import openpyxl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from annolect.errors import UserError
from annotation.tables import read_rows
from annotation.tables.files.number_formats import shown
from annotation.tables.files.readers import open_source
from annotation.tables.reading import Opening, Reading
from annotation.tables.records.contents import read_items
from tests.tables.reading import ratings_of, workbook


@pytest.fixture
def save(tmp_path):
    def save_book(book):
        book.save(tmp_path / "f.xlsx")
        return tmp_path / "f.xlsx"

    return save_book


def values(path, **opening):
    return [row.values for row in read_rows(path, **opening)]


@pytest.mark.parametrize(
    ("value", "code", "text"),
    [
        (0.25, "0%", "25%"),
        (0.07125, "0.00%", "7.13%"),
        (7, "000", "007"),
        (5551234, "000-0000", "555-1234"),
        (1234.5, '"$"#,##0.00', "$1,234.50"),
        (-1234.5, "#,##0.00\\ [$€-407]", "-1,234.50 €"),
        (-3, "0.0;[Red](0.0)", "(3.0)"),
        (2.5, "0", "3"),
        (0.5, "#.##", ".5"),
        (1.5, '0.0" kg"', "1.5 kg"),
        (2_500_000, '0.0,,"M"', "2.5M"),
        (12345, "0.00E+00", "1.23E+04"),
        (1 / 3, "# ?/?", "1/3"),
        (2.5, "# ?/8", "2 4/8"),
        (1.5, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "$1.50"),
        (time(9, 30), "h:mm", "9:30"),
        (time(14, 5, 9), "hh:mm:ss AM/PM", "02:05:09 PM"),
        (timedelta(hours=26, minutes=3), "[h]:mm", "26:03"),
        (datetime(2024, 3, 1), "mmm-yy", "Mar-24"),
        (datetime(2024, 3, 1), "dddd d mmmm yyyy", "Friday 1 March 2024"),
        (datetime(2024, 3, 1), "dd/mm/yyyy", "01/03/2024"),
        (datetime(2024, 3, 1), "mm-dd-yy", "2024-03-01"),  # the built-in date, which each locale shows its own way
        (datetime(2024, 3, 1, 9, 5), "yyyy-mm-dd h:mm:ss", "2024-03-01 09:05:00"),
        (5, '[>3]"high";"low"', "5"),
    ],
)
def test_a_cell_is_the_text_that_excel_shows(save, value, code, text):
    book = workbook(Data=[[], [None, None, "id", "gold"], [None, None, "a", value]])
    book["Data"]["D3"].number_format = code
    assert values(save(book)) == [{"id": "a", "gold": text}]


@given(
    st.floats(allow_nan=False) | st.datetimes() | st.times() | st.timedeltas(),
    st.lists(st.sampled_from([*'0#?.,%/;E+-dmyhs[]"\\_* 8', "AM/PM", "General"]), max_size=12).map("".join),
)
def test_any_format_code_gives_text_or_the_plain_value(value, code):
    assert isinstance(shown(value, code), str | None)


def test_a_merged_cell_stands_in_each_of_its_rows(save):
    rows = [["Pilot"], [None, "id", "passage", "Ratings"], [None, None, None, "ana", "ben"]]
    book = workbook(
        Data=[*rows, [None, "a", "Anna has a car.", 1, 2], [None, "b", None, 2, 2], [None, "c", "No.", 1, 1]]
    )
    for cells in ("A1:E1", "B2:B3", "C2:C3", "D2:E2", "C4:C5"):
        book["Data"].merge_cells(cells)
    assert [list(row.items()) for row in values(save(book))] == [
        [("id", "a"), ("passage", "Anna has a car."), ("ana", "1"), ("ben", "2")],
        [("id", "b"), ("passage", "Anna has a car."), ("ana", "2"), ("ben", "2")],
        [("id", "c"), ("passage", "No."), ("ana", "1"), ("ben", "1")],
    ]


@pytest.fixture
def with_error(tmp_path):
    def write(rows, cell, error):
        with xlsxwriter.Workbook(tmp_path / "f.xlsx") as book:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
            sheet.write_formula(cell, "=-ing", None, error)
        return tmp_path / "f.xlsx"

    return write


def test_an_error_cell_is_named_unless_its_column_is_unused(with_error):
    rows = [["id", "prompt", "options", "gold", "ratio"], ["a", "A", "-ing|-ed", "-ed", 1]]
    with pytest.raises(UserError, match=r'row 2, column "gold": holds Excel.s error #NAME\?.*apostrophe'):
        list(read_items(with_error(rows, "D2", "#NAME?")))
    assert next(read_items(with_error(rows, "D2", "#N/A"), Reading(missing=["#N/A"])))["gold"] is None
    assert next(read_items(with_error(rows, "E2", "#DIV/0!")))["gold"] == "-ed"


def test_an_error_cell_is_no_rating(with_error):
    path = with_error([["item", "ana", "ben"], ["a", 1, 1], ["b", 2, 2]], "C3", "#N/A")
    with pytest.raises(UserError, match=r'row 3, column "ben": holds Excel.s error #N/A.*--missing #N/A'):
        ratings_of(path)
    assert len([rating for rating in ratings_of(path, missing=["#N/A"]) if rating.label]) == 3


def test_formulas_with_no_value_and_hidden_rows_are_mentioned(save):
    book = workbook(Data=[["id", "gold"], ["a", "=1+1"], ["b", "x"]])
    book["Data"].row_dimensions[3].hidden = True
    source = open_source(save(book), Opening())
    assert len(list(source.rows)) == 2
    assert [notice[:22] for notice in source.account.notices] == ["f.xlsx has 1 formula w", "f.xlsx has 1 hidden ro"]


def test_a_codebook_is_not_taken_for_the_data_and_the_sheet_is_named(save):
    meanings = [["Code", "Meaning"], ["y", "yes"], ["n", "no"]]
    path = save(workbook(Codebook=meanings, Fragen=[["Nr", "Frage"], [1, "Ist das so oder nicht?"]]))
    source = open_source(path, Opening())
    assert [row.values["Nr"] for row in source.rows] == ["1"]
    assert 'sheet "Fragen" (not "Codebook")' in source.account.summary
    assert len(values(path, sheet="Codebook")) == 2
    with pytest.raises(UserError, match=r"Several sheets.*--sheet"):
        values(save(workbook(Bedeutung=meanings, Fragen=[["Nr", "Frage"], [1, "Ist das so?"]])))


def test_a_chart_or_an_empty_sheet_holds_no_rows(save):
    assert values(save(openpyxl.Workbook())) == []
