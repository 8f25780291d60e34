import io
import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotation.models import Item, Label, Prediction
from annotation.models.jobs import Job, UploadPart
from annotation.services.data import uploads
from annotation.services.ops.jobs import job_run
from annotation.tables import encode_rows
from tests.app.data.loads import ITEMS
from tests.app.data.own_questions import BETTER, ERROR, FAITHFUL
from tests.cast import client_for
from tests.tables.reading import workbook

PAGE = "/s/pilot/batches/"
COLUMNS, ROWS = ["ID", "Prompt", "Gold"], [("007", "Two\nlines, é", "None"), ("NA", "=1+1", "1")]
FILES = {name: b"".join(encode_rows(COLUMNS, ROWS, name)) for name in ("csv", "jsonl", "xlsx", "parquet")}
FILES["json"] = json.dumps([dict(zip(COLUMNS, row, strict=True)) for row in ROWS]).encode()
FILES["tsv"] = 'ID\tPrompt\tGold\r\n007\t"Two\r\nlines, é"\tNone\r\nNA\t=1+1\t1.0\r\n'.encode("utf-8-sig")


@pytest.fixture
def client(admin):
    return client_for(admin.user)


def upload(client, content, name="items.csv"):
    content = content.encode() if isinstance(content, str) else content
    return client.post(PAGE, {"file": SimpleUploadedFile(name, content)})


@pytest.mark.parametrize("format", FILES)
def test_each_format_is_previewed_and_loaded(client, format):
    url = upload(client, FILES[format], f"items.{format}").url
    assert "Items: 2 new" in client.get(url).text
    assert not Item.objects.exists()
    assert "Done." in client.post(url, follow=True).text
    assert list(Item.objects.order_by("pk").values_list("key", "prompt", "gold")) == ROWS
    assert not UploadPart.objects.exists()


def test_columns_are_mapped_in_the_preview(client):
    url = upload(client, "nr,story,text,ana,ben\n1,It was a dark night.,v2,good,bad\n").url
    choices = {"column_0": "item", "column_1": "prompt", "column_3": "raters", "column_4": "raters", "name": "Stories"}
    assert "Labels: 2 new" in client.post(url, choices | {"check": ""}).text
    assert not Item.objects.exists()
    client.post(url, choices)
    item = Item.objects.get()
    assert (item.key, item.prompt, item.meta, item.batch.name) == (
        "1",
        "It was a dark night.",
        {"text": "v2"},
        "Stories",
    )
    assert dict(Label.objects.values_list("member__pseudonym", "answers__label")) == {"ana": "good", "ben": "bad"}


def test_several_columns_and_a_position_are_chosen_in_the_preview(client):
    url = upload(client, "id,title,body,x,y,answer\n1,Hi,There,good,bad,1\n").url
    columns = {"column_1": "prompt", "column_2": "prompt", "column_3": "options", "column_4": "options"}
    client.post(url, columns | {"gold_as": "from-0", "question": "Good?"})
    item = Item.objects.values_list("prompt", "question", "options", "gold").get()
    assert item == ("title: Hi\n\nbody: There", "Good?", ["good", "bad"], "bad")


def test_two_columns_cannot_be_one_field(client):
    response = client.post(upload(client, ITEMS).url, {"column_0": "gold", "column_4": "gold"})
    assert "is a second column for Gold" in response.text


@pytest.mark.parametrize(
    "content",
    [
        "id,prompt\na,A",
        "id,answer\na,x",
        "id,prompt,options,gold\na,A,x|y,0",
        "ID;Text;Sentiment\n1;Good;pos\n2;Bad;neg",
        "item,rater,mood\na,ana,x",
        "item,rater,label,confidence\na,ana,x,7",
        "id,story,gold\na,It was a dark night.,x\nb,Hm,y",
        "item,topic,ana,ben\na,news,x,y\nb,sport,y,x",
        "id,prompt,options,value\na,A,x|y,z",
        "colour,size\n1,2\n1,2",
    ],
)
def test_the_preview_advises_in_the_pages_own_terms(client, content):
    outcome = client.get(upload(client, content).url, {"table": "items"} if "colour" in content else {}).text
    assert "This cannot be loaded yet." in outcome
    assert " --" not in outcome
    assert " disabled>Load<" in outcome


def test_an_unreadable_file_is_named_in_the_preview(client):
    assert "This is a PDF" in client.get(upload(client, b"%PDF-1.7").url).text


def test_the_web_process_unpacks_no_file(client, monkeypatch):
    monkeypatch.setattr("annotation.tables.files.readers._read", None)
    url = upload(client, FILES["xlsx"], "items.xlsx").url
    assert "Items: 2 new" in client.get(url).text
    assert "Done." in client.post(url, follow=True).text


def test_a_reader_that_dies_or_hangs_is_a_problem_of_the_file(client, monkeypatch):
    monkeypatch.setattr("annotation.tables.files.samples.SECONDS", 0.001)
    assert "needs too much memory or time" in client.get(upload(client, FILES["xlsx"], "items.xlsx").url).text


def test_a_small_file_that_unpacks_to_much_goes_to_the_worker(client):
    rows = [(f"i{n}", "long " * 6000, str(n % 2)) for n in range(500)]
    url = upload(client, b"".join(encode_rows(COLUMNS, rows, "parquet")), "items.parquet").url
    assert "The first rows are sound" in client.get(url).text
    assert "Waiting for a worker" in client.post(url, follow=True).text


def test_a_big_file_goes_in_parts_to_a_worker_and_is_kept_if_it_fails(client, monkeypatch):
    monkeypatch.setattr(uploads, "PART_BYTES", 16)
    monkeypatch.setattr(uploads, "QUICK_BYTES", 0)
    url = upload(client, "id,prompt\na,A\nb,B\nc,C").url
    assert UploadPart.objects.count() == 2
    for choices, outcome in (({}, "Back to the preview"), ({"options": "x, y"}, "Items: 3 new")):
        job_url = client.post(url, choices).url
        assert not Item.objects.exists()
        job_run(Job.objects.latest("pk").pk, 0)
        assert outcome in client.get(job_url).text


def test_markup_in_a_file_and_its_name_stays_text(client):
    url = upload(client, "id,prompt,options,<b>x\n<b>a,<b>p,<b>1|2,<b>v\n", "<b>.csv").url
    for response in (client.get(url), client.post(url, follow=True), client.get(PAGE)):
        assert "<b>" not in response.text
        assert "&lt;b&gt;" in response.text


def test_a_discarded_file_is_gone(client):
    url = upload(client, ITEMS).url
    client.post(url, {"discard": ""})
    assert (client.get(url).status_code, UploadPart.objects.count()) == (404, 0)


def test_only_this_studys_admins_upload(client, researcher, outsider):
    url = upload(client, ITEMS).url
    assert upload(client_for(researcher.user), ITEMS).status_code == 403
    assert client_for(outsider.user).post(url.replace("pilot", "other")).status_code == 404


def test_a_jobs_page_answers_as_soon_as_the_job_ends(client, monkeypatch):
    monkeypatch.setattr(uploads, "QUICK_BYTES", 0)
    job_url = client.post(upload(client, ITEMS).url).url
    assert "Waiting for a worker" in client.get(job_url).text
    monkeypatch.setattr("annotation.services.ops.jobs.time.sleep", lambda _: job_run(Job.objects.get().pk, 0))
    assert "Items: 2 new" in client.get(job_url, headers={"HX-Request": "true"}).text


def test_how_the_file_was_read_is_shown_and_can_be_set(client):
    url = upload(client, "Owner;Maria\nNr;Satz\n1;да или нет, я не знаю\n2;это так, а не иначе\n".encode("cp1251")).url
    page = client.get(url).text
    assert "could be the header. Say which under “Header row”." in page
    choices = {"header_row": 2, "encoding": "Windows-1251", "column_1": "prompt", "options": "x, y"}
    page = client.post(url, choices | {"check": ""}).text
    assert "CSV in Windows-1251, separated by semicolons, header in row 2. Layout: long" in page
    assert "header in row 2" in client.post(url, choices, follow=True).text
    assert Item.objects.earliest("pk").prompt == "да или нет, я не знаю"


def test_a_sheet_is_chosen_in_the_preview(client):
    workbook(A=[["id", "text"], ["a", "A"]], B=[["id", "text"], ["b", "B"]]).save(content := io.BytesIO())
    url = upload(client, content.getvalue(), "f.xlsx").url
    assert '<option value="B">' in client.get(url).text
    client.post(url, {"sheet": "B", "options": "x, y"})
    assert Item.objects.get().key == "b"


def test_the_choices_are_kept_after_a_reload_and_after_a_failed_load(client):
    url = upload(client, "nr,story,truth\n1,It was a dark night.,x\n").url
    choices = {"column_1": "prompt", "name": "Stories", "options": "y, z"}
    for how in ({"check": ""}, {}):
        client.post(url, choices | how)
        page = client.get(url).text
        assert '<option value="prompt" selected>' in page and 'value="Stories"' in page
    assert not Item.objects.exists()


def test_choices_made_for_other_columns_are_not_applied(client):
    url = upload(client, ITEMS).url
    response = client.post(url, {"columns": "of another header row", "column_4": "prompt"})
    assert (response.status_code, Item.objects.count()) == (200, 0)
    assert '"prompt" selected' not in response.text


@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_the_preview_speaks_of_the_studys_questions_and_loads_a_judge(client, study, format):
    study.questions = {"review": [FAITHFUL, ERROR, BETTER]}
    study.save()
    outputs = b"".join(encode_rows(["id", "prompt", "run", "output"], [("a", "Sum up.", "m", " So.\r\n")], format))
    client.post(upload(client, outputs, f"outputs.{format}").url)
    assert Prediction.objects.get().rationale == " So.\r\n"
    url = upload(client, "item,run,error\na,m,0.9\n").url
    page = client.get(url).text
    assert "name it under “Judge”" in page and "Review: error" in page and "Other run" in page
    assert "contradicts" not in page
    assert "Judgements: 1 new" in client.post(url, {"judge": "j"}, follow=True).text
    assert study.judges.get().judgements.get().scores == {"error": 0.9}
