import json

from tests.chromium import serious_findings
from tests.evaluation.simulate import paper_study, write_files

LOAD_FIGURES = """() => Promise.all([...document.images].map(image => {
    image.loading = "eager";
    return image.decode().then(() => image.naturalWidth);
}))"""
UNFOLD = "document.querySelectorAll('.report details').forEach(one => one.open = true)"
CLIPPED = "[...document.querySelectorAll('.scroll')].filter(one => one.scrollWidth > one.clientWidth).length"


def test_a_researcher_reads_slices_and_downloads_the_report(server, new_page, tmp_path):
    for arguments in write_files(paper_study(items=36), tmp_path):
        server.run("load", "sim", *arguments)
    page = new_page(width=1280, color_scheme="dark")
    page.goto(server.admin_link)
    page.locator("main button").click()
    page.goto(f"{server.url}/s/sim/report/")
    assert page.locator(".headline").count() == 6 and page.locator("table:visible").count() <= 6
    assert serious_findings(page) == []
    page.evaluate(UNFOLD)
    widths = page.evaluate(LOAD_FIGURES)
    assert len(widths) > 6 and all(widths)
    assert page.evaluate(CLIPPED) == 0

    page.get_by_text("Slice and options").click()
    page.get_by_label("Only items with").select_option("resource_group=low")
    page.get_by_role("button", name="Update").click()
    assert "has 12 of the study" in page.locator("#summary").inner_text()
    with page.expect_download() as download:
        page.get_by_role("link", name="JSON").click()
    assert json.loads(download.value.path().read_bytes())["counts"]["items"] == 12

    page.set_viewport_size({"width": 390, "height": 800})
    page.evaluate(UNFOLD)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert serious_findings(page) == []
    page.locator("#people tbody a").first.click()
    assert "/s/sim/items/" in page.url
