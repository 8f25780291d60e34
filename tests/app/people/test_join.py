import logging.config
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.conf import settings
from django.contrib.auth import get_user
from django.contrib.auth.models import User
from django.core.cache import cache
from django.db import connection
from django.test import Client
from django.utils import timezone

from annolect.errors import UserError
from annotation.models import Role, Study
from annotation.models.people import Invite
from annotation.services.people import invites
from annotation.services.people.accounts import password_set, server_admin_create
from annotation.services.people.joining import LinkError, invite_find, invite_redeem
from annotation.services.people.tokens import token_create
from tests.app.people.joining import PASSWORD, joined, links_in, seat
from tests.cast import client_for

PROLIFIC = "?PROLIFIC_PID=5f0a&STUDY_ID=s1&SESSION_ID=k1"


@pytest.fixture(autouse=True)
def fresh_throttles():
    cache.clear()
    yield
    cache.clear()


def test_a_personal_link_is_one_person_on_every_device(study):
    (link,) = invites.personal_links(study, names=["Ana"], role=Role.RESEARCHER)
    laptop, phone = joined(link), joined(link)
    assert seat(laptop) == seat(phone) == study.members.get()
    assert (seat(phone).name, seat(phone).role) == ("Ana", "researcher")
    assert phone.get(link).url == study.url
    assert phone.get(study.url).url == study.url + "dashboard/"


def test_a_mail_scanner_uses_up_nothing(study):
    for link in (*invites.personal_links(study), invites.shared_link(study, limit=1), invites.first_admin_link()):
        scanner, users = Client(), User.objects.count()
        assert (scanner.head(link).status_code, scanner.get(link).status_code) == (200, 200)
        assert User.objects.count() == users
        assert get_user(joined(link)).is_authenticated


def test_a_token_is_not_stored_logged_or_passed_on(study):
    link = invites.shared_link(study)
    token = link.split("/")[2]
    response = Client().get(link)
    assert token not in str(list(Invite.objects.values())) + response.text
    assert response["Referrer-Policy"] == "strict-origin"
    assert "no-store" in response["Cache-Control"]
    formatter = logging.config.DictConfigurator({}).configure_custom(dict(settings.LOGGING["formatters"]["plain"]))
    line = formatter.format(logging.makeLogRecord({"msg": "Forbidden: %s", "args": (link + PROLIFIC,)}))
    assert line.endswith("Forbidden: /join/[hidden]")


def test_unknown_links_are_throttled_by_address_for_a_minute(study, monkeypatch):
    monkeypatch.setattr("annotation.throttle.time", lambda: 0)
    link = invites.shared_link(study)
    statuses = [Client().get(f"/join/mistyped{n}/").status_code for n in range(31)]
    assert statuses == [404] * 30 + [429]
    assert Client(REMOTE_ADDR="127.0.0.2").get(link).status_code == 200
    monkeypatch.setattr("annotation.throttle.time", lambda: 60)
    assert Client().get(link).status_code == 200


def test_expired_revoked_and_full_links_say_so(study):
    expired, revoked = invites.personal_links(study, 2)
    full = invites.shared_link(study, limit=1)
    first, second, _ = Invite.objects.order_by("pk")
    Invite.objects.filter(pk=first.pk).update(expires=timezone.now() - timedelta(seconds=1))
    invites.invite_revoke(study, second.pk)
    inside = joined(full)
    for link, words in ((expired, "expired"), (revoked, "revoked"), (full, "all the people")):
        for response in (Client().get(link), Client().post(link)):
            assert (response.status_code, words in response.text) == (410, True)
    assert study.members.count() == 1
    assert inside.get(full).url == study.url + "work/"


def test_revoking_a_personal_link_ends_its_sessions_and_a_shared_one_keeps_its_people(study):
    personal, shared = joined(invites.personal_links(study)[0]), joined(invites.shared_link(study))
    for invite in study.invites.all():
        invites.invite_revoke(study, invite.pk)
    assert personal.get(study.url).url.startswith("/sign-in/")
    assert shared.get(study.url).url == study.url + "work/"


def test_a_shared_link_makes_a_person_per_browser_and_never_a_second(study):
    link = invites.shared_link(study)
    one, other = joined(link), joined(link)
    assert seat(one) != seat(other)
    assert one.get(link).url == one.post(link).url == study.url + "work/"
    assert [member.role for member in study.members.all()] == ["annotator"] * 2


def test_someone_from_a_shared_link_can_go_on_elsewhere(study):
    laptop = joined(invites.shared_link(study))
    old, new = (links_in(laptop.post("/account/link/"))[0] for _ in range(2))
    assert seat(joined(new)) == seat(laptop)
    assert Client().get(old).status_code == 404


def test_prolific_ids_are_recorded_and_join_once(study):
    link = invites.shared_link(study, limit=1)
    first = joined(link + PROLIFIC)
    assert seat(first).external == {"PROLIFIC_PID": "5f0a", "STUDY_ID": "s1", "SESSION_ID": "k1"}
    assert seat(joined(link + PROLIFIC)) == seat(first)
    for query in ("?PROLIFIC_PID=5f0a", "?PROLIFIC_PID=5f0a&SESSION_ID=other"):
        assert "already joined" in Client().post(link + query).text
    assert study.members.count() == 1


def test_unfilled_prolific_placeholders_are_no_id(study):
    link = invites.shared_link(study, prolific=True)
    one, other = seat(joined(link)), seat(joined(link))
    assert one != other
    assert one.external == {}


def test_the_next_participant_at_a_computer_is_someone_new_who_cannot_reach_the_last(study):
    link = invites.shared_link(study)
    browser = joined(link + PROLIFIC)
    first = seat(browser)
    browser.post(link + "?PROLIFIC_PID=77aa")
    assert seat(browser) != first
    assert re.findall(r"You are <b>(.*?)</b>", browser.get("/account/").text) == [str(seat(browser))]


def test_a_link_opens_its_own_study_only(study):
    other = Study.objects.create(name="other")
    (link,), shared = invites.personal_links(study), invites.shared_link(other)
    browser = joined(link)
    browser.post(shared, {"as": "account"})
    assert seat(browser).study == other
    assert joined(link).get(other.url).status_code == 404
    assert browser.get(shared).url == other.url + "work/"
    assert other.members.count() == 1
    assert joined(invites.member_link(seat(browser))).get(study.url).status_code == 404


def test_a_link_never_signs_in_an_account(study, outsider):
    password_set(outsider.user, PASSWORD)
    (link,) = invites.personal_links(study)
    client_for(outsider.user).post(link, {"as": "account"})
    member = study.members.get(user=outsider.user)
    holder = Client()
    assert holder.post(link).status_code == 410
    assert not get_user(holder).is_authenticated
    with pytest.raises(UserError, match="has an account"):
        invites.member_link(member)


def test_a_password_shuts_out_whoever_else_held_the_link(study):
    (link,) = invites.personal_links(study, role=Role.RESEARCHER)
    owner, sender = joined(link), joined(link)
    owner.post("/account/", {"username": "ana", "password": PASSWORD, "again": PASSWORD})
    assert get_user(owner).username == "ana"
    assert not get_user(sender).is_authenticated
    assert sender.post(link).status_code == 410


def test_the_first_admin_link_works_once_and_until_there_is_a_password(db):
    stale, link = invites.first_admin_link(), invites.first_admin_link()
    admin = get_user(joined(link))
    assert admin.is_superuser
    assert not admin.has_usable_password()
    assert (Client().post(link).status_code, Client().post(stale).status_code) == (404, 404)
    assert get_user(joined(invites.first_admin_link())) == admin
    unused = invites.first_admin_link()
    password_set(admin, PASSWORD)
    assert invites.first_admin_link() is None
    assert Client().post(unused).status_code == 410


def test_the_first_admin_link_leaves_a_scripts_account_alone(db):
    token_create(server_admin_create("robot"))
    admin = get_user(joined(invites.first_admin_link()))
    assert admin.username == "admin"
    token_create(admin)
    assert get_user(joined(invites.first_admin_link())) == admin


def test_a_server_admin_who_joins_by_an_annotators_link_stays_an_admin(study):
    browser = joined(invites.first_admin_link())
    browser.post(invites.shared_link(study), {"as": "account"})
    assert seat(browser).role == "admin"


def test_people_who_join_together_keep_to_the_limit(transactional_db):
    study = Study.objects.create(name="rush")
    shared, personal = invites.shared_link(study, limit=3), invites.personal_links(study)[0]

    def enter(link):
        try:
            return invite_redeem(invite_find(link.split("/")[2])).pk
        except LinkError:
            return None
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(enter, [shared] * 8)) - {None}) == 3
        assert len(set(pool.map(enter, [personal] * 8))) == 1
    assert study.members.count() == 4
