"""Every route of the project, by every method, as every kind of visitor. A new route fails here until it has a rule."""

import re
from contextlib import contextmanager
from copy import deepcopy
from typing import NamedTuple

import pytest
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver
from rest_framework.throttling import SimpleRateThrottle

from annotation.models import Member
from annotation.services.people.tokens import token_create
from tests.api import world
from tests.api.support import statements
from tests.app.work.annotating import Annotator
from tests.cast import client_for

# The least that each route needs, written down apart from the views. S stands for s/<study>, A for
# api/studies/<study>, and * for a part that varies. METHOD:route sets one method apart from the route's others.
RULES = {
    "public": "health/ sign-in/ sign-out/ join/*/ api/ api/schema/",
    "signed in": """
        / account/ account/studies/ account/link/ account/tokens/ account/tokens/*/revoke/
        api/studies/ api/me/ api/me/tokens/*/
    """,
    "annotator": """
        S/ S/consent/ S/guidelines/ S/guidelines/*/
        S/work/ S/work/label/*/ S/work/review/*/ S/work/lock/*/ S/work/overview/ S/work/*/*/prompt/
        GET:A/ GET:A/aid-sheets/*/ A/consent/
        A/work/ A/work/labels/ A/work/labels/*/ A/work/lock/ A/work/reviews/ A/work/reviews/*/
        S/work/review/*/aids/ A/work/reviews/*/aids/
    """,
    "researcher": """
        S/dashboard/ S/items/ S/items/disputed/ S/items/*/ S/export/ S/export/download/
        S/runs/ S/runs/*/ S/runs/*/progress/ S/report/ S/report/download/*/ S/report/figures/*/*.* S/report/tables/
        S/work/preview/ S/work/preview/label/*/ S/work/preview/review/*/ S/work/preview/review/*/aids/
        S/runs/*/checker/ S/judges/ S/judges/*/ S/judges/*/progress/
        GET:A/judges/ GET:A/judges/*/ A/judges/*/record/ A/judges/*/judgements/ S/outputs/ A/outputs/
        A/dashboard/ A/items/ A/items/*/ GET:A/runs/ GET:A/runs/*/ A/runs/*/record/ A/runs/*/predictions/
        S/plan/ S/plan/curve.* A/plan/ GET:A/design/
        A/report/ A/export/ A/tables/ S/export/replication/ A/replication/
    """,
    "admin": """
        S/plan/apply/ S/plan/remove/ A/design/
        S/settings/questions/ S/settings/questions/preview/
        S/settings/ S/settings/aid-sheets/ S/settings/delete/ S/people/ S/people/*/ S/people/links/*/revoke/
        S/items/*/adjudicate/ S/sample/ S/sample/upload/ S/benchmark/ POST:S/report/tables/
        S/batches/ S/batches/uploads/*/ S/batches/jobs/*/ S/batches/*/pause/ S/batches/*/resume/ S/batches/*/remove/
        S/batches/*/rename/
        S/runs/new/ S/runs/*/review/ S/runs/*/verify/ S/runs/*/delete/ S/runs/*/control/
        A/ A/settings/ A/aid-sheets/ A/aid-sheets/*/ A/items/*/adjudication/ A/tables/*/
        A/batches/ A/batches/*/ A/batches/sample/ A/batches/benchmark/ A/knowledge-bases/ A/jobs/ A/jobs/*/
        A/uploads/ A/uploads/*/ A/uploads/*/preview/ A/uploads/*/load/
        A/invites/ A/invites/shared/ A/invites/*/revoke/ A/people/ A/people/*/ A/people/*/exclusion/ A/people/*/access/
        A/runs/ A/runs/sources/ A/runs/estimate/ A/runs/*/ A/runs/*/cancel/ A/runs/*/resume/ A/runs/*/verify/
        A/runs/*/judge/ A/runs/*/judge/estimate/ A/runs/*/pause/ A/runs/*/rename/ A/runs/*/correct/
        S/runs/*/rename/ S/runs/*/correct/ S/judges/new/ S/judges/*/rename/ S/judges/*/delete/ S/judges/*/control/
        A/judges/ A/judges/estimate/ A/judges/*/ A/judges/*/pause/ A/judges/*/resume/
    """,
    "server admin": "accounts/ POST:/ POST:api/studies/",
}
RANKS = list(RULES)
RULE_OF = {route: rule for rule, routes in RULES.items() for route in routes.split()}
METHODS = ("GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE")
PARTS = {"position": 1, "number": 1, "stage": "label", "format": "json", "version": "v", "key": "k"}
PARTS |= {"token": "unknown", "kind": "visibility"}
# One body for all pages, with enough in it to make each act.
FORM = {"kind": "visibility", "remove": "aid.txt", "do": "revoke", "action": "cancel", "name": "pilot", "option": 0}
FORM |= {"value": "yes", "confidence": "high", "contradicts": "no", "source": "baseline:vote", "shown": "all"}
JSON = {
    "A/work/labels/*/": {"value": "yes", "confidence": "high"},
    "A/work/reviews/*/": {"contradicts": False},
    "A/runs/estimate/": {"source": "baseline:vote"},
    "A/runs/*/judge/estimate/": {"source": "endpoint:lab", "model": "m"},
    "A/judges/estimate/": {"source": "endpoint:lab", "model": "m"},
    "A/items/*/adjudication/": {"value": "no"},
}
FORM_FOR = {"S/judges/new/": JSON["A/judges/estimate/"] | {"runs": "model"}, "S/runs/new/": FORM | {"name": "new"}}
# Before any lock there is no review; the rest name what is gone, or somebody else's.
NOTHING_THERE = {"S/plan/curve.*", "join/*/", "S/report/figures/*/*.*", "A/work/reviews/*/"}
NOTHING_THERE |= {"S/work/review/*/aids/", "A/work/reviews/*/aids/"}

pytest_plugins = ["tests.inference.support"]


def patterns(resolver=None, start=""):
    for entry in (resolver or get_resolver()).url_patterns:
        if isinstance(entry, URLResolver):
            yield from patterns(entry, start + str(entry.pattern))
        else:
            yield start + str(entry.pattern)


def short(pattern):
    pattern = re.sub(r"^api/studies/<slug:study>", "A", re.sub(r"^s/<slug:study>", "S", pattern))
    return re.sub(r"<.*?>", "*", pattern) or "/"


class Reply(NamedTuple):
    status: int
    text: str
    writes: set  # the tables changed
    blind: bool


class Visitor:
    """Each request is undone afterwards, so that all meet the same study."""

    def __init__(self, member, ids, study="pilot"):
        self.member, self.ids, self.study = member, ids, study
        self.cookies = client_for(member.user).cookies if member else Client().cookies
        self.headers = {"Authorization": f"Bearer {token_create(member.user)}"} if member else {}
        self.client = Client()

    def url(self, pattern):
        def part(match):
            before, name = match.groups()
            return f"{before}/{self.study if name == 'study' else self.ids.get(before) or PARTS.get(name, 0)}"

        url = re.sub(r"([\w-]*)/<\w+:(\w+)>", part, pattern).replace("<slug:kind>", "svg")
        return f"/{url}" + "?table=labels" * pattern.endswith(("export/", "export/download/"))

    def send(self, method, pattern):
        api, route, self.client.cookies = pattern.startswith("api/"), short(pattern), deepcopy(self.cookies)
        body = {} if method in ("GET", "HEAD") else {"data": FORM_FOR.get(route, FORM)}
        if api and body:
            body = {"data": JSON.get(route, {}), "content_type": "application/json"}
        with undone(), statements() as queries:
            response = getattr(self.client, method.lower())(self.url(pattern), headers=self.headers, **body)
            text = f"{sorted(response.headers.items())}\n{response.getvalue().decode(errors='replace')}"
            blind = not self.member or not Member.objects.filter(pk=self.member.pk, blind=False).exists()
        writes = {found[1] for query in queries if (found := WRITE.match(query))}
        to_sign_in = response.get("Location", "").startswith("/sign-in/?next=")
        return Reply(401 if to_sign_in else response.status_code, text, writes - {"annotation_token"}, blind)

    def walk(self, methods=METHODS):
        return {(method, short(pattern)): self.send(method, pattern) for pattern in patterns() for method in methods}


WRITE = re.compile(r'(?:INSERT INTO|UPDATE|DELETE FROM) "?(\w+)')


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def rule_for(method, route):
    return RULE_OF.get(f"{method}:{route}") or RULE_OF[route]


def steady(reply):
    """Without what changes from one request to the next: times, ids and random tokens."""
    return reply.status, re.sub(r"[\w-]{32,}|just now|\d+\s\w+ ago|\w+, \d+ \w+ [\d :]+ GMT|\d+", "#", reply.text)


@pytest.fixture
def ids(study, monkeypatch, mock):
    monkeypatch.setattr(SimpleRateThrottle, "allow_request", lambda *_: True)
    monkeypatch.setattr("annotation.throttle.Throttle.reached", lambda *_: False)
    study.show_verdicts = True
    study.save()
    return world.build(study, every_question=True)


def test_every_route_has_a_rule_and_every_rule_a_route():
    assert {short(pattern) for pattern in patterns()} == {route for route in RULE_OF if ":" not in route}


@pytest.mark.parametrize("who", ["anonymous", "outsider", "annotator", "researcher"])
def test_each_visitor_gets_in_only_where_the_rule_allows(request, ids, who):
    member = None if who == "anonymous" else request.getfixturevalue(who)
    if who in RANKS:
        Annotator(member).label_all(limit=2)
    rank = RANKS.index({"anonymous": "public", "outsider": "signed in"}.get(who, who))
    wrong = []
    for (method, route), reply in Visitor(member, ids).walk().items():
        rule = rule_for(method, route)
        if RANKS.index(rule) > rank:
            # An outsider cannot tell that the study exists.
            refusal = 401 if member is None else 404 if who == "outsider" and route[:2] in ("S/", "A/") else 403
            right = reply.status in (refusal, 405) and not reply.writes and world.SECRET not in reply.text
        else:
            right = reply.status not in (401, 403) and (reply.status < 500 or route == "health/")
            right &= method != "GET" or reply.status != 404 or route in NOTHING_THERE
            right &= rule != "researcher" or reply.writes <= {"annotation_member"}  # only that they are not blind
        wrong += [(method, route, rule, reply.status, reply.writes)] * (not right)
    assert wrong == []


def test_an_admin_cannot_reach_another_studys_things_through_their_own(ids, outsider):
    visitor = Visitor(outsider, ids, study="other")
    theirs = [pattern for pattern in patterns() if re.search(rf"/({'|'.join(ids)})/<int:", pattern)]
    replies = {(method, pattern): visitor.send(method, pattern) for pattern in theirs for method in METHODS}
    # 400: the API reads the body before it looks for the thing.
    assert [key for key, reply in replies.items() if reply.status not in (400, 404, 405)] == []
    assert {table for reply in replies.values() for table in reply.writes} <= {"annotation_member"}
    assert len(theirs) > 30


@pytest.mark.parametrize("labelled", [2, 4])
def test_no_route_tells_an_annotator_a_secret_before_the_lock(ids, annotator, labelled):
    Annotator(annotator).label_all(limit=labelled)
    visitor = Visitor(annotator, ids)

    def sent():
        open_to_them = [p for p in patterns() if "work/lock" not in p and RULE_OF.get(short(p)) != "researcher"]
        asked = [(m, p) for p in open_to_them for m in ("GET", "POST", "PUT") if rule_for(m, short(p)) != "admin"]
        return {key: steady(visitor.send(*key)) for key in asked}

    before = sent()
    world.swap_secrets()
    assert [key for key, reply in sent().items() if reply != before[key] or world.SECRET in reply[1]] == []


def test_whatever_shows_staff_a_secret_marks_them_as_not_blind(ids, admin):
    visitor, methods = Visitor(admin, ids), ("GET", "POST", "PUT", "DELETE")
    before = visitor.walk(methods)
    blind = [(method, p) for p in patterns() for method in methods if before[method, short(p)].blind]
    world.swap_secrets()
    after = {(method, short(pattern)): visitor.send(method, pattern) for method, pattern in blind}
    told = [key for key, reply in after.items() if steady(reply) != steady(before[key]) or world.SECRET in reply.text]
    assert told == []
    assert [key for key, reply in before.items() if reply.status >= 500 and key[1] != "health/"] == []
    assert all(world.SECRET in before["GET", route].text for route in ("S/items/*/", "A/items/*/", "A/export/"))
    assert "annotation_label" in before["POST", "S/work/"].writes
