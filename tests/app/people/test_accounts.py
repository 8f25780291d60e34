from io import StringIO

import pytest
from axes.models import AccessAttempt
from django.apps import apps
from django.contrib.auth import get_user
from django.contrib.auth.models import User
from django.db.migrations.loader import MigrationLoader
from django.test import Client

from annolect.errors import UserError
from annotation.models import Role, Study
from annotation.services.people.accounts import password_set
from annotation.services.people.invites import first_admin_link, personal_links
from tests.app.people.joining import PASSWORD, joined, links_in, path_of, run, seat
from tests.cast import client_for

NEW = {"username": "root", "password": "quiet-maple-harbour", "again": "quiet-maple-harbour"}


@pytest.fixture
def root(db):
    return User.objects.create_superuser("root", password=PASSWORD)


def sign_in(password=PASSWORD, query="", username="root"):
    client = Client()
    return client, client.post("/sign-in/" + query, {"username": username, "password": password})


def test_the_first_admin_sets_a_password_signs_out_and_comes_back(db):
    client = joined(first_admin_link())
    assert "Set a password" in client.get("/").text
    client.post("/account/", NEW)
    client.post("/sign-out/")
    assert not get_user(client).is_authenticated
    assert get_user(sign_in(NEW["password"])[0]).is_superuser


@pytest.mark.parametrize(
    ("onward", "expected"),
    [("/s/x/items/", "/s/x/items/"), ("//elsewhere.example/", "/"), ("https://elsewhere.example/", "/"), ("home", "/")],
)
def test_signing_in_leads_on_within_the_site_only(root, onward, expected):
    assert sign_in(query=f"?next={onward}")[1].url == expected


def test_wrong_passwords_lock_that_name_out_until_the_password_is_reset(root, monkeypatch):
    User.objects.create_user("colleague", password=PASSWORD)
    statuses = [sign_in("wrong")[1].status_code for _ in range(8)]
    assert statuses == [200] * 7 + [429]
    assert "ten minutes" in sign_in()[1].text
    assert sign_in(username="colleague")[1].status_code == 302
    monkeypatch.setattr("sys.stdin", StringIO(NEW["password"] + "\n"))
    run("account", "root", "--password")
    assert sign_in(NEW["password"])[1].status_code == 302


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"current": "wrong"}, "not your password"),
        ({"again": "other"}, "differ"),
        ({"password": "short", "again": "short"}, "too short"),
        ({"username": "TAKEN"}, "is taken"),
        ({"username": "guest:1"}, "letters, digits"),
    ],
)
def test_a_bad_change_of_password_is_explained(root, change, words):
    User.objects.create_user("taken")
    assert words in client_for(root).post("/account/", NEW | {"current": PASSWORD} | change).text
    assert User.objects.get(username="root").check_password(PASSWORD)


def test_a_change_of_password_ends_the_other_sessions(root):
    here, elsewhere = client_for(root), client_for(root)
    here.post("/account/", NEW | {"current": PASSWORD})
    assert (get_user(here).is_authenticated, get_user(elsewhere).is_authenticated) == (True, False)


def test_annotators_get_no_password_and_make_no_study(study):
    client = joined(personal_links(study)[0])
    client.post("/account/", NEW)
    assert not get_user(client).has_usable_password()
    assert client.post("/", {"name": "mine"}).status_code == 403
    assert client.get("/accounts/").status_code == 403


def test_a_sign_in_link_recovers_a_lost_password_once(root):
    link = path_of(run("account", "root", "--link"))
    client = joined(link)
    assert client.post("/account/", NEW).status_code == 302
    assert Client().post(link).status_code == 404
    assert "This field is required" in client.post("/account/", NEW).text


def test_a_server_admin_recovers_and_promotes_others_and_one_always_stays(root):
    client, ana = client_for(root), User.objects.create_user("ana", password=PASSWORD)
    assert client.post("/accounts/", {"username": "root", "do": "demote"}).status_code == 400
    assert get_user(joined(links_in(client.post("/accounts/", {"username": "ana", "do": "link"}))[0])) == ana
    client.post("/accounts/", {"username": "ana", "do": "promote"})
    run("account", "root", "--no-server-admin")
    assert run("account") == "ana\tserver admin\nroot\tstaff\n"


def test_the_command_makes_a_server_admin_and_names_the_accounts(db):
    assert get_user(joined(path_of(run("account", "ben", "--create")))).is_superuser
    with pytest.raises(UserError, match="accounts are: ben"):
        run("account", "bne", "--link")


def test_the_home_page_lists_ones_own_studies_and_makes_new_ones(root, annotator, outsider):
    listed = client_for(annotator.user).get("/").text
    assert ("/s/pilot/" in listed, "/s/other/" in listed) == (True, False)
    client = client_for(root)
    assert "already a study" in client.post("/", {"name": "pilot"}).text
    assert "Next steps" in client.post("/", {"name": "new", "title": "A new one"}, follow=True).text
    assert Study.objects.get(name="new").title == "A new one"


def test_a_failed_try_stores_no_password(root):
    client_for(root).post("/account/", NEW | {"current": PASSWORD + "x"})
    (attempt,) = AccessAttempt.objects.values()
    assert (PASSWORD in str(attempt), NEW["password"] in str(attempt)) == (False, False)


def test_a_server_admin_who_steps_down_keeps_no_sign_in_link(root):
    leaver = User.objects.create_superuser("leaver", password=PASSWORD)
    (link,) = links_in(client_for(leaver).post("/accounts/", {"username": "root", "do": "link"}))
    run("account", "leaver", "--no-server-admin")
    assert Client().post(link).status_code == 404


def test_a_former_server_admin_has_only_the_roles_that_studies_gave(root, study, researcher, outsider):
    password_set(researcher.user, PASSWORD)
    client, invited = client_for(researcher.user), Study.objects.create(name="invited")
    for _ in range(2):
        run("account", "res", "--server-admin")
    client.post(personal_links(invited)[0], {"as": "account"})
    pages = [one.url + "settings/" for one in (study, invited, outsider.study)]
    assert [client.get(page).status_code for page in pages] == [200] * 3
    (for_an_ally,) = personal_links(study, role=Role.ADMIN, issuer=researcher)
    said = client_for(root).post("/accounts/", {"username": "res", "do": "demote"}, follow=True).text
    assert "They remain annotator in invited, researcher in pilot." in said
    assert [client.get(page).status_code for page in pages] == [403, 403, 404]
    assert Client().get(for_an_ally).status_code == 410


def test_a_studys_own_admin_stays_one_after_being_a_server_admin(root, admin):
    password_set(admin.user, PASSWORD)
    run("account", "adm", "--server-admin")
    assert "They remain admin in pilot." in run("account", "adm", "--no-server-admin")


def test_the_upgrade_finds_a_server_admins_former_role_in_their_link(root, study):
    member = seat(joined(personal_links(study, role=Role.RESEARCHER)[0]))
    password_set(member.user, PASSWORD, username="ana")
    User.objects.update(is_superuser=True)
    study.members.update(role=Role.ADMIN)
    (migration,) = (one for key, one in MigrationLoader(None).disk_migrations.items() if "former_roles" in key[1])
    migration.operations[-1].code(apps, None)
    assert "They remain researcher in pilot." in run("account", "ana", "--no-server-admin")
