import json
from unittest.mock import Mock

import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile

from annolect.errors import UserError
from annotation.forms.studies.protocol import GROUPS, SettingsForm
from annotation.models import Item, Label, Study
from annotation.models.items import shuffle_key
from annotation.services.ops.jobs import job_run
from annotation.services.people.accounts import password_set
from annotation.services.people.invites import shared_link
from annotation.services.studies import protocol
from annotation.services.studies.protocol import SETTINGS, SettingError, study_update
from tests.app.people.joining import PASSWORD, joined, run, seat
from tests.app.work.annotating import Annotator
from tests.cast import add_items, add_run, client_for
from tests.inference.support import work_off


def fields_of(form):
    return {bound.name: bound.value() for bound in form if bound.value() is not None}


def save(admin, tab=None, **changes):
    """Saves the changes from a `tab` that was opened earlier, or else from a fresh one."""
    fields = (tab or fields_of(SettingsForm(admin.study))) | changes
    response = client_for(admin.user).post(admin.study.url + "settings/", fields)
    admin.study.refresh_from_db()
    return response


def test_every_field_of_the_protocol_can_be_set():
    fields = {field.name for field in Study._meta.concrete_fields} - {
        "id",
        "name",
        "created",
        "joined",
        "consent_version",
        "reading_aids_varied",
        "previewed",
        "design",
    }
    assert (
        fields
        == set(SETTINGS) - {"fault_kinds"}
        == {"questions", *(name for names in GROUPS.values() for name in names)}
    )


def test_fault_kinds_are_the_options_of_the_standard_question(study):
    assert study_update(study, fault_kinds=["Wrong", "", " Vague ", "Wrong"]).fault_kinds == ["Wrong", "Vague"]
    assert "kinds" not in study_update(study, fault_kinds=[]).questionnaire.by_key
    assert study_update(study, fault_kinds=["Back"]).questionnaire.review[1].options == ("Back",)


def test_the_page_saves_settings_and_saving_again_changes_nothing(study, admin):
    save(admin, confidence_map="0.5, 0.7 0.9", consent="a\r\nb")
    assert study.confidence_map == {"low": 0.5, "medium": 0.7, "high": 0.9}
    before = Study.objects.values().get()
    assert save(admin).status_code == 302
    assert Study.objects.values().get() == before


@pytest.mark.parametrize(
    "bad", [{"labels_per_item": 0}, {"pass_mark": 80}, {"confidence_map": "0.9 0.5 0.1"}, {"confidence_map": "a"}]
)
def test_a_bad_setting_saves_nothing_and_keeps_what_was_typed(study, admin, bad):
    page = save(admin, guidelines="Long in the writing", **bad).text
    assert f'id="id_{next(iter(bad))}_error"' in page
    assert ("Long in the writing" in page, study.guidelines) == (True, "")


@pytest.mark.parametrize(
    "bad",
    [
        {"name": "x"},
        {"catch_share": float("nan")},
        {"hold_minutes": None},
        {"title": None},
        {"seed": 2**40},
        {"guidelines": "\0"},
        {"fault_kinds": "one"},
        {"confidence_map": {"low": 0.1}},
    ],
)
def test_the_service_checks_values_too(study, bad):
    with pytest.raises(SettingError):
        study_update(study, **bad)


def test_a_new_number_of_labels_reaches_the_pool(study, admin, annotator):
    add_items(study, 2)
    Annotator(annotator).label_all()
    save(admin, labels_per_item=3)
    assert {item.places for item in study.items.all()} == {2}


def test_a_worker_does_a_large_studys_long_work(study, admin, monkeypatch):
    monkeypatch.setattr(protocol, "LARGE", 1)
    add_items(study, 2)
    save(admin, labels_per_item=3)
    job_run(study.jobs.get().pk, 0)
    assert {item.places for item in study.items.all()} == {3}
    client_for(admin.user).post(study.url + "settings/delete/", {"name": "pilot"})
    job_run(study.jobs.latest("pk").pk, 0)
    assert not Study.objects.exists()


def test_a_worker_finishes_a_change_that_was_cut_short(study, monkeypatch):
    add_items(study, 2)
    study_update(study, labels_per_item=2)
    assert not study.jobs.exists()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(protocol, "places_recount", Mock(side_effect=KeyboardInterrupt))
        run("study", "pilot", "--labels-per-item", 3)
    work_off()
    assert {item.places for item in study.items.all()} == {3}


def test_the_seed_changes_until_someone_starts(study, annotator):
    add_items(study, 3)
    study_update(study, seed=7)
    assert all(item.shuffle == shuffle_key(7, item.key) for item in study.items.all())
    Annotator(annotator).get()
    with pytest.raises(SettingError, match="have started"):
        study_update(study, seed=8)


def test_deleting_takes_the_name_and_spares_accounts_and_other_studies(study, admin, outsider):
    for one in (study, outsider.study):
        add_items(one, 2)
        add_run(one)
    Annotator(seat(joined(shared_link(study)))).label_all()
    password_set(admin.user, PASSWORD)
    client = client_for(admin.user)
    assert "2 labels" in client.post(study.url + "settings/delete/", {"name": "other"}).text
    client.post(study.url + "settings/delete/", {"name": "pilot"})
    assert (Study.objects.get(), Item.objects.count(), Label.objects.count()) == (outsider.study, 2, 0)
    assert set(User.objects.all()) == {admin.user, outsider.user}


def test_the_command_makes_changes_and_deletes(db, tmp_path):
    text = tmp_path / "guide.md"
    text.write_text("Écoutez\n", encoding="utf-8")
    options = ["--labels-per-item", 3, "--guidelines", text, "--attach", text, "--show-verdicts"]
    made = json.loads(run("study", "new", "--create", *options))
    assert (made["labels_per_item"], made["guidelines"], made["aid_sheets"]) == (3, "Écoutez", ["guide.md"])
    changed = json.loads(run("study", "new", "--labels-per-item", "", "--detach", "guide.md"))
    assert changed == made | {"labels_per_item": None, "aid_sheets": []}
    for args in (["new", "--create"], ["new", "--delete"], ["new", "--round-size", "x"], ["a b", "--create"]):
        with pytest.raises(UserError):
            run("study", *args)
    assert run("study") == "new\t\n"
    run("study", "new", "--delete", "--yes")
    assert run("study") == ""


def test_an_old_tab_saves_only_what_was_changed_in_it(study, admin):
    tab = fields_of(SettingsForm(study))
    newer = {"consent": "May we?", "guidelines": "Newer", "labels_per_item": 3, "show_verdicts": True}
    study_update(study, **newer, fault_kinds=["Vague"], confidence_map={"low": 0.1, "medium": 0.5, "high": 0.9})
    before = Study.objects.values().get()
    for _ in range(2):
        assert save(admin, tab, title="Mine").status_code == 302
    assert Study.objects.values().get() == before | {"title": "Mine"}


def test_a_field_that_two_people_changed_loses_neither_text(study, admin):
    tab = fields_of(SettingsForm(study))
    study_update(study, guidelines="Their words", labels_per_item=3)
    reply = save(admin, tab, guidelines="My words", title="Mine")
    assert (reply.status_code, study.guidelines, study.title) == (409, "Their words", "")
    assert all(text in reply.text for text in ("Their words", "My words", 'value="Mine"', 'value="3"'))


def test_a_page_that_does_not_say_what_it_showed_overwrites_nothing(study, admin):
    tab = fields_of(SettingsForm(study)) | {"shown": ""}
    study_update(study, consent="May we?")
    assert (save(admin, tab).status_code, study.consent) == (409, "May we?")


@pytest.mark.parametrize(
    ("content", "labels"), [(bytes(2**21), 3), (b"text", 0), (b"", 3)], ids=["both", "sheet", "settings"]
)
def test_saving_settings_attaches_a_chosen_sheet_and_says_what_became_of_each(study, admin, content, labels):
    fields = fields_of(SettingsForm(study)) | {"labels_per_item": labels, "file": SimpleUploadedFile("a.txt", content)}
    page = client_for(admin.user).post(study.url + "settings/", fields, follow=True).text
    assert ("a.txt is attached" in page) == study.aid_sheets.exists() == bool(content)
    assert ("No aid sheet was attached" in page) == (not content)
    assert ("settings are saved" in page) == Study.objects.filter(labels_per_item=3).exists() == bool(labels)
