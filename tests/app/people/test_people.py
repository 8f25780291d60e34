import pytest
from django.contrib.auth import get_user
from django.contrib.auth.models import User
from django.test import Client

from annolect.errors import UserError
from annotation.models import Label, Review, Revision, Role
from annotation.models.people import Consent
from annotation.models.tokens import Token
from annotation.services.people import invites, membership
from annotation.services.people.accounts import password_set
from annotation.services.people.consent import consent_record
from annotation.services.people.members import member_add
from annotation.services.people.tokens import token_create
from annotation.services.studies.protocol import study_update
from tests.app.people.joining import PASSWORD, browser_of, joined, links_in, path_of, run, seat
from tests.app.work.annotating import Annotator
from tests.cast import add_items, add_member, add_run, client_for


def act(admin, person, do, **more):
    return client_for(admin.user).post(f"{admin.study.url}people/{person.pk}/", {"do": do, **more}, follow=True)


def test_a_new_role_holds_at_once(study, admin, annotator):
    client = client_for(annotator.user)
    act(admin, annotator, "role", role="researcher")
    assert client.get(study.url + "items/").status_code == 200
    run("people", "pilot", annotator, "--role", "annotator")
    assert client.get(study.url + "items/").status_code == 403
    assert "The roles are" in act(admin, annotator, "role", role="owner").text


@pytest.mark.parametrize("do", ["role", "revoke", "erase"])
def test_the_last_admin_stays(study, admin, do):
    membership.member_revoke(add_member(study, "gone", Role.ADMIN))
    assert "last admin" in act(admin, admin, do, role="researcher", confirm=admin.pseudonym).text
    admin.refresh_from_db()
    assert (admin.role, admin.user.is_active, admin.excluded) == ("admin", True, False)
    add_member(study, "heir", Role.ADMIN)
    act(admin, admin, do, role="researcher", confirm=admin.pseudonym)
    assert study.members.filter(role=Role.ADMIN, user__is_active=True).get().name == "heir"


def test_an_admin_who_steps_down_keeps_no_staff_link(study):
    leaver = add_member(study, "leaver", Role.ADMIN)
    (staff,) = invites.personal_links(study, role=Role.ADMIN, issuer=leaver)
    heir = seat(joined(invites.personal_links(study, role=Role.ADMIN)[0]))
    colleague, plain = invites.member_link(heir, issuer=leaver), invites.shared_link(study, issuer=leaver)
    membership.member_set_role(leaver, Role.ANNOTATOR)
    assert [Client().get(link).status_code for link in (staff, colleague, plain)] == [410, 410, 200]


def test_revoking_ends_sessions_and_links_and_a_new_link_resumes(study, admin):
    add_items(study, 3)
    (link,) = invites.personal_links(study)
    browser = joined(link)
    person = seat(browser)
    Annotator(person).label_all(limit=2)
    act(admin, person, "revoke")
    assert not get_user(browser).is_authenticated
    assert Client().post(link).status_code == 410
    assert Label.objects.counted().count() == 2
    assert seat(joined(links_in(act(admin, person, "link"))[0])) == person
    assert not get_user(browser).is_authenticated


def test_an_account_loses_only_the_study_that_revoked_or_erased_it(study, admin, outsider):
    password_set(outsider.user, PASSWORD)
    client = client_for(outsider.user)
    for remove in (membership.member_revoke, membership.member_erase):
        remove(member_add(study, user=outsider.user))
        assert (client.get(study.url).status_code, client.get(outsider.study.url).status_code) == (404, 302)


def test_erasing_someone_who_was_revoked_leaves_no_account(study, admin, researcher):
    password_set(researcher.user, PASSWORD, username="ana@example.org")
    membership.member_revoke(researcher)
    membership.member_erase(researcher)
    assert User.objects.get() == admin.user


def test_exclusion_frees_their_items_and_can_be_undone(study, admin, annotator):
    study_update(study, labels_per_item=1)
    add_items(study, 3)
    Annotator(annotator).label_all()
    assert "Give a reason" in act(admin, annotator, "exclude", reason=" ").text
    assert "Clicked through" in act(admin, annotator, "exclude", reason="Clicked through").text
    assert (Label.objects.counted().count(), {item.places for item in study.items.all()}) == (0, {1})
    run("people", "pilot", annotator, "--include")
    assert (Label.objects.counted().count(), {item.places for item in study.items.all()}) == (3, {0})


def test_erasing_leaves_nothing_of_them_and_everything_of_others(study, admin, annotator):
    study_update(study, labels_per_item=2, consent="May we?")
    add_items(study, 2)
    add_run(study)
    browser = joined(invites.personal_links(study, names=["Ana"])[0])
    leaver = seat(browser)
    for person in (leaver, annotator):
        consent_record(person, 1, agreed=True)
        worker = Annotator(person)
        worker.label_all()
        worker.label(1, "no")
        worker.lock()
        worker.review_all()

    def counts():
        return [model.objects.count() for model in (Label, Review, Revision, Consent)]

    assert "Nothing was changed" in act(admin, leaver, "erase", confirm="yes").text
    assert counts() == [4, 4, 2, 2]
    act(admin, leaver, "erase", confirm=leaver.pseudonym)
    assert counts() == [2, 2, 1, 1]
    assert not (study.invites.exists() or User.objects.filter(pk=leaver.user_id).exists())
    assert not get_user(browser).is_authenticated
    assert {item.places for item in study.items.all()} == {1}


def test_an_admin_reaches_nobody_in_another_study(admin, outsider):
    assert act(admin, outsider, "link").status_code == 404


def test_the_command_lists_links_and_asks_before_erasing(study):
    annotator = seat(joined(invites.shared_link(study)))
    study.members.create(pseudonym="from-file")
    study.batches.create(name="ratings", state="open", source={"raters": ["from-file", "other"]})
    assert [line.split("\t")[2] for line in run("people", "pilot").splitlines()[1:]] == ["open", "from a file"]
    assert seat(joined(path_of(run("people", "pilot", annotator, "--link")))) == annotator
    for args in ([annotator, "--erase"], ["--revoke"], ["nobody", "--revoke"], ["from-file", "--link"]):
        with pytest.raises(UserError):
            run("people", "pilot", *args)
    run("people", "pilot", "from-file", "--erase", "--yes")
    assert (study.members.get(), study.batches.get().source) == (annotator, {"raters": ["other"]})


def test_people_are_found_by_prolific_id(study, admin):
    person = seat(joined(invites.shared_link(study) + "?PROLIFIC_PID=5f0a"))
    page = client_for(admin.user).get(study.url + "people/?find=5f0a").text
    assert (f"people/{person.pk}/" in page, f"people/{admin.pk}/" in page) == (True, False)


@pytest.mark.parametrize("has_password", [False, True])
def test_revoking_a_personal_link_ends_the_access_that_it_gave(study, admin, has_password):
    browser = joined(invites.personal_links(study, role=Role.RESEARCHER)[0])
    if has_password:
        browser.post("/account/", {"username": "ana", "password": PASSWORD, "again": PASSWORD})
    export = study.url + "export/download/?table=labels"
    assert browser.get(export).status_code == 200
    page = client_for(admin.user).post(f"{study.url}people/links/{study.invites.get().pk}/revoke/", follow=True).text
    assert ("has no more access" in page, "access revoked" in page) == (True, True)
    assert browser.get(export).url.startswith("/sign-in/")


def test_a_link_whose_owner_must_stay_is_not_said_to_be_revoked(study):
    browser = joined(invites.personal_links(study, role=Role.ADMIN)[0])
    page = browser.post(f"{study.url}people/links/{study.invites.get().pk}/revoke/", follow=True).text
    assert ("was not revoked" in page, "last admin" in page, study.invites.get().status) == (True, True, "open")


def test_a_new_link_signs_out_whoever_held_the_old_one(study, admin):
    holder = joined(invites.personal_links(study)[0])
    person = seat(holder)
    token_create(person.user)
    (link,) = links_in(act(admin, person, "link"))
    assert (get_user(holder).is_authenticated, Token.objects.get().status) == (False, "ended")
    assert seat(joined(link)) == person


@pytest.mark.parametrize(
    ("meanwhile", "fields"),
    [
        (["--role", "admin"], {"do": "role", "role": "annotator"}),
        (["--revoke"], {"do": "link"}),
        (["--exclude", "Failed the checks"], {"do": "exclude", "reason": "Too fast"}),
    ],
)
def test_an_old_page_about_a_person_undoes_nothing_unseen(study, admin, meanwhile, fields):
    person, browser = seat(joined(invites.shared_link(study))), browser_of(admin.user)
    page = f"{study.url}people/{person.pk}/"
    form = browser.form(page)
    listed = run("people", "pilot", person, *meanwhile)
    assert "Since you opened this page" in browser.post(page, form | fields, follow=True).text
    assert run("people", "pilot", person) == listed
    browser.send(page, **fields)
    assert (run("people", "pilot", person) == listed) == (fields["do"] == "exclude")
