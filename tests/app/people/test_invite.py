import pytest
from django.test import Client

from annolect.errors import UserError
from annotation.services.people.address import address_remember
from tests.api.support import Api
from tests.app.people.joining import joined, links_in, path_of, run, seat
from tests.cast import client_for


def test_the_command_prints_one_personal_link_a_line(study):
    links = [path_of(line) for line in run("invite", "pilot", "--count", 3, "--role", "researcher").splitlines()]
    people = {seat(joined(link)) for link in links}
    assert [person.role for person in people] == ["researcher"] * 3


def test_the_command_lists_and_revokes(study):
    link = path_of(run("invite", "pilot", "--prolific", "--limit", 5, "--days", 2))
    assert "?PROLIFIC_PID={{%PROLIFIC_PID%}}&" in link
    number, kind, _, status, *_ = run("invite", "pilot", "--list").splitlines()[1].split("\t")
    assert (kind, status) == ("shared", "open")
    run("invite", "pilot", "--revoke", number)
    assert Client().post(link).status_code == 410


@pytest.mark.parametrize(
    "options",
    ["--count 0", "--count 1001", "--days 0", "--days 99999999", "--shared --role admin", "--limit 3", "--revoke 99"],
)
def test_bad_options_make_no_link(study, options):
    with pytest.raises(UserError):
        run("invite", "pilot", *options.split())
    assert not study.invites.exists()


def test_the_page_makes_named_links_and_shows_them_once(study, admin):
    client, page = client_for(admin.user), study.url + "people/"
    fields = {"names": "Ana\r\n\r\n<b>Ben</b>", "count": 1, "role": "annotator", "days": 7}
    made = client.post(page, {"make": "personal"} | {f"personal-{name}": value for name, value in fields.items()})
    assert [seat(joined(link)).name for link in links_in(made)] == ["Ana", "<b>Ben</b>"]
    listed = client.get(page).text
    assert "&lt;b&gt;Ben" in listed
    assert "/join/" not in listed


def test_the_page_makes_and_revokes_a_shared_link(study, admin, outsider):
    client = client_for(admin.user)
    (link,) = links_in(client.post(study.url + "people/", {"make": "shared", "shared-days": 1}))
    revoke = f"people/links/{study.invites.get().pk}/revoke/"
    assert client_for(outsider.user).post(outsider.study.url + revoke).status_code == 404
    assert Client().get(link).status_code == 200
    client.post(study.url + revoke)
    assert Client().get(link).status_code == 410


def test_researchers_invite_nobody(study, researcher):
    response = client_for(researcher.user).post(study.url + "people/", {"make": "shared", "shared-days": 1})
    assert (response.status_code, study.invites.count()) == (403, 0)


def test_links_made_at_the_server_use_its_network_address(study, admin, settings, tmp_path):
    settings.HOME = tmp_path
    address_remember("http://lab.example:8000")
    api = Api(admin)
    api.client.defaults["SERVER_NAME"] = "localhost"
    assert api("POST", "invites/")["links"][0].startswith("http://lab.example:8000/join/")
    made = client_for(admin.user).post(
        study.url + "people/", {"make": "shared", "shared-days": 1}, SERVER_NAME="localhost"
    )
    assert 'value="http://lab.example:8000/join/' in made.text
