"""Coming in by a link, in a real browser."""

# Counts the form's sendings, and keeps the page in place, as it stays while a slow answer is on its way.
HOLD = "() => { window.sent = 0; document.onsubmit = (event) => { event.preventDefault(); window.sent++; }; }"


def test_a_double_click_on_start_joins_once(server, new_page):
    server.run("study", "pilot", "--create")
    page = new_page()
    page.goto(server.run("invite", "pilot", "--shared").strip())
    page.evaluate(HOLD)
    page.dblclick("main button.primary")
    assert page.evaluate("window.sent") == 1
