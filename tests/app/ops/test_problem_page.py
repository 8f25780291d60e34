import re

import pytest
from django.test import Client

from tests.cast import client_for


@pytest.mark.parametrize(
    ("referrer", "back"),
    [
        ("http://testserver/s/pilot/items/?show=disputed", ["/s/pilot/items/?show=disputed"]),
        ("http://elsewhere.example/s/pilot/", []),
        ("http://testserver//elsewhere.example/", []),
        ("http://[", []),
        ("", []),
    ],
)
def test_a_problem_leads_back_within_the_site(researcher, referrer, back):
    headers = {"Referer": referrer, "Host": "testserver"}
    page = client_for(researcher.user).get("/s/pilot/settings/", headers=headers).text
    assert re.findall(r'href="([^"]*)" data-back', page) == back
    assert 'href="/s/pilot/"' in page


def test_a_form_sent_while_signed_out_says_that_nothing_was_saved(study):
    reply = Client().post(study.url + "settings/")
    assert (reply.status_code, "nothing was saved" in reply.text) == (401, True)


def test_opening_a_forms_address_gives_no_blank_page(admin):
    reply = client_for(admin.user).get("/s/pilot/settings/aid-sheets/")
    assert (reply.status_code, "Open the study" in reply.text) == (405, True)
