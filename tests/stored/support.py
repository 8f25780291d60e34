"""Using a study through its commands and its documented API, which are the same in every version."""

import json

import requests

TABLES = ("items", "labels", "predictions", "reviews")


def exports(server, study="stored", *options):
    def rows(table):
        lines = server.run("export", study, "--table", table, "--format", "jsonl", *options).splitlines()
        return list(map(json.loads, lines))

    return {table: rows(table) for table in TABLES}


def assert_same_rows(then, now):
    """Later versions may add fields, after the old ones, so that a script that reads columns by position goes on."""
    for table, rows in then.items():
        assert rows and [{name: new[name] for name in old} for old, new in zip(rows, now[table], strict=True)] == rows
        assert list(now[table][0])[: len(rows[0])] == list(rows[0])


def join(server, link):
    """A browser that has come in by the link."""
    browser, url = requests.Session(), server.url + link[link.index("/join/") :]
    browser.get(url).raise_for_status()
    browser.post(url, {"csrfmiddlewaretoken": browser.cookies["csrftoken"]}).raise_for_status()
    return browser


class Caller:
    """A simulated person with an API token."""

    def __init__(self, server, token, study="stored"):
        self.server, self.token, self.study = server, token, study

    def __call__(self, method, path, files=None, **fields):
        url, headers = f"{self.server.url}/api/studies/{self.study}/{path}", {"Authorization": f"Bearer {self.token}"}
        reply = requests.request(method, url, json=fields or None, files=files, headers=headers)
        assert reply.ok, reply.text
        return reply.json()

    def place(self):
        """Their stage and, where it shows one, the position and the question of their item."""
        step = self("GET", "work/")
        shown = step.get(step["stage"]) if step["stage"] in ("label", "review") else None
        return [step["stage"], *([shown["answer"]["position"], shown["facts"]["question"]] if shown else [])]

    def advance(self, value="1", **answer):
        """Takes one step, and returns its stage."""
        step = self("GET", "work/")
        if (stage := step["stage"]) == "consent":
            self("PUT", "consent/", version=self("GET", "consent/")["version"], agreed=True)
        elif stage == "lock":
            self("POST", "work/lock/", round=step["round"])
        elif stage in ("label", "review"):
            usual = {"value": value, "confidence": "medium"} if stage == "label" else {"contradicts": False}
            self("PUT", f"work/{stage}s/{step[stage]['answer']['position']}/", seconds=4.5, **(answer or usual))
        return stage

    def work(self, until=None, value="1"):
        """Goes on until that stage, or until there is nothing to do."""
        while self.place()[0] != until and self.advance(value) in ("consent", "label", "lock", "review"):
            pass
