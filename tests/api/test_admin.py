"""What staff do through the API: studies, batches, items, people and results."""

import io
import json
import shutil
import zipfile

import pytest
from django.test import Client

from annotation.models import Study
from annotation.services.people.accounts import server_admin_create
from annotation.tables import FORMATS, read_rows
from tests.api import world
from tests.api.support import Api, file, statements
from tests.cast import add_items, add_member
from tests.inference.support import work_off
from tests.typology.toys import write_dataset

ITEMS = [{"id": f"q/{n}", "prompt": f"Is {n} odd?", "options": ["no", "yes"], "meta": {"n": n % 2}} for n in range(5)]


@pytest.fixture
def api(admin):
    return Api(admin)


def test_a_server_admin_makes_sets_up_and_deletes_a_study(db):
    api = Api(user=server_admin_create("root"))
    assert api("POST", "/api/studies/", name="new", title="New")["role"] == "admin"
    assert api.refusal("POST", "/api/studies/", name="new")[1] == "There is already a study named 'new'."
    changed = api("PATCH", "/api/studies/new/settings/", labels_per_item=3, fault_kinds=["Vague"])
    assert (changed["title"], changed["labels_per_item"], changed["fault_kinds"]) == ("New", 3, ["Vague"])
    assert api.refusal("PATCH", "/api/studies/new/settings/", title="Lost", confidence_map={"low": 2})[0] == 400
    assert api("GET", "/api/studies/new/settings/") == changed
    assert api("DELETE", "/api/studies/new/") == {"finished": True}
    assert not Study.objects.exists()


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ('{"labels_per_iten": 3}', 400, "labels_per_iten: No such field"),
        ('{"labels_per_item": "3"}', 400, "Give a whole number"),
        ('{"labels_per_item": true}', 400, "Give a whole number"),
        ('{"show_verdicts": "no"}', 400, "Give true or false"),
        ('{"fault_kinds": [1]}', 400, "Give a string"),
        ('{"title": "a\\u0000"}', 400, "Null characters"),
        ('{"title": "\\ud800"}', 400, "not valid JSON"),
        ('{"pass_mark": NaN}', 400, "not valid JSON"),
        ("[]", 400, "Expected a dictionary"),
        pytest.param("[" * 100_000, 400, "not valid JSON", id="deep"),
        pytest.param(" " * 2**21, 413, "At most 1.0", id="long"),
    ],
)
def test_bad_json_is_explained(api, body, status, words):
    response = api.client.patch("/api/studies/pilot/settings/", body, "application/json")
    assert response.status_code == status and words in response.json()["detail"]


def test_a_body_is_not_read_before_the_role_is_known(annotator):
    class Unreadable:
        def read(self, *size):
            raise AssertionError("read")

        readline = read

    large = {
        "CONTENT_LENGTH": str(2**31),
        "CONTENT_TYPE": "multipart/form-data; boundary=x",
        "wsgi.input": Unreadable(),
    }
    for client, status in ((Client(enforce_csrf_checks=True), 401), (Api(annotator).client, 403)):
        assert client.generic("POST", "/api/studies/pilot/uploads/", **large).status_code == status


def test_json_items_load_once_and_are_paged_searched_and_found_by_id(api):
    assert api("POST", "batches/", items=ITEMS[:3], name="first")["counts"]["items"]["new"] == 3
    assert api("POST", "batches/", items=ITEMS)["lines"] == ["Items: 2 new, 3 unchanged, 0 conflicting"]
    assert "differ" in api.refusal("POST", "batches/", items=[ITEMS[0] | {"prompt": "Other?"}])[1]
    assert [[item["id"][2] for item in page] for page in api.pages("items/", limit=2)] == [
        ["0", "1"],
        ["2", "3"],
        ["4"],
    ]
    for query, found in [({"search": "3 ODD"}, "3"), ({"field": "n", "value": "1"}, "13"), ({"id": "q/4"}, "4")]:
        assert "".join(item["id"][2] for page in api.pages("items/", limit=1, **query) for item in page) == found


@pytest.mark.parametrize("path", ["items/", "runs/{runs}/predictions/", "people/"])
def test_a_page_takes_the_same_queries_however_long_and_never_counts_or_skips(study, api, path):
    path = path.format(**world.build(study))
    api("GET", path)

    def queries(limit):
        with statements() as made:
            api("GET", path, limit=limit)
        return made

    assert len(queries(1)) == len(queries(3))
    assert not any("OFFSET" in sql or "COUNT(" in sql for sql in queries(3))


def test_a_file_is_uploaded_previewed_mapped_loaded_paused_and_removed(api, study):
    upload = api("POST", "uploads/", file=file("mine.csv", 'nr,frage,right\n007,Is it?,"a, b"\n'))
    assert upload["columns"]["nr"] == ["007"]
    path, how = f"uploads/{upload['id']}/", {"map": ["id=nr", "prompt=frage", "gold=right"], "options": ["a, b", "c"]}
    preview = api("POST", path + "preview/", **how)
    assert (preview["fields"]["right"], preview["counts"]["items"]["new"], study.items.count()) == ("gold", 1, 0)
    assert api("POST", path + "preview/", **how | {"options": ["c", "d"]})["problems"]
    job = api("POST", path + "load/", **how)
    assert api("GET", f"jobs/{job['id']}/")["state"] == "done"
    assert list(study.items.values_list("key", "gold", "options")) == [("007", "a, b", ["a, b", "c"])]

    path = f"batches/{api('GET', 'batches/')['results'][0]['id']}/"
    assert api("PATCH", path, name="Mine")["name"] == "Mine"
    assert api("PATCH", path, paused=True)["state"] == "paused"
    assert api("GET", "work/")["stage"] == "paused"
    assert api("GET", path)["holdings"]["items"] == 1
    assert api("DELETE", path)["finished"] and not study.items.exists()
    assert len(api("GET", "jobs/")["results"]) == 2


def test_the_api_says_how_a_file_was_read_and_takes_each_choice(api, study):
    upload = api("POST", "uploads/", file=file("f.csv", ";u;v;w\nana;x;y;x\nben;x;y;y\n"))
    path = f"uploads/{upload['id']}/"
    assert 'with "layout": "wide" or "layout": "raters-in-rows"' in api("POST", path + "preview/")["problems"][0]
    how = {"layout": "raters-in-rows", "separator": ";", "header_row": 1, "encoding": "ascii", "ignore": ["w"]}
    read = api("POST", path + "preview/", **how)["read"]
    assert (read["separator"], read["raters"], read["unused"]) == ("semicolon", ["ana", "ben"], ["w"])
    assert api("POST", path + "load/", **how)["result"]["read"] == [read]
    assert study.items.count() == 2


def test_a_judges_answers_load_from_a_file_or_from_json(api, study):
    api("POST", "batches/", items=[{"id": "a", "prompt": "Is it?", "options": ["y", "n"], "run": "m", "value": "y"}])
    upload = api("POST", "uploads/", file=file("scores.csv", "item,contradicts\na,0.8\n"))
    assert api("POST", f"uploads/{upload['id']}/load/", judge="one")["result"]["counts"]["judgements"]["new"] == 1
    api("POST", "batches/", items=[{"item": "a", "contradicts": False}], judge="two")
    said = study.judges.order_by("name").values_list("name", "judgements__scores")
    assert list(said) == [("one", {"contradicts": 0.8}), ("two", {})]


def test_a_discarded_upload_is_gone(api, study):
    api("DELETE", f"uploads/{api('POST', 'uploads/', file=file('a.csv', 'id,prompt' + chr(10) + '1,A'))['id']}/")
    assert not study.uploads.exists()


def test_an_uploaded_knowledge_base_is_sampled_and_made_into_a_benchmark(api, study, tmp_path):
    archive = shutil.make_archive(tmp_path / "field", "zip", write_dataset(tmp_path / "cldf", languages=30))
    with (tmp_path / archive).open("rb") as opened:
        assert api("POST", "knowledge-bases/", archive=opened)["name"] == "field"
    assert "field" in api("GET", "knowledge-bases/")["names"]
    assert "valid choice" in api.refusal("POST", "batches/sample/", kb="/etc")[1]
    api("POST", "batches/sample/", kb="field", per_stratum=1)
    api("POST", "batches/benchmark/", kb="field", per_feature=1)
    work_off()
    assert [job["state"] for job in api("GET", "jobs/")["results"]] == ["done", "done"]
    shown = api("GET", "work/")["label"]["facts"]["evidence"]
    stored = api.member.labels.get().item.evidence or {}
    assert [shown.get(key) for key in ("anchors", "feature")] == [stored.get(key) for key in ("anchors", "feature")]


def test_a_disputed_item_is_found_read_and_adjudicated(api, study):
    number = world.build(study)["items"]
    study.items.get(pk=number).labels.create(member=add_member(study, "third"), state="done", answers={"label": "no"})
    path = f"items/{number}/adjudication/"
    api("DELETE", path)
    assert [item["number"] for item in api("GET", "items/", show="unsettled")["results"]] == [number]
    assert "not an option" in api.refusal("PUT", path, value="maybe")[1]
    api("PUT", path, value="no", comment="Even.")
    whole = api("GET", f"items/{number}/")
    assert (whole["item"]["adjudicated"], [label["label"] for label in whole["labels"]]) == ("no", ["yes", "no"])
    assert (whole["predictions"][0]["run"], whole["reviews"][0]["contradicts"]) == ("model", False)


def test_links_are_made_used_and_revoked(api):
    ana, _ = api("POST", "invites/", names=["Ana", "Bo"], role="researcher")["links"]
    [shared] = api("POST", "invites/shared/", limit=1, prolific=True)["links"]
    assert "PROLIFIC_PID" in shared and Client().post(ana).status_code == 302
    links = api("GET", "invites/")["results"]
    assert [(link["name"], link["uses"], link["rater"]) for link in links[:2]] == [
        ("Ana", 1, "rater-2"),
        ("Bo", 0, None),
    ]
    api("POST", f"invites/{links[0]['id']}/revoke/")
    assert Client().post(ana).status_code == 410


def test_a_person_is_promoted_excluded_shut_out_let_back_and_erased(api, admin, annotator):
    path = f"people/{annotator.pk}/"
    assert api("PATCH", path, role="researcher")["role"] == "researcher"
    assert api("PUT", path + "exclusion/", reason="Too fast")["exclusion_reason"] == "Too fast"
    assert not api("DELETE", path + "exclusion/")["excluded"]
    assert api("DELETE", path + "access/")["has_access"] is False
    assert Client().post(api("POST", path + "access/")["links"][0]).status_code == 302
    assert api("GET", path)["person"]["has_access"]
    api("DELETE", path)
    assert [person["id"] for person in api("GET", "people/")["results"]] == [admin.pk]
    assert "last admin" in api.refusal("DELETE", f"people/{admin.pk}/")[1]


def test_an_aid_sheet_comes_back_only_as_a_download(api, annotator):
    path = f"aid-sheets/{api('POST', 'aid-sheets/', file=file('aid.html', '<script>'))['id']}/"
    response = Api(annotator).send("GET", path)
    assert (response.getvalue(), response["Content-Type"]) == (b"<script>", "application/octet-stream")
    api("DELETE", path)
    assert api("GET", "")["aid_sheets"] == []


def test_a_users_table_is_stored_listed_and_removed(api, study):
    add_items(study, 1, meta={"feature": "1A", "domain": "Lexicon", "language": "fin"})
    saved = api("PUT", "tables/visibility/", file=file("hits.csv", "feature,hits\n1A,10\n"))
    assert api("GET", "tables/")["tables"] == [saved] and saved["summary"] == "Matches 1 of 1 features."
    api("DELETE", "tables/visibility/")
    assert not study.analysis_tables.exists()


@pytest.mark.parametrize("format", FORMATS)
def test_an_export_is_streamed_and_reads_back(study, researcher, format, tmp_path):
    world.build(study)
    api = Api(researcher)
    (path := tmp_path / f"labels.{format}").write_bytes(api("GET", "export/", table="labels", format=format))
    assert [(row.values["rater"], row.values["label"]) for row in read_rows(path)] == [("rater-2", "yes")] * 4
    assert api.refusal("GET", "export/", table="labels", names="true")[0] == 403


def test_the_report_comes_in_every_format_and_the_dashboard_counts(study, api):
    world.build(study)
    assert json.loads(api("GET", "report/"))
    assert b"<html" in api("GET", "report/", format="html")
    assert b"\\documentclass" in api("GET", "report/", format="latex", where=f"note={world.SECRET}")
    for format, name in (("xlsx", "xl/workbook.xml"), ("figures", "report.tex")):
        assert name in zipfile.ZipFile(io.BytesIO(api("GET", "report/", format=format))).namelist()
    assert api.refusal("GET", "report/", by="nothing")[0] == 400
    dashboard = api("GET", "dashboard/")
    assert (dashboard["labels"], dashboard["reviews"], dashboard["people"][0]["stage"]) == (4, 4, "up to date")


def test_json_items_take_the_batch_s_question_and_gold_by_position(api, study):
    item = {"id": "a", "prompt": "1 + 1", "options": ["1", "2", "3"], "gold": 1}
    api("POST", "batches/", items=[item], question="What is the sum?", gold_as="from-0")
    assert list(study.items.values_list("question", "gold")) == [("What is the sum?", "2")]


@pytest.mark.parametrize(
    ("fields", "words"),
    [({"prompt": "a\0"}, "NUL"), ({"meta": {"\0": 1}}, "NUL"), ({"deep": json.loads("[" * 300 + "]" * 300)}, "nested")],
)
def test_json_items_keep_to_the_limits_of_a_file(api, study, fields, words):
    status, detail = api.refusal("POST", "batches/", items=[ITEMS[0], ITEMS[1] | fields])
    assert (status, words in detail, "Row 2" in detail, study.items.count()) == (400, True, True, 0)


def test_a_huge_number_in_meta_comes_back(api):
    """PostgreSQL gives it back as a whole number, too long for 64 bits."""
    api("POST", "batches/", items=[ITEMS[0] | {"meta": {"flops": 3.1e23}}])
    assert float(api("GET", "items/")["results"][0]["meta"]["flops"]) == 3.1e23
