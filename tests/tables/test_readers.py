import json
import zipfile

import openpyxl
import pytest
import xlsxwriter

from annotation.tables import TableError, limits, read_rows
from annotation.tables.files import documents
from tests.tables.reading import workbook

ROWS = [{"id": "007", "prompt": "One, two\nthree; é", "gold": "NA"}, {"id": "nan", "prompt": "None", "gold": "1"}]
CSV = 'id,prompt,gold\n007,"One, two\nthree; é",NA\nnan,None,1\n'


@pytest.fixture
def read(tmp_path):
    def read_file(content, name="file.csv", **options):
        path = tmp_path / name
        if isinstance(content, openpyxl.Workbook):
            content.save(path)
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return [row.values for row in read_rows(path, **options)]

    return read_file


@pytest.mark.parametrize(
    "content",
    [
        CSV,
        "\ufeff" + CSV,
        CSV.replace("\n", "\r\n"),
        CSV.replace("\n", "\r"),
        CSV.rstrip(),
        "Pilot items, March\n\n" + CSV + "\n,,\n",
        "Pilot,,\n,,\n" + CSV,
        'id;prompt;gold\n007;"One, two\nthree; é";NA\nnan;None;1\n',
        'sep=;\nid;prompt;gold\n007;"One, two\nthree; é";NA\nnan;None;1\n',
        'id\tprompt\tgold\n007\t"One, two\nthree; é"\tNA\nnan\tNone\t1\n',
        'id , prompt, gold ,,\n 007, "One, two\nthree; é", NA ,,\n\nnan,None\xa0,1,,\n',
        ',id,prompt,gold\n,007,"One, two\nthree; é",NA\n,nan,None,1\n',
        CSV.replace("nan,", "id,prompt,gold\nnan,"),
    ],
)
def test_csv_as_people_save_it(read, content):
    assert read(content) == ROWS


@pytest.mark.parametrize("name", ["file.json", "file.jsonl", "file.txt"])
@pytest.mark.parametrize(
    "content",
    [
        json.dumps(ROWS),
        "\ufeff" + json.dumps(ROWS, indent=2, ensure_ascii=False).replace("\n", "\r\n"),
        "\n\n".join(map(json.dumps, ROWS)),
        "".join(json.dumps(row, indent=1) for row in ROWS),
        json.dumps({"version": 2, "items": ROWS}),
        json.dumps({row["id"]: {"prompt": row["prompt"], "gold": row["gold"]} for row in ROWS}),
    ],
)
def test_json_in_its_usual_shapes(read, monkeypatch, content, name):
    monkeypatch.setattr(documents, "CHUNK", 7)
    assert read(content, name) == ROWS


def test_json_gaps_and_long_integers(read):
    assert read('{"id": 12345678901234567890123, "gold": NaN}', "f.jsonl") == [
        {"id": "12345678901234567890123", "gold": None}
    ]


def test_a_workbook_reads_as_excel_shows_it(read):
    rows = [["Pilot"], [], [None, "id", "gold", "ok"], [None, "007", 1.0, True], [None, 12, 0.1 + 0.2, " NA "]]
    assert read(workbook(Notes=[["Read me"], ["By Ana"]], Data=rows), "f.xlsx") == [
        {"id": "007", "gold": "1", "ok": "TRUE"},
        {"id": "12", "gold": "0.3", "ok": "NA"},
    ]


def test_of_two_tables_in_a_workbook_the_user_chooses(read):
    book = workbook(A=[["id", "gold"], ["a", "x"]], B=[["id", "gold"], ["b", "y"]])
    with pytest.raises(TableError, match='Several sheets hold a table: "A", "B"'):
        read(book, "f.xlsx")
    assert read(book, "f.xlsx", sheet="B") == [{"id": "b", "gold": "y"}]


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (CSV.encode() + b"x,y,z\n" * 30_000 + b"\xe9,y,z", "f.csv", "not UTF-8 text.*--encoding"),
        ("id,gold\na,b".encode("utf-16-le"), "f.csv", "UTF-16"),
        ('id,prompt\na,"open\nb,two\n', "f.csv", "Row 2: a quoted field does not end"),
        ("id,prompt\na,one\nb,one, two\n", "f.csv", "Row 3: has 3 cells"),
        ("id,gold,gold\na,1,2\n", "f.csv", 'two columns are named "gold"'),
        ("id,prompt\na," + "x" * 1_000_001, "f.csv", "Row 2: a field is longer"),
        ('{"id": 1}\n\n{"id": 2,}\n', "f.jsonl", "Row 3: is not valid JSON.*line 3"),
        ('[{"id": 1}, {"id": 2}', "f.json", "cut short"),
        ("[1, 2]", "f.json", "Row 1: must be a JSON object"),
        ('{"id": "a\\u0000"}', "f.json", 'column "id": holds a NUL'),
        ('{"id": "a\\ud800"}', "f.json", "surrogate"),
        ('{"meta": ' + "[" * 101 + "]" * 101 + "}", "f.json", "nested deeper"),
        ('{"meta": ' + "[" * 100_000, "f.json", "nested deeper"),
        (b"PK\x03\x04 and no more", "f.xlsx", "not an xlsx workbook"),
        (b"PAR1\x15 and no more", "f.parquet", "not Parquet"),
        (b"\xd0\xcf\x11\xe0", "f.xls", "Save it as .xlsx"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_faults_are_named(read, content, name, message):
    with pytest.raises(TableError, match=message):
        read(content, name)


@pytest.mark.parametrize(
    ("limit", "content", "name"),
    [
        ("FILE_BYTES", CSV, "f.csv"),
        ("ROWS", CSV, "f.csv"),
        ("COLUMNS", CSV, "f.csv"),
        ("RECORD_CHARS", CSV, "f.csv"),
        ("RECORD_CHARS", json.dumps({"prompt": "x" * 300_000}), "f.json"),
        ("XLSX_UNPACKED_BYTES", workbook(A=[["id"], ["a"]]), "f.xlsx"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_limits_are_enforced(read, monkeypatch, limit, content, name):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(TableError, match="limit"):
        read(content, name)


def test_a_stray_far_cell_is_refused_before_it_is_allocated(read):
    book = workbook(A=[["id", "gold"], ["a", "b"]])
    book["A"]["XFD1048576"] = "oops"
    with pytest.raises(TableError, match="reaches column XFD and row 1,048,576"):
        read(book, "f.xlsx")


def test_another_kind_of_archive_is_no_workbook(tmp_path):
    with zipfile.ZipFile(tmp_path / "f.zip", "w") as archive:
        archive.writestr("items.csv", CSV)
    with pytest.raises(TableError, match="not an xlsx workbook"):
        list(read_rows(tmp_path / "f.zip"))


def test_rows_are_numbered_as_a_spreadsheet_shows_them(tmp_path):
    (tmp_path / "f.csv").write_text("Title\n\n" + CSV, encoding="utf-8")
    assert [row.number for row in read_rows(tmp_path / "f.csv")] == [4, 5]


def test_a_long_text_shared_by_many_cells_is_refused_before_it_is_copied(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "f.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["prompt", *["long " * 6500] * 34_000])
    with pytest.raises(TableError, match="more text than the limit of 1,024 MB"):
        next(read_rows(tmp_path / "f.xlsx"))
