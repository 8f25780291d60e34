"""Finding a text file's encoding, separator and header, and being told them."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.tables import TableError, read_rows
from annotation.tables.files.decoding import find_encoding
from annotation.tables.files.readers import open_source
from annotation.tables.reading import Opening, parse_encoding, parse_separator
from annotation.tables.sources import Account

TWEETS = "No.,Tweet\n" + "".join(f"{n},Tweet number {n} is so great\n" for n in range(1, 5))
WORDS = "café|“naïve”|Müller|straße|¿qué?|São João|€5|Ærø|it’s – fine…|£10|½ °C ± µ|Þórður|È così|œuf|ÄÖÜ|x×y|™|ñ|Š ž"


@pytest.fixture
def read(tmp_path):
    def read_file(content, name="f.csv", **opening):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        source = open_source(tmp_path / name, Opening(**opening))
        return [row.values for row in source.rows], source.account

    return read_file


@pytest.mark.parametrize("encoding", ["Windows-1252", "UTF-8", "UTF-16"])
def test_one_short_word_is_enough_to_tell_the_encoding(read, encoding):
    for word in WORDS.split("|"):
        for content in (f"text\r\n{word}\r\n", f"id,text\r\nq1,Is {word} a word?\r\n"):
            rows, account = read(content.encode(encoding))
            assert word in rows[0]["text"]
            assert account.encoding == encoding


def test_the_first_letter_beyond_ascii_may_come_late(read):
    rows, account = read(("id,text\n" + "a,plain\n" * 50_000 + "z,café\n").encode("cp1252"))
    assert (rows[-1]["text"], account.encoding) == ("café", "Windows-1252")


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16"])
@pytest.mark.parametrize("padding", range(6))
def test_a_long_file_is_told_from_whole_characters(read, encoding, padding):
    assert read(("text\n" + "a" * padding + "😀語é ab\n" * 30_000).encode(encoding))[1].encoding == encoding


@given(st.text(st.characters(codec="utf-8", exclude_categories=["Cc"]), min_size=1, max_size=12))
def test_utf8_is_never_taken_for_anything_else(tmp_path_factory, text):
    (path := tmp_path_factory.getbasetemp() / "any.txt").write_text(text, encoding="utf-8")
    with path.open("rb") as file:
        assert find_encoding(file, Account("")) == "UTF-8"


def test_another_encoding_shows_in_the_notice_and_can_be_named(read):
    content = "id,text\na,да или нет\n".encode("cp1251")
    assert 'read as Windows-1252, which gives "äà"' in read(content)[1].notices[0]
    assert read(content, encoding="cp1251")[0] == [{"id": "a", "text": "да или нет"}]


def test_json_may_be_utf16(read):
    assert read('{"text": "café"}'.encode("utf-16"), "f.txt")[0] == [{"text": "café"}]


@pytest.mark.parametrize("name", ["klingon", "base64", "unicode_escape", "a\0"])
def test_what_is_no_encoding_is_refused(name):
    with pytest.raises(ValueError, match="no known encoding"):
        parse_encoding(name)


@pytest.mark.parametrize(
    ("title", "row"),
    [
        ("", 1),
        ("Pilot items\n", 2),
        ("Pilot items,Updated 2 Jan\n\n", 3),
        ("Pilot items\nOwner:,Maria\n\n", 4),
        ("Owner:,Maria\n", 2),
        ("Task:,sentiment,Annotator:,Maria\n", 2),
        ("Owner,Maria\nDate,2 Jan\n\n", 4),
        ("Pilot,,,,Draft,v2\n", 2),
    ],
)
def test_titles_of_any_width_stand_above_the_header(read, title, row):
    rows, account = read(title + TWEETS)
    assert (len(rows), list(rows[0]), account.header_row) == (4, ["No.", "Tweet"], row)


@pytest.mark.parametrize("content", [TWEETS.replace("\n", "\n\n"), TWEETS.replace("\n", "\n\n", 1)])
def test_a_blank_line_below_the_header_makes_it_no_title(read, content):
    assert read(content)[1].header_row == 1


@pytest.mark.parametrize(
    ("content", "doubt", "header_row", "count"),
    [
        ("Owner,Maria\n" + TWEETS, "Row 1 or row 2 could be the header", 2, 4),
        (TWEETS.partition("\n")[2], "may have no header", 0, 4),
        ("Quiz\nWhich is a fruit?,leek,plum,B\nWhich flies?,owl,cod,A\n", "may have no header", 2, 1),
        ("a,pos,neg\nb,neg,neg\nc,pos,pos\n", "may have no header", 0, 3),
        ("It was a dark night.\nThe soup was very good.\n", "may have no header", 0, 2),
    ],
)
def test_a_header_in_doubt_is_not_guessed(read, content, doubt, header_row, count):
    with pytest.raises(TableError, match=f"{doubt}.*--header-row"):
        read(content)
    assert len(read(content, header_row=header_row)[0]) == count


@pytest.mark.parametrize(
    "content", ["Essay,1,2,3\ne1,1,2,2\ne2,3,3,2\n", "A,B\nA,A\nB,A\n", "Essay,101,205\ne1,1,2\ne2,3,3\n"]
)
def test_raters_may_be_named_as_labels_are(read, content):
    assert read(content)[1].header_row == 1


def test_a_blank_row_cannot_be_named_as_the_header(read):
    with pytest.raises(TableError, match="Row 2: is blank"):
        read("Title\n\n" + TWEETS, header_row=2)


@pytest.mark.parametrize("heading", ["text", "Tweet", "Pilot\n\nTweet"])
@pytest.mark.parametrize("first", ["Hello there, how are you", '"Hello there, how are you"'])
def test_one_column_of_sentences_keeps_its_commas(read, heading, first):
    rows, _ = read(f"{heading}\n{first}\nFine thanks and you too\nThat is very good to hear\n")
    assert [next(iter(row.values())) for row in rows][:2] == ["Hello there, how are you", "Fine thanks and you too"]


def test_decimal_commas_are_no_separators(read):
    assert read("ana;ben\n1,5;2,5\n3,5;4,5\n")[0] == [{"ana": "1,5", "ben": "2,5"}, {"ana": "3,5", "ben": "4,5"}]


def test_the_separator_can_be_named(read):
    assert read("id~text\na~x, y\n", separator=parse_separator("~"))[0] == [{"id": "a", "text": "x, y"}]
    assert [parse_separator(given) for given in (";", r"\t", "\t", "TAB")] == ["semicolon", "tab", "tab", "tab"]
    with pytest.raises(ValueError, match="one character"):
        parse_separator("::")


@pytest.mark.parametrize(
    "content", ['{"id": ["a", "b"], "text": ["A", "B"]}', '{"id": {"0": "a", "1": "b"}, "text": {"0": "A", "1": "B"}}']
)
def test_json_written_column_by_column(read, content):
    assert read(content, "f.json")[0] == [{"id": "a", "text": "A"}, {"id": "b", "text": "B"}]


def test_parquet_text_that_is_marked_as_bytes(tmp_path):
    pq.write_table(pa.table({"text": ["ŋa".encode()], "options": [[b"y", b"n"]]}), tmp_path / "f.parquet")
    assert next(read_rows(tmp_path / "f.parquet")).values == {"text": "ŋa", "options": ["y", "n"]}
