"""Uploading, mapping, loading on the worker, exporting and removing, in a real browser."""

from pathlib import Path

from playwright.sync_api import expect

from tests.app.data.loads import ITEMS
from tests.chromium import serious_findings


def test_a_file_goes_in_and_comes_out(server, new_page, tmp_path):
    (tmp_path / "first.csv").write_text(ITEMS)
    server.run("load", "pilot", tmp_path / "first.csv")
    rows = "".join(f"s{n};It was a dark night, number {n}.;{n % 2}.0\n" for n in range(6000))
    (tmp_path / "stories.csv").write_text("Stories for the pilot\n\nID;Story;Truth\n" + rows)
    page = new_page()
    page.goto(server.admin_link)
    page.locator("main button.primary").click()
    page.goto(f"{server.url}/s/pilot/batches/")
    page.get_by_label("File").set_input_files(tmp_path / "stories.csv")
    page.get_by_role("button", name="Upload and preview").click()

    expect(page.locator("#outcome")).to_contain_text("cannot be loaded yet")
    expect(page.get_by_role("button", name="Load", exact=True)).to_be_disabled()
    page.get_by_label("Read Story as").select_option("Prompt")
    expect(page.locator("#outcome")).to_contain_text("Items: 6,000 new", timeout=30_000)
    expect(page.locator("#rows")).to_contain_text("It was a dark night, number 0.")
    assert serious_findings(page) == []
    page.get_by_role("button", name="Load", exact=True).click()
    expect(page.locator("#job")).to_contain_text("Items: 6,000 new", timeout=60_000)

    page.get_by_role("link", name="Export").click()
    assert serious_findings(page) == []
    with page.expect_download() as download:
        page.get_by_role("button", name="Download items").click()
    assert len(Path(download.value.path()).read_text().splitlines()) == 6003

    page.get_by_role("link", name="Batches").click()
    assert serious_findings(page) == []
    page.get_by_role("link", name="Remove stories.csv").click()
    expect(page.locator("main")).to_contain_text("6,000 items")
    page.get_by_role("button", name="Remove the batch").click()
    expect(page.locator("#job")).to_contain_text("Removed 6,000 items", timeout=60_000)
