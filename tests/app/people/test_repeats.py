"""A form that is sent twice acts once."""

import re

import pytest
from django.contrib.auth.models import User
from django.test import Client

from annotation.models.people import Invite, Submission
from annotation.models.tokens import Token
from annotation.services.people import invites, membership
from tests.app.people.joining import PASSWORD, Browser, browser_of, joined, links_in, seat

PERSONAL = {"make": "personal", "personal-count": 3, "personal-role": "annotator", "personal-days": 30}


@pytest.fixture
def root(db):
    return browser_of(User.objects.create_superuser("root", password=PASSWORD))


@pytest.mark.parametrize(
    ("page", "fields"),
    [
        ("/s/pilot/people/", PERSONAL),
        ("/s/pilot/people/", {"make": "shared", "shared-days": 30}),
        ("/s/pilot/people/{}/", {"do": "link"}),
        ("/accounts/", {"do": "link", "username": "root"}),
    ],
)
def test_reloading_new_links_shows_the_same_ones(root, annotator, page, fields):
    annotator.user.set_unusable_password()
    annotator.user.save()
    page = page.format(annotator.pk)
    form = root.form(page) | fields
    first = root.post(page, form)
    stored = list(Invite.objects.values())
    again = root.post(page, form)
    assert links_in(first) == links_in(again) and len(set(links_in(first))) == len(stored) > 0
    assert list(Invite.objects.values()) == stored
    assert ["sent before" in reply.text for reply in (first, again)] == [False, True]
    assert not any(link.split("/")[2] in str([stored, *Submission.objects.values()]) for link in links_in(first))
    assert set(links_in(root.send(page, **fields))).isdisjoint(links_in(first))


def test_a_reload_neither_signs_out_nor_revives_a_link(root, study):
    person = seat(joined(invites.shared_link(study)))
    page = f"{study.url}people/{person.pk}/"
    form = root.form(page) | {"do": "link"}
    (link,) = links_in(root.post(page, form))
    owner = joined(link)
    root.post(page, form)
    assert seat(owner) == person
    person.refresh_from_db()
    invites.member_link(person)
    reloaded = root.post(page, form)
    assert (links_in(reloaded), "used or replaced" in reloaded.text) == ([], True)
    assert Client().get(link).status_code == 404


def test_reloading_a_new_token_shows_the_same_one_until_it_is_revoked(root):
    form = root.form("/account/tokens/") | {"days": 30}

    def shown():
        return re.findall(r"annolect_[\w-]{43}", root.post("/account/tokens/", form).text)

    (secret,) = shown()
    assert shown() == [secret]
    assert Client().get("/api/me/", headers={"Authorization": f"Bearer {secret}"}).status_code == 200
    Token.objects.get().delete()
    assert (shown(), Token.objects.count()) == ([], 0)


def test_ones_own_new_link_keeps_this_browser_in_even_if_the_reply_is_lost(study):
    (link,) = invites.personal_links(study)
    browser, other = browser_of(seat(joined(link)).user), joined(link)
    form = browser.form("/account/")
    lost = links_in(browser.without_reply().post("/account/link/", form))
    assert links_in(browser.post("/account/link/", form)) == lost != []
    assert other.get(study.url).url.startswith("/sign-in/")


@pytest.mark.parametrize("query", ["", "?PROLIFIC_PID=5f0a"])
@pytest.mark.parametrize("reply_arrives", [False, True])
def test_start_pressed_twice_takes_one_place(study, query, reply_arrives):
    link, browser = invites.shared_link(study, limit=1) + query, Browser()
    form = browser.form(link)
    (browser if reply_arrives else browser.without_reply()).post(link, form)
    assert browser.get(link).status_code == (302 if reply_arrives else 200)
    assert browser.post(link, form).status_code == 302
    assert (seat(browser), study.invites.get().uses) == (study.members.get(), 1)


@pytest.mark.parametrize("leaves", ["signs out", "is revoked", "gets a new link"])
def test_the_next_person_at_a_computer_starts_afresh(study, leaves):
    link, browser = invites.shared_link(study), Browser()
    browser.send(link)
    first = seat(browser)
    if leaves == "signs out":
        browser.send("/account/", to="/sign-out/")
    else:
        (membership.member_revoke if leaves == "is revoked" else invites.member_link)(first)
    browser.send(link)
    assert seat(browser) != first
