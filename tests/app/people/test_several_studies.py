"""One browser in several studies, and gathering them into one account."""

import re

import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.models import Label, Role, Study
from annotation.services.people import invites, membership
from annotation.services.people.accounts import password_set
from tests.app.people.joining import PASSWORD, Browser, browser_of, joined, links_in, seat
from tests.cast import add_items, add_run

NEW = {"username": "ana", "password": PASSWORD, "again": PASSWORD}


@pytest.fixture
def second(db):
    return Study.objects.create(name="second")


def join(browser, study, role=Role.ANNOTATOR):
    (link,) = invites.personal_links(study, role=role)
    assert browser.send(link).status_code == 302
    return link


def reached(browser):
    """The studies that the browser is let into."""
    return {study.name for study in Study.objects.all() if browser.get(study.url + "guidelines/").status_code == 200}


def signed_in_as_ana():
    browser = Browser()
    browser.send("/sign-in/", username="ana", password=PASSWORD)
    return browser


def test_a_page_of_the_first_study_still_saves_after_joining_a_second(study, second):
    add_items(study, 2)
    browser = Browser()
    join(browser, study)
    page, in_flight = browser.form(study.url + "work/"), browser.without_reply()
    join(browser, second)
    assert browser.post(study.url + "work/label/1/", page | {"value": "yes", "confidence": "high"}).status_code == 200
    assert Label.objects.counted().get().member == study.members.get()
    assert (reached(browser), reached(in_flight)) == ({"pilot", "second"}, {"pilot"})
    assert all(one.url in browser.get("/").text for one in (study, second))
    browser.send("/account/", to="/sign-out/")
    assert reached(browser) == reached(in_flight) == set()


def test_a_second_study_costs_no_query(study, second):
    browser = Browser()

    def queries(one):
        with CaptureQueriesContext(connection) as captured:
            assert browser.get(one.url + "guidelines/").status_code == 200
        return len(captured)

    join(browser, study)
    alone = queries(study)
    join(browser, second)
    assert queries(study) == queries(second) == alone


def test_each_study_keeps_its_own_role_and_blindness(study, second):
    add_items(second, 2)
    add_run(second)
    browser = Browser()
    join(browser, study, Role.ADMIN)
    join(browser, second)
    assert browser.get(study.url + "items/").status_code == 200
    assert browser.get(second.url + "items/?study=pilot").status_code == 403
    assert (study.members.get().blind, second.members.get().blind) == (False, True)
    large = SimpleUploadedFile("large.pdf", bytes(2**21))
    browser.send(study.url + "settings/", to=study.url + "settings/aid-sheets/", file=large)
    assert study.aid_sheets.exists()


@pytest.mark.parametrize("end", [membership.member_revoke, membership.member_erase, invites.member_link])
@pytest.mark.parametrize("ended", ["pilot", "second"])
def test_a_study_signs_the_browser_out_of_itself_alone(study, second, end, ended):
    browser = Browser()
    join(browser, study)
    join(browser, second)
    end(Study.objects.get(name=ended).members.get())
    assert reached(browser) == {"pilot", "second"} - {ended}


def test_a_session_as_the_first_release_stored_it_reaches_both_studies(study, second):
    earlier, later = (seat(joined(invites.shared_link(one))).user for one in (study, second))
    browser = browser_of(later)
    session = browser.session
    session["guests"] = {str(earlier.pk): earlier.get_session_auth_hash()}
    session.save()
    assert reached(browser) == {"pilot", "second"}


def test_each_study_has_its_own_personal_link_and_tokens(study, second):
    browser = Browser()
    join(browser, study)
    join(browser, second)
    for one in (study, second):
        (link,) = links_in(browser.send("/account/", to=f"/account/link/?study={one.name}"))
        assert reached(joined(link)) == {one.name}
        browser.send(f"/account/tokens/?study={one.name}", days=1)
        assert one.members.get().user.tokens.count() == 1
    assert reached(browser) == {"pilot", "second"}
    assert browser.send("/account/", to="/account/link/?study=gone").status_code == 400


def test_a_first_password_gathers_the_browsers_studies(study, second):
    browser = Browser()
    links = [join(browser, study, Role.RESEARCHER), join(browser, second)]
    elsewhere = joined(links[1])
    browser.send("/account/", **NEW)
    assert reached(browser) == reached(signed_in_as_ana()) == {"pilot", "second"}
    assert [member.role for member in User.objects.get().members.order_by("pk")] == ["researcher", "annotator"]
    assert (reached(elsewhere), [Browser().get(link).status_code for link in links]) == (set(), [410, 410])


def test_a_study_that_was_left_out_can_be_added_later(study, second):
    browser = Browser()
    join(browser, study, Role.RESEARCHER)
    link = join(browser, second)
    (box,) = re.findall(r'name="(leave_out_\d+)"', browser.get("/account/").text)
    browser.send("/account/", **NEW, **{box: "on"})
    assert (reached(browser), reached(signed_in_as_ana())) == ({"pilot", "second"}, {"pilot"})
    assert "Add this study to the account ana" in browser.get(link).text
    for _ in range(2):
        assert browser.send("/account/", to="/account/studies/?study=second").url == "/account/"
    assert reached(signed_in_as_ana()) == {"pilot", "second"}


def test_a_study_joined_on_another_device_is_added_by_its_link(study, second):
    laptop, phone = Browser(), Browser()
    join(laptop, study, Role.RESEARCHER)
    link = join(phone, second, Role.RESEARCHER)
    place = second.members.get()
    laptop.send("/account/", **NEW)
    laptop.send(link, **{"as": "account"})
    assert second.members.get(user__username="ana") == place
    assert (reached(laptop), reached(phone)) == ({"pilot", "second"}, set())


def test_an_account_takes_no_second_place_in_a_study(study, researcher):
    password_set(researcher.user, PASSWORD)
    link = join(Browser(), study)
    assert "already has a place" in browser_of(researcher.user).send(link, **{"as": "account"}).text
    assert researcher.user.members.get() == researcher


def test_a_server_admin_who_tried_a_link_signs_in_as_an_admin(study):
    User.objects.create_superuser("root", password=PASSWORD)
    browser = Browser()
    join(browser, study)
    browser.send("/sign-in/", username="root", password=PASSWORD)
    assert browser.get(study.url + "settings/").status_code == 200
