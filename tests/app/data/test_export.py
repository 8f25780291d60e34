import csv
import io

import openpyxl
import pytest
from django.core.management import call_command

from annotation.models import Label, Review
from annotation.models.judges import Judge, Judgement
from annotation.models.people import Adjudication
from annotation.services.data.exports import export_rows
from annotation.tables import encode_rows
from tests.cast import add_items, add_member, add_run, client_for

URL = "/s/pilot/export/download/"


@pytest.fixture
def answered(study, annotator):
    first, second = add_items(study, 2, meta={"topic": "news"})
    ben = add_member(study, "Ben Okri")
    ben.excluded, ben.external = True, {"PROLIFIC_PID": "p123", "SESSION_ID": "secret"}
    ben.save()
    Label.objects.create(
        item=first, member=annotator, state="done", answers={"label": "no", "confidence": "low"}, comment="=1+1"
    )
    Label.objects.create(item=first, member=ben, state="done", answers={"label": "yes"}, blind=False)
    Label.objects.create(item=second, member=annotator, state="skipped", comment="Unclear")
    Label.objects.create(item=second, member=ben, state="open")
    Adjudication.objects.create(item=first, value="no")
    prediction = add_run(study).predictions.get(item=first)
    Review.objects.create(
        prediction=prediction, member=annotator, state="done", answers={"contradicts": True}, planted="False."
    )


def rows(study, table, *columns, **choices):
    read = csv.DictReader(io.StringIO(b"".join(encode_rows(*export_rows(study, table, **choices), "csv")).decode()))
    return [tuple(row[column] for column in columns) for row in read]


def test_labels_carry_the_users_ids_and_their_marks(study, answered):
    assert rows(
        study, "labels", "item", "rater", "label", "blind", "excluded", "skipped", "adjudicated", "comment"
    ) == [
        ("i0", "rater-1", "no", "true", "false", "false", "no", "'=1+1"),
        ("i0", "rater-2", "yes", "false", "true", "false", "no", ""),
        ("i1", "rater-1", "", "true", "false", "true", "", "Unclear"),
    ]


def test_catch_trials_are_marked(study, answered):
    assert rows(study, "reviews", "item", "run", "contradicts", "catch_trial") == [("i0", "model", "true", "true")]


def test_wide_tables(study, answered):
    assert rows(study, "labels", "item", "label:rater-1", "label:rater-2", "excluded:rater-2", shape="wide") == [
        ("i0", "no", "yes", "true"),
        ("i1", "", "", ""),
    ]
    assert rows(study, "predictions", "item", "value:model", shape="wide") == [("i0", "no"), ("i1", "no")]
    assert rows(study, "items", "id", "meta:topic", shape="wide") == [("i0", "news"), ("i1", "news")]


def test_another_studys_rows_stay_out(study, outsider, answered):
    assert rows(outsider.study, "labels", "item") == []


def test_names_are_for_admins_who_ask(answered, admin, researcher):
    def download(member, **query):
        return client_for(member.user).get(URL, {"table": "labels", **query})

    assert b"Okri" not in download(admin).getvalue()
    named = download(admin, names="on").getvalue()
    assert b"Ben Okri,p123" in named
    assert b"secret" not in named
    assert download(researcher, names="on").status_code == 403


def test_a_download_streams_and_ends_blindness(answered, researcher):
    client = client_for(researcher.user)
    assert "Download labels" in client.get("/s/pilot/export/").text
    response = client.get(URL, {"table": "labels", "format": "xlsx"})
    assert response.streaming
    assert response["Content-Disposition"] == 'attachment; filename="pilot-labels.xlsx"'
    assert openpyxl.load_workbook(io.BytesIO(response.getvalue())).active.max_row == 4
    researcher.refresh_from_db()
    assert not researcher.blind


def test_what_cannot_be_written_is_said_before_the_download_starts(study, researcher):
    add_items(study, 1, prompt="x" * 40_000)
    client = client_for(researcher.user)
    assert "Excel holds at most" in client.get(URL, {"table": "items", "format": "xlsx"}).text
    assert client.get(URL, {"table": "secrets"}).status_code == 400


def test_annotators_and_outsiders_get_nothing(annotator, outsider):
    assert client_for(annotator.user).get(URL, {"table": "items"}).status_code == 403
    assert client_for(outsider.user).get(URL, {"table": "items"}).status_code == 404


def test_the_command_writes_csv_to_stdout_or_the_format_of_its_path(answered, capsysbinary, tmp_path):
    call_command("export", "pilot", "--table", "labels")
    assert capsysbinary.readouterr().out.startswith(b"item,rater,label,confidence,")
    call_command("export", "pilot", "--table", "items", "--out", str(tmp_path / "items.jsonl"))
    assert (tmp_path / "items.jsonl").read_text().startswith('{"id":"i0"')


def test_the_names_in_the_checkers_claims_keep_their_accents(study, answered):
    claim = {"start": 0, "end": 1, "status": "supported", "fact": "Maxakalí has No."}
    checker = Judge.objects.create(study=study, name="checker", kind="checker")
    prediction = Review.objects.get().prediction
    Judgement.objects.create(judge=checker, prediction=prediction, details={"verdict": "supported", "claims": [claim]})
    assert ["Maxakalí" in cell for (cell,) in rows(study, "predictions", "claims")] == [True, False]
