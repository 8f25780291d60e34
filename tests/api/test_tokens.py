import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.core.management import call_command
from django.test import Client
from django.utils import timezone
from rest_framework.throttling import SimpleRateThrottle

from annolect.errors import UserError
from annotation.models import Role
from annotation.models.tokens import Token
from annotation.services.people import accounts, invites, membership
from annotation.services.people.joining import invite_find, invite_redeem
from annotation.services.people.members import member_add
from annotation.services.people.tokens import MAX_TOKENS, token_create
from tests.api.support import Api
from tests.cast import add_member, client_for

PAGE = "/account/tokens/"
ENDED = (401, "This token is unknown, expired or revoked.")


def status_with(token):
    return Client().get("/api/me/", headers={"Authorization": f"Bearer {token}"}).status_code


@pytest.fixture
def guest(study):
    link = invites.personal_links(study, role=Role.RESEARCHER)[0]
    return invite_redeem(invite_find(link.split("/")[2])).members.get()


def test_the_page_shows_a_token_once_stores_only_its_digest_and_revokes_it(annotator):
    client = client_for(annotator.user)
    assert PAGE in client.get("/account/").text
    [secret] = re.findall(r"annolect_[\w-]{43}", client.post(PAGE, {"name": "<b>", "days": 30}).text)
    assert status_with(secret) == 200
    page = client.get(PAGE).text
    assert secret[9:] not in page + str(Token.objects.values().get())
    assert "&lt;b&gt;" in page and "Last used" in page
    client.post(f"{PAGE}{Token.objects.get().pk}/revoke/")
    assert status_with(secret) == 401


def test_nobody_revokes_or_sees_anothers_token(annotator, admin):
    ann, adm = Api(annotator), Api(admin)
    number = ann("GET", "/api/me/")["token"]
    assert client_for(admin.user).post(f"{PAGE}{number}/revoke/").status_code == 404
    assert adm.refusal("DELETE", f"/api/me/tokens/{number}/")[0] == 404
    assert number not in [token["id"] for token in adm("GET", "/api/me/")["tokens"]]
    ann("DELETE", f"/api/me/tokens/{number}/")
    assert ann.refusal("GET", "/api/me/") == ENDED


def test_a_cookie_does_not_open_the_api_nor_a_token_the_pages(admin):
    refused = client_for(admin.user).get("/api/studies/")
    assert (refused.status_code, refused["WWW-Authenticate"]) == (401, "Bearer")
    assert Api(admin).client.post(PAGE, {"days": 1}).status_code == 401


ENDINGS = {
    "access revoked": membership.member_revoke,
    "erased": membership.member_erase,
    "link revoked": lambda member: invites.invite_revoke(member.study, member.invites.get().pk),
    "password set": lambda member: accounts.password_set(member.user, "a long new password", username="robin"),
    "expired": lambda member: Token.objects.update(expires=timezone.now() - timedelta(seconds=1)),
    "deactivated": lambda member: User.objects.update(is_active=False),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_token_ends_with_its_owners_sessions(guest, ending):
    api = Api(guest)
    assert api("GET", "")["role"] == "researcher"
    ENDINGS[ending](guest)
    assert api.refusal("GET", "") == ENDED


@pytest.mark.parametrize("ending", [membership.member_revoke, membership.member_erase])
def test_an_accounts_token_loses_one_study_and_keeps_the_others(guest, outsider, ending):
    accounts.password_set(guest.user, "a long new password", username="robin")
    member_add(outsider.study, user=guest.user)
    api = Api(guest)
    ending(guest)
    assert api.refusal("GET", "")[0] == 404
    assert [(study["name"], study["role"]) for study in api("GET", "/api/studies/")["results"]] == [
        ("other", "annotator")
    ]


def test_a_token_follows_its_owners_role(guest):
    api = Api(guest)
    assert api("GET", "items/")["results"] == []
    membership.member_set_role(guest, Role.ANNOTATOR)
    assert api.refusal("GET", "items/") == (403, "This is for the study's researchers.")


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer a b", "Bearer é", "Basic YTpi", "Bearer annolect_x"])
def test_a_malformed_header_is_refused(db, header):
    assert Client().get("/api/me/", headers={"Authorization": header}).status_code == 401


def test_the_command_makes_lists_and_revokes(guest, capsys):
    accounts.server_admin_create("robot")
    call_command("token", "robot", "--create", "--name", "nightly")
    call_command("token", guest.pseudonym, "--study", "pilot", "--create", "--days", "1")
    secrets = capsys.readouterr().out.split()
    call_command("token")
    rows = [line.split("\t") for line in capsys.readouterr().out.splitlines()]
    assert [row[1:4] for row in rows] == [["robot", "nightly", "active"], ["rater-1 in pilot", "", "active"]]
    with pytest.raises(UserError, match="no token number"):
        call_command("token", "robot", "--revoke", rows[1][0])
    call_command("token", "--revoke", rows[0][0])
    assert list(map(status_with, secrets)) == [401, 200]
    with pytest.raises(UserError, match="Name the owner"):
        call_command("token", "--create")


def test_one_person_has_only_so_many_tokens(annotator):
    for _ in range(MAX_TOKENS):
        token_create(annotator.user)
    assert "Revoke one first" in client_for(annotator.user).post(PAGE, {"days": 1}).text


def test_each_person_is_throttled_alone_and_heavy_work_sooner(study, researcher, monkeypatch):
    monkeypatch.setattr(SimpleRateThrottle, "THROTTLE_RATES", {"user": "3/hour", "heavy": "1/hour"})
    api = Api(researcher)
    assert [api.send("GET", "export/", table="items").status_code for _ in range(2)] == [200, 429]
    assert [api.send("GET", "").status_code for _ in range(3)] == [200] * 3
    refused = Api(researcher).send("GET", "")
    assert refused.status_code == 429 and 0 < int(refused["Retry-After"]) <= 3600
    assert Api(add_member(study, "next")).send("GET", "").status_code == 200
