"""Coming in by a link and making links, in a real browser."""

import requests
from playwright.sync_api import expect


def test_start_pressed_again_on_a_slow_line_joins_once(server, new_page):
    server.run("study", "pilot", "--create")
    page, sent = new_page(), []
    page.goto(server.run("invite", "pilot", "--shared").strip())

    def lose_the_reply(route):
        # Without the browser's cookie jar, so that the reply's cookies are lost too. 204 leaves the page in place.
        request = route.request
        reply = requests.post(request.url, request.post_data, headers=request.all_headers(), allow_redirects=False)
        sent.append(reply.status_code)
        route.fulfill(status=204)

    page.clock.install()
    page.route("**/join/**", lose_the_reply)
    for _ in range(2):
        page.get_by_role("button", name="Start").click()
    page.wait_for_timeout(200)
    assert sent == [302]
    page.unroute("**/join/**")
    page.clock.fast_forward(20_000)
    page.get_by_role("button", name="Start").click()
    page.wait_for_url("**/work/")
    assert len(server.run("people", "pilot").splitlines()[1:]) == 1


def test_two_studies_in_two_tabs(server, new_page, tmp_path):
    items = tmp_path / "items.csv"
    items.write_text("id,prompt,options\na,First?,yes|no\nb,Second?,yes|no\n")
    first = new_page()
    tabs = {"one": first, "two": first.context.new_page()}
    for name, tab in tabs.items():
        server.run("load", name, items)
        tab.goto(server.run("invite", name, "--shared").strip())
        tab.get_by_role("button", name="Start").click()
        tab.wait_for_selector("h1:has-text('Item 1')")
    for name, tab in tabs.items():
        tab.bring_to_front()
        tab.check("[name=value][value=yes]")
        tab.keyboard.press("h")
        tab.keyboard.press("Enter")
        tab.wait_for_selector("h1:has-text('Item 2')")
        assert len(server.run("export", name, "--table", "labels", "--format", "jsonl").splitlines()) == 1


def test_a_reload_shows_the_same_link_and_going_back_makes_another(server, new_page):
    server.run("study", "pilot", "--create")
    page = server.sign_in(new_page())
    page.goto(server.url + "/s/pilot/people/")
    page.get_by_role("button", name="Make personal links").click()
    link = page.locator("#link-1").input_value()
    page.reload()
    expect(page.locator("#link-1")).to_have_value(link)
    page.go_back()
    page.get_by_role("button", name="Make personal links").click()
    expect(page.locator("#link-1")).not_to_have_value(link)
    assert len(server.run("invite", "pilot", "--list").splitlines()[1:]) == 2
