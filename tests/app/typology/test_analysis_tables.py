import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from annolect.errors import UserError
from annotation.services.typology.analyses import table_save, tables_of
from tests.cast import add_items, add_run, client_for

URL = "/s/pilot/report/tables/"
HITS = "feature,hits\n0A,10\nFeature 1,200\n"


@pytest.fixture(autouse=True)
def items(study):
    items = add_items(study, 20)
    for n, item in enumerate(items):
        language = {"language": f"l{n % 2}", "glottocode": f"lang000{n % 2}", "iso": ["nan", "fin"][n % 2]}
        item.meta = {"feature": f"{n // 2}A", "feature_name": f"Feature {n // 2}", "domain": "Lexicon", **language}
        item.save()


@pytest.fixture
def file(tmp_path):
    def write(text):
        (path := tmp_path / "mine.csv").write_text(text)
        return path

    return write


def _upload(member, kind, text):
    data = {"kind": kind, f"{kind}-file": SimpleUploadedFile("<b>mine.csv", text.encode())}
    return client_for(member.user).post(URL, data, follow=True)


def test_the_command_stores_lists_and_removes(study, file, capsys):
    call_command("tables", "pilot", "--visibility", file(HITS))
    call_command("tables", "pilot", "--predictors", file("iso,vitality,tokens\nnan,safe,5\nzzz,safe,\n"))
    assert capsys.readouterr().out.splitlines()[-2:] == [
        "visibility: mine.csv. Matches 2 of 10 features.",
        "predictors: mine.csv. Matches 1 of 2 languages. Predictors: vitality (category), tokens (number).",
    ]
    call_command("tables", "pilot", "--remove", "visibility")
    assert list(tables_of(study)) == ["predictors"]


def test_stored_tables_reach_the_report(study, file, capsys):
    add_run(study)
    table_save(study, "visibility", file(HITS))
    table_save(study, "predictors", file("glottocode,tokens\nlang0001,5\n"))
    call_command("report", "pilot", "--format", "json")
    report = json.dumps(json.loads(capsys.readouterr().out))
    assert "hits for 2 of 10 features" in report
    assert "matches 1 of 2 languages" in report


@pytest.mark.parametrize(
    ("kind", "text", "message"),
    [
        ("visibility", "feature,size\n0A,1\n", "needs the columns feature"),
        ("visibility", "feature,hits\n0A,1\n1A,many\n", "Row 3, column 'hits': 'many' is not a plain number"),
        ("visibility", "feature,hits\n0A,inf\n", "is not a plain number"),
        ("visibility", "feature,hits\n0A,-1\n", "is negative"),
        ("visibility", "feature,hits\n0A,1\n0a,2\n", "'0a' is listed twice"),
        ("visibility", "feature,hits\n9Z,1\n", "matches none of the study's features"),
        ("predictors", "language,size\nFinnish,1\n", "needs a column glottocode or iso"),
        ("predictors", 'iso,size\nfin,"12,345"\nnan,7\n', "'12,345' is not a plain number"),
        ("predictors", "iso," + ",".join(f"p{n}" for n in range(31)) + "\nfin" + ",1" * 31, "The limit is 30"),
        ("predictors", "iso,size\n", "no rows"),
    ],
)
def test_a_bad_table_is_explained_and_the_old_one_stays(study, file, kind, text, message):
    table_save(study, "visibility", file(HITS))
    with pytest.raises(UserError, match=message):
        table_save(study, kind, file(text))
    assert {name: len(table) for name, table in tables_of(study).items()} == {"visibility": 2}


def test_a_study_of_other_items_takes_no_tables(outsider, file):
    with pytest.raises(UserError, match="no benchmark items"):
        table_save(outsider.study, "visibility", file(HITS))


def test_an_admin_uploads_and_removes_on_the_page(study, admin):
    page = _upload(admin, "visibility", HITS).text
    assert "Matches 2 of 10 features." in page
    assert "&lt;b&gt;mine.csv" in page
    assert "is not a plain number" in _upload(admin, "visibility", "feature,hits\n0A,many\n").text
    client_for(admin.user).post(URL, {"kind": "visibility", "remove": ""})
    assert tables_of(study) == {}


def test_a_researcher_may_look_and_others_may_not(study, researcher, annotator, outsider):
    assert client_for(researcher.user).get(URL).status_code == 200
    refused = [_upload(member, "visibility", HITS).status_code for member in (researcher, annotator, outsider)]
    assert (refused, tables_of(study)) == ([403, 403, 404], {})
