import io
import json
import zipfile

import pytest

from annolect.errors import UserError
from tests.typology.toys import write_dataset, write_files
from typology import cldf_tables
from typology.cldf import read_cldf
from typology.cldf_tables import open_dataset
from typology.kb import open_kb

HEADER = "Language_ID,Parameter_ID,Value\n"
TERMS = "http://cldf.clld.org/v1.0/terms.rdf#"


def table(kb):
    return {
        (language.id, feature.id): feature.values[code]
        for language, codes in zip(kb.languages, kb.matrix, strict=True)
        for feature, code in zip(kb.features, codes, strict=True)
        if code >= 0
    }


def described(folder, rows="a\tp\tx|y\nb\tp\tx\nc\tp\ty\nd\tp\tn/a\n", **changes):
    """A dataset whose columns can be found only by their terms."""
    columns = [
        {"name": "Sprache", "propertyUrl": f"{TERMS}languageReference"},
        {"name": "Merkmal", "propertyUrl": f"{TERMS}parameterReference"},
        {"name": "Wert", "propertyUrl": f"{TERMS}value", "separator": "|", "null": ["n/a"]},
    ]
    values = {"url": "daten.tsv", "dc:conformsTo": f"{TERMS}ValueTable", "tableSchema": {"columns": columns}}
    metadata = {"dc:conformsTo": f"{TERMS}StructureDataset", "dc:title": "Feld", "dialect": {"delimiter": "\t"}}
    folder.mkdir(exist_ok=True)
    (folder / "cldf-metadata.json").write_text(json.dumps(metadata | {"tables": [values | changes]}))
    (folder / "daten.tsv").write_text("Sprache\tMerkmal\tWert\n" + rows)
    return folder


def zipped(folder, inside=""):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for file in folder.iterdir():
            archive.write(file, inside + file.name)
    return stream


def test_columns_are_found_by_term_with_their_dialect_separator_and_nulls(tmp_path):
    kb = open_kb(described(tmp_path))
    assert (kb.name, table(kb)) == ("Feld", {("b", "p"): "x", ("c", "p"): "y"})


def test_a_bare_table_of_values_is_enough_and_text_stays_as_typed(tmp_path):
    file = tmp_path / "mine.csv"
    file.write_bytes(f"\ufeff{HEADER}nan,007, None \n\nNA,007,NA\nx,007,?\ny,007,\n".replace("\n", "\r\n").encode())
    assert table(open_kb(file)) == {("nan", "007"): "None", ("NA", "007"): "NA"}


def test_the_most_frequent_of_several_values_stands_and_a_tie_is_missing(tmp_path):
    rows = "a,p,x,30\na,p,y,70\nb,p,x,50\nb,p,y,50\nc,p,x,\nc,p,x,\nd,p,x,\nd,p,y,"
    kb = open_kb(write_files(tmp_path, values=f"Language_ID,Parameter_ID,Value,Frequency\n{rows}"))
    assert table(kb) == {("a", "p"): "y", ("c", "p"): "x"}
    assert kb.notes[0].startswith("Cells with several values: 3. The most frequent value stands in 1 of them; 2 ")


@pytest.mark.parametrize("frequency", ["", "often", "NaN"])
def test_a_frequency_that_cannot_be_compared_leaves_the_cell_missing(tmp_path, frequency):
    rows = f"a,p,x,{frequency}\na,p,y,30\nb,p,x,{frequency}\nc,p,y,"
    kb = open_kb(write_files(tmp_path, values=f"Language_ID,Parameter_ID,Value,Frequency\n{rows}"))
    assert table(kb) == {("b", "p"): "x", ("c", "p"): "y"}


def test_accents_typed_two_ways_are_one_value_and_other_slips_get_a_notice(tmp_path):
    kb = open_kb(write_files(tmp_path, values=f"{HEADER}a,p,\u00e9\nb,p,e\u0301\nc,p,x\na,q,SOV\nb,q,sov."))
    assert [feature.values for feature in kb.features] == [("x", "\u00e9"), ("SOV", "sov.")]
    assert kb.notes[0] == "1 feature (q) is given values that differ only in letter case or form."


def test_codes_in_the_style_of_grambank(tmp_path):
    codes = "g-1,g,1,present\ng-0,g,0,absent\nh-1,h,1,Num-N\nh-2,h,2,N-Num\nh-3,h,3,both\nh-q,h,?,unknown"
    folder = write_files(
        tmp_path,
        values="Language_ID,Parameter_ID,Value,Code_ID\na,g,1,g-1\nb,g,?,\na,h,2,\nb,h,,h-1\nc,h,,h-q",
        codes=f"ID,Parameter_ID,Name,Description\n{codes}",
        parameters="ID,Name\ng,Are there articles?\nh,Order of numerals",
        languages="ID,Name,Family_name\na,Aa,Top\nb,Bb,Top",
    )
    kb = open_kb(folder)
    assert [feature.values for feature in kb.features] == [("0", "1"), ("Num-N", "N-Num", "both")]
    assert table(kb) == {("a", "g"): "1", ("a", "h"): "N-Num", ("b", "h"): "Num-N"}
    assert (kb.features[0].ask("Aa"), kb.languages[0].lineage) == ("In Aa: Are there articles?", ("Top",))


def test_features_that_cannot_be_asked_are_left_out_with_a_notice(tmp_path):
    rows = [f"l{n},speakers,{n}" for n in range(31)] + ["l0,same,x", "l1,same,x", "l0,p,x", "l1,p,y"]
    kb = open_kb(write_files(tmp_path, values=HEADER + "\n".join(rows)))
    assert [feature.id for feature in kb.features] == ["p"]
    assert "2 features (speakers, same) are left out" in kb.notes[0]


def test_genealogy_comes_from_the_snapshot_where_the_dataset_has_none(tmp_path):
    kb = open_kb(write_files(tmp_path, values=f"{HEADER}dutc1256,p,x\nbasq1248,p,y\nmine,p,y"))
    dutch, basque, mine = kb.languages
    assert (dutch.name, dutch.lineage[0], basque.isolate, mine.lineage) == ("Dutch", "Indo-European", True, ())
    assert "2 of 3 languages matched" in kb.notes[0]


def test_glottolog_replaces_the_datasets_own_genealogy(tmp_path):
    rows = "topp1234,Top,family,,,\nloww1234,Low,family,,,\naaaa1234,A,language,,1,2\ndial1234,D,dialect,aaaa1234,,"
    glottolog = write_files(tmp_path / "g", languages=f"ID,Name,Level,Language_ID,Latitude,Longitude\n{rows}")
    (glottolog / "classification.nex").write_text("tree t = [&R] (bbbb1234:1,(aaaa1234:1)loww1234:1)topp1234:1;")
    languages = "ID,Glottocode,Family\na,aaaa1234,Own\nd,dial1234,Own\nx,,Own"
    folder = write_files(tmp_path / "d", values=f"{HEADER}a,p,x\nd,p,y\nx,p,y", languages=languages)
    kb = open_kb(folder, glottolog=glottolog)
    assert [one.lineage for one in kb.languages] == [("Top", "Low"), ("Top", "Low", "A"), ()]
    assert (kb.languages[0].lat, kb.languages[0].lon) == (1, 2)


@pytest.mark.parametrize("inside", ["", "cldf/", "release-1.0/cldf/"])
def test_a_zip_file_reads_like_its_folder(tmp_path, inside):
    for folder in write_dataset(tmp_path / "plain"), described(tmp_path / "described"):
        assert table(read_cldf(open_dataset(zipped(folder, inside), "up.zip"))) == table(open_kb(folder))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"url": "../other.tsv"}, "outside the dataset's folder"),
        ({"url": "/other.tsv"}, "outside the dataset's folder"),
        ({"url": "file:other.tsv"}, "outside the dataset's folder"),
        ({"tableSchema": "schema.json"}, "not linked"),
        ({"dialect": "dialect.json"}, "not linked"),
        ({"url": "gone.tsv"}, "Cannot read gone.tsv"),
        ({"dc:conformsTo": "other"}, "no ValueTable"),
        ({"tableSchema": {"columns": 7}}, "no column|not valid CLDF"),
    ],
)
@pytest.mark.filterwarnings("ignore:Invalid value for property")
def test_bad_metadata_is_explained(tmp_path, changes, message):
    with pytest.raises(UserError, match=message):
        open_kb(described(tmp_path, **changes))


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"other": "x"}, "no CLDF StructureDataset"),
        ({"values": "Language_ID;Parameter_ID;Value\na;p;x"}, "separated by ','"),
        ({"values": "Language_ID,Parameter_ID\na,p"}, "Value or Code_ID"),
        ({"values": HEADER}, "no feature with 2 to 30 values"),
        ({"values": f"{HEADER}a,p,x\0"}, "NUL character"),
        ({"values": f"{HEADER},p,x"}, "no Language_ID"),
        ({"values": f"{HEADER}a,p,x,y"}, "line 2 has more cells"),
        ({"values": f'{HEADER}a,p,"x\nb,p,y'}, "Cannot read values.csv"),
        ({"values": f"{HEADER}a,p,x\nb,p,y", "languages": "ID,Latitude\na,95"}, "latitude of 'a' is '95'"),
        ({"values": f"{HEADER}a,p,x\nb,p,y", "languages": "ID,Longitude\na,12°E"}, "decimal degrees"),
    ],
)
def test_bad_tables_are_explained(tmp_path, files, message):
    with pytest.raises(UserError, match=message):
        open_kb(write_files(tmp_path, **files))


@pytest.mark.parametrize("has_metadata", [True, False])
def test_a_table_may_be_zipped_by_itself(tmp_path, has_metadata):
    folder = described(tmp_path / "set")
    if not has_metadata:
        (folder / "cldf-metadata.json").unlink()
        (folder / "daten.tsv").rename(folder / "values.csv").write_text(HEADER + "a,p,x\nb,p,y\n")
    expected, (values,) = table(open_kb(folder)), folder.glob("*.?sv")
    with zipfile.ZipFile(f"{values}.zip", "w") as archive:
        archive.write(values, values.name)
    values.unlink()
    assert (
        expected == table(read_cldf(open_dataset(folder))) == table(read_cldf(open_dataset(zipped(folder), "up.zip")))
    )


def test_a_zip_past_the_limit_or_no_zip_at_all_is_refused(tmp_path, monkeypatch):
    with pytest.raises(UserError, match="not a zip file"):
        open_dataset(io.BytesIO(b"text"), "up.zip")
    monkeypatch.setattr(cldf_tables, "MAX_UNPACKED_BYTES", 100)
    with pytest.raises(UserError, match="unpacked"):
        open_dataset(zipped(write_dataset(tmp_path)), "up.zip")


def test_wals(data_dir):
    kb = open_kb(data_dir / "wals-cldf")
    assert (kb.matrix.shape, (kb.matrix >= 0).sum()) == ((2660, 192), 76_475)
    assert kb.values(kb.cells([("eng", "81A"), ("eng", "6A")])) == ["SVO", "None"]
    assert kb.features[kb.feature_index["81A"]].type == "Word Order"
    assert kb.languages[kb.language_index["eng"]].lineage == ("Indo-European", "Germanic")
    assert kb.languages[kb.language_index["bur"]].isolate
    assert "nan" in kb.language_index


def test_apics_with_glottolog(data_dir):
    kb = open_kb(data_dir / "apics-cldf", glottolog=data_dir / "glottolog")
    assert (kb.matrix >= 0).sum() == 19_067 - 567
    assert kb.languages[kb.language_index["1"]].lineage[:3] == ("Indo-European", "Classical Indo-European", "Germanic")
