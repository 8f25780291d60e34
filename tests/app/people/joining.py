"""Coming in by a link, and running commands, as people do."""

import re
from copy import deepcopy
from html import unescape
from io import StringIO

from django.contrib.auth import get_user
from django.core.management import call_command
from django.test import Client

from tests.cast import client_for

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


class Browser(Client):
    """Checks CSRF tokens as the server does, and sends forms as the page that it loaded has them."""

    def __init__(self):
        super().__init__(enforce_csrf_checks=True)

    def form(self, url):
        """The hidden fields of the page at `url`."""
        fields = re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)"', self.get(url).text)
        return {name: unescape(value) for name, value in fields}

    def send(self, url, *, to=None, **fields):
        return self.post(to or url, self.form(url) | fields)

    def without_reply(self):
        """A twin with the same cookies. What it is sent never reaches this browser."""
        twin = Browser()
        twin.cookies = deepcopy(self.cookies)
        return twin


def browser_of(user):
    browser = Browser()
    browser.cookies = client_for(user).cookies
    return browser
