"""The plan page, the dashboard's margin and the API."""

import html
import re

from annotation.services.planning.stopping import margin_look
from annotation.services.studies import progress
from tests.api.support import Api
from tests.app.planning.simulated import add_reviews, apply, fill, outputs, wanted
from tests.cast import client_for

PAGE, DASHBOARD = "/s/pilot/plan/", "/s/pilot/dashboard/"


def form_on(page, action):
    """Its address, and its hidden fields."""
    address, body = re.search(rf'action="({PAGE}{action}/[^"]*)">(.*?)</form>', page.text, re.S).groups()
    return html.unescape(address), dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', body))


def test_the_page_plans_applies_and_removes_and_old_tabs_change_nothing(study, admin):
    fill(study)
    client = client_for(admin.user)

    def press(form, **more):
        return client.post(form[0], form[1] | more, follow=True)

    page = client.get(PAGE, {"margin": 0.1})
    curve = client.get(html.unescape(re.search(r'<img src="([^"]+)"', page.text)[1]))
    assert "78 single reviews on 39 items" in page.text and "Hours of work" in curve.text
    first, other = form_on(page, "apply"), form_on(client.get(PAGE, {"margin": 0.2}), "apply")
    applied = press(first, strata="part", stop="on")
    assert (
        "The plan is applied" in applied.text and "Nothing has changed" in press(first, strata="part", stop="on").text
    )
    assert "follows another plan" in press(other).text and wanted(study.items)[0] == 200 - 39
    replaced = press(form_on(client.get(PAGE, {"margin": 0.07}), "apply"))
    assert "Nothing was removed" in press(form_on(applied, "remove")).text
    assert "The plan is removed" in press(form_on(replaced, "remove")).text
    add_reviews(study, outputs(study)[::8], answer=lambda one: int(one.item.key[1:]) % 80 == 0)
    assert "has changed since" in press(first).text and wanted(study.items) == {None: 200}


def test_a_researcher_can_plan_but_not_apply_and_is_then_not_blind(study, researcher):
    fill(study)
    client = client_for(researcher.user)
    assert "single reviews" in (page := client.get(PAGE)).text and "/apply/" not in page.text
    assert (refused := client.get(PAGE, {"margin": 5})).status_code == 400 and "five points" in refused.text
    researcher.refresh_from_db()
    assert not researcher.blind


def test_the_dashboard_shows_the_margin_and_is_the_same_for_opposite_answers(study, researcher):
    apply(fill(study, runs=1), stop=True)
    client, pages = client_for(researcher.user), []
    for said in (True, False):
        study.members.filter(user=None).delete()
        study.design["look"] = {}
        add_reviews(study, outputs(study)[:35], answer=lambda one: (int(one.item.key[1:]) % 4 == 3) == said)  # noqa: B023
        margin_look(study)
        study.refresh_from_db()
        pages.append(re.sub(r"\d\d:\d\d|person-\d+", "", client.get(DASHBOARD, headers={"HX-Request": "1"}).text))
    assert pages[0] == pages[1] and "is ±10 points" in pages[0] and "n = 35" in pages[0]
    researcher.refresh_from_db()
    assert researcher.blind


def test_a_review_only_dashboard_has_no_labels_and_never_waits_for_a_large_count(study, admin, monkeypatch):
    monkeypatch.setattr(progress, "SAMPLE", 5)
    add_reviews(study, outputs(fill(study, 10)))
    client = client_for(admin.user)
    assert "Counting" in client.get(DASHBOARD).text
    polled = client.get(DASHBOARD, headers={"HX-Request": "1"}).text
    assert "counted less often" in polled and not re.search("label|Agreement", polled.replace("aria-label", ""), re.I)


def test_the_api_plans_applies_and_removes(study, admin):
    fill(study)
    api = Api(admin)
    assert api("GET", "plan/", margin=0.1, rate=0.5)["reviews"] == 78 and api("GET", "design/")["design"] is None
    applied = api("PUT", "design/", margin=0.1, strata=["part"])
    assert (
        applied["changed"] and applied["finished"] and not api("PUT", "design/", margin=0.1, strata=["part"])["changed"]
    )
    assert api.refusal("PUT", "design/", margin=0.2)[0] == 409
    assert api.refusal("PATCH", "settings/", labels_per_item=2)[0] == 400
    assert api("PUT", "design/", difference=0.3, replaces=applied["design"]["applied"])["design"]["margin"] is None
    assert api("GET", "dashboard/")["target"]["difference"] == 0.3
    api("DELETE", "design/")
    assert api("GET", "dashboard/")["target"] is None
