"""Calling the API as a script would. Every reply is checked against the OpenAPI schema."""

import json
from contextlib import contextmanager
from functools import cache

from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart
from jsonschema import Draft202012Validator

from annotation.api.framework.schema import schema_json
from annotation.services.people.tokens import token_create


@cache
def schema():
    return json.loads(schema_json())


def check_against_schema(response):
    route = response.resolver_match.route
    path = "/" + route.replace("<slug:", "{").replace("<int:", "{").replace(">", "}")
    responses = schema()["paths"][path][response.request["REQUEST_METHOD"].lower()]["responses"]
    described = responses["4XX" if response.status_code >= 400 else str(response.status_code)]
    if not response.streaming and response.content:
        shape = described["content"]["application/json"]["schema"]
        Draft202012Validator(shape | {"components": schema()["components"]}).validate(response.json())


class Api:
    """Paths are under the member's study, unless they start with a slash or are whole URLs."""

    def __init__(self, member=None, *, user=None):
        self.member, self.headers = member, {"Authorization": f"Bearer {token_create(user or member.user)}"}
        self.client = Client(headers=self.headers)

    def send(self, method, path, **data):
        url = path if path.startswith(("/", "http")) else f"/api/studies/{self.member.study.name}/{path}"
        if method == "GET":
            response = self.client.get(url, data)
        elif any(hasattr(value, "read") for value in data.values()):
            response = self.client.generic(method, url, encode_multipart(BOUNDARY, data), MULTIPART_CONTENT)
        else:
            response = self.client.generic(method, url, json.dumps(data) if data else "", "application/json")
        check_against_schema(response)
        return response

    def __call__(self, method, path, **data):
        """What a request that must succeed returns."""
        response = self.send(method, path, **data)
        assert response.status_code < 300, response.text
        return response.getvalue() if response.streaming else response.json() if response.content else None

    def refusal(self, method, path, **data):
        response = self.send(method, path, **data)
        assert response.status_code >= 400, response.text
        return response.status_code, response.json()["detail"]

    def pages(self, path, **query):
        page = self("GET", path, **query)
        yield page["results"]
        while page["next"]:
            page = self("GET", page["next"])
            yield page["results"]

    def label_all(self, limit=1000):
        """Labels until the round ends, and gives the step that follows."""
        step = self("GET", "work/")
        while step["stage"] == "label" and limit:
            position, limit = step["label"]["answer"]["position"], limit - 1
            step = self("PUT", f"work/labels/{position}/", value="yes", confidence="high")["next"]
        return step


def file(name, text):
    return SimpleUploadedFile(name, text.encode())


@contextmanager
def statements():
    """The SQL that is run meanwhile, without its parameters."""
    made = []

    def note(execute, sql, *rest):
        made.append(sql)
        return execute(sql, *rest)

    with connection.execute_wrapper(note):
        yield made
