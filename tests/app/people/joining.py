"""Coming in by a link, and running commands, as people do."""

import re
from io import StringIO

from django.contrib.auth import get_user
from django.core.management import call_command
from django.test import Client

PASSWORD = "plum-otter-lantern"


def joined(link):
    client = Client()
    assert client.post(link).status_code == 302
    return client


def seat(client):
    return get_user(client).members.get()


def links_in(response):
    return re.findall(r'value="http://testserver(/join/[^"]+)"', response.text)


def run(*args):
    out = StringIO()
    call_command(*map(str, args), stdout=out)
    return out.getvalue()


def path_of(printed):
    return re.fullmatch(r"http://[^/]+(/join/\S+)\n?", printed).group(1)
