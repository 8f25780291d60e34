"""An admin takes a study from nothing to an exported result, in the browser alone."""

import csv
import re

from playwright.sync_api import expect
from statsmodels.stats.inter_rater import fleiss_kappa

from tests.chromium import serious_findings

PASSWORD = "plum-otter-lantern"
ITEMS = """\
Ref;Text;Options;Gold;Prediction;Rationale
007;Is a whale a fish?;yes|no;no;no;Whales are mammals.
q2;Is a bat a mammal?;yes|no;yes;yes;Bats feed their young on milk.
q3;Is a tomato a fruit?;yes|no;yes;no;It goes in salads.
"""
ANSWERS = {
    "ana": {"whale": "no", "bat": "yes", "tomato": "yes"},
    "prolific": {"whale": "no", "bat": "yes", "tomato": "no"},
}
SHEET = """<svg xmlns="http://www.w3.org/2000/svg" width="200" height="40"><text y="25">Aid sheet</text>
<script>document.querySelector("text").textContent = "The script ran"</script></svg>"""


def audit(page):
    assert serious_findings(page) == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def click(page, name, role="button"):
    with page.expect_navigation():
        page.get_by_role(role, name=name).first.click()


def visit(page, part):
    click(page, re.compile(f"^{part}$"), "link")


def make_study(page, link):
    page.goto(link)
    audit(page)
    click(page, "Sign in")
    click(page, "Set a password", "link")
    for field in ("password", "again"):
        page.fill(f"[name={field}]", PASSWORD)
    audit(page)
    click(page, "Save password")
    click(page, "Account", "link")
    click(page, "Sign out")
    audit(page)
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password").fill(PASSWORD)
    click(page, "Sign in")
    page.get_by_label("Name").fill("animals")
    page.get_by_label("Title").fill("Animals and plants")
    audit(page)
    click(page, "Create study")
    audit(page)


def load_items(page):
    click(page, "Add items", "link")
    page.set_input_files("[type=file]", {"name": "items.csv", "mimeType": "text/csv", "buffer": ITEMS.encode()})
    click(page, "Upload and preview")
    page.locator(".columns tr:has-text('Ref') select").select_option("item")
    expect(page.locator(".records")).to_contain_text("007")
    audit(page)
    click(page, "Load")
    expect(page.get_by_role("main")).to_contain_text("Done.")


def set_protocol(page):
    visit(page, "Settings")
    page.get_by_label("People per item").fill("2")
    page.get_by_label("Guidelines").fill("Answer as a **biologist** would.")
    page.get_by_label("Consent", exact=True).fill("We publish your answers under a pseudonym.")
    page.click("summary:has-text('Codes for Prolific')")
    page.get_by_label("Completion code").fill("C0FFEE")
    page.set_input_files("[type=file]", {"name": "aid.svg", "mimeType": "image/svg+xml", "buffer": SHEET.encode()})
    page.get_by_role("button", name="Attach").click()
    expect(page.get_by_role("link", name="aid.svg")).to_be_visible()
    click(page, "Save settings")
    expect(page.get_by_label("Completion code")).to_have_value("C0FFEE")
    audit(page)


def invite(page):
    visit(page, "People")
    page.get_by_label("Names").fill("Ana")
    click(page, "Make personal links")
    personal = page.get_by_label("Ana").input_value()
    audit(page)
    click(page, "Done", "link")
    page.get_by_label("Add Prolific").check()
    click(page, "Make a shared link")
    shared = page.get_by_label("Link").input_value()
    click(page, "Done", "link")
    return {"ana": personal, "prolific": re.sub(r"\{\{%(\w+)%\}\}", r"my-\1", shared)}


def take_part(page, link, answers):
    referrers = []
    page.on("request", lambda request: referrers.append(request.headers.get("referer", "")))
    page.goto(link)
    click(page, "Start")
    audit(page)
    click(page, "I agree")
    page.keyboard.press("g")
    expect(page.locator("#guide")).to_contain_text("Answer as a biologist would.")
    page.wait_for_function("() => document.querySelector('#guide img').naturalWidth > 0")
    page.keyboard.press("Escape")
    for number in (1, 2, 3):
        page.wait_for_selector(f"h1:has-text('Item {number}')")
        subject = page.inner_text(".text").split()[2]
        page.check(f"[name=value][value={answers[subject]}]")
        page.keyboard.press("h")
        page.keyboard.press("Enter")
    page.wait_for_selector("#lock")
    page.keyboard.press("Shift+Enter")
    for number in (1, 2, 3):
        page.wait_for_selector(f"h1:has-text('Review {number}')")
        page.keyboard.press("n")
        page.keyboard.press("Enter")
    page.wait_for_selector("text=C0FFEE")
    assert not any("/join/" in referrer for referrer in referrers)


def adjudicate(page):
    click(page, "Disputed items", "link")
    audit(page)
    click(page, "Step through disputed items", "link")
    expect(page.get_by_role("heading", level=1)).to_have_text("q3")
    audit(page)
    page.get_by_role("radio", name="yes").check()
    click(page, "Save and go on")
    expect(page.get_by_text("No items match")).to_be_visible()


def download(page, table):
    with page.expect_download() as started:
        page.get_by_role("button", name=f"Download {table}").click()
    with started.value.path().open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_from_nothing_to_an_exported_result(server, new_page):
    admin = new_page()
    make_study(admin, server.admin_link)
    load_items(admin)
    set_protocol(admin)
    links = invite(admin)

    visit(admin, "Dashboard")
    take_part(new_page(), links["ana"], ANSWERS["ana"])
    take_part(new_page(width=390, height=800, color_scheme="dark"), links["prolific"], ANSWERS["prolific"])
    kappa = f"{fleiss_kappa([[0, 2], [2, 0], [1, 1]]):.3f}"
    expect(admin.locator(".figures")).to_contain_text(re.compile(f"6 / 6.*6 / 6.*{kappa}", re.S), timeout=30_000)
    audit(admin)
    adjudicate(admin)

    visit(admin, "People")
    audit(admin)
    click(admin, "rater-3", "link")
    expect(admin.get_by_text("my-PROLIFIC_PID")).to_be_visible()
    audit(admin)
    visit(admin, "Report")
    expect(admin.get_by_role("main")).to_contain_text(kappa)

    visit(admin, "Export")
    assert {(row["item"], row["rater"], row["label"]) for row in download(admin, "labels")} == {
        (item, rater, ANSWERS[name][subject])
        for item, subject in (("007", "whale"), ("q2", "bat"), ("q3", "tomato"))
        for rater, name in (("rater-2", "ana"), ("rater-3", "prolific"))
    }
    assert [row["adjudicated"] for row in download(admin, "items")] == ["", "", "yes"]

    visit(admin, "Settings")
    with admin.expect_popup() as opened:
        admin.get_by_role("link", name="aid.svg").click()
    expect(opened.value.locator("text")).to_have_text("Aid sheet")
