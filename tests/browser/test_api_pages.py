"""The token page and the OpenAPI page, under the strict CSP."""

from tests.chromium import serious_findings


def test_a_token_made_on_its_page_works_on_the_openapi_page_with_nothing_from_elsewhere(server, new_page):
    page, asked = new_page(), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(server.admin_link)
    page.click("main button.primary")
    page.get_by_role("link", name="Account").click()
    page.get_by_role("link", name="API tokens").click()
    page.get_by_role("button", name="Make a token").click()
    token = page.input_value("#secret")
    assert serious_findings(page) == []

    page.get_by_role("link", name="the API").click()
    page.click("button.authorize")
    page.fill(".modal-ux input", token)
    page.click(".modal-ux button.authorize")
    page.click(".btn-done")
    for button in (".opblock-summary-control", ".try-out__btn", "button.execute"):
        page.click(f"#operations-people-me {button}")
    assert '"server_admin": true' in page.inner_text(".live-responses-table .highlight-code")
    assert [url for url in asked if not url.startswith((server.url, "data:"))] == []
