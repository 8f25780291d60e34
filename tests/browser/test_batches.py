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


def test_the_reading_is_chosen_in_the_preview_and_survives_a_reload(server, new_page, tmp_path):
    (tmp_path / "first.csv").write_text(ITEMS)
    server.run("load", "pilot", tmp_path / "first.csv")
    rows = "".join(f"{n};Ein Café an der Straße, Nummer {n};yes;{'no' if n % 3 else 'yes'}\n" for n in range(1, 7))
    (tmp_path / "cafés.csv").write_bytes(f"Von;Maria;am;Montag\nNr;Satz;ana;ben\n{rows}".encode("cp1252"))
    page = new_page()
    page.goto(server.admin_link)
    page.locator("main button.primary").click()
    page.goto(f"{server.url}/s/pilot/batches/")
    page.get_by_label("File").set_input_files(tmp_path / "cafés.csv")
    page.get_by_role("button", name="Upload and preview").click()

    expect(page.locator("#outcome")).to_contain_text("Row 1 or row 2 could be the header")
    page.get_by_label("Header row").fill("2")
    expect(page.locator("#account")).to_contain_text("Windows-1252, separated by semicolons, header in row 2")
    page.get_by_label("Read Satz as").select_option("Prompt")
    expect(page.locator("#outcome")).to_contain_text("No label was read")
    page.get_by_label("What the file holds").select_option("Only labels")
    page.get_by_label("Read Nr as").select_option("Item id")
    page.get_by_label("Batch name").fill("Week 1")
    page.get_by_label("Batch name").press("Enter")
    expect(page.locator("#outcome")).to_contain_text("Labels: 12 new")

    page.goto(page.url)
    expect(page.get_by_label("Read Satz as")).to_have_value("prompt")
    expect(page.locator("#account")).to_contain_text('2 raters: "ana", "ben"')
    assert serious_findings(page) == []
    page.get_by_role("button", name="Load", exact=True).click()
    expect(page.locator("#job")).to_contain_text("Labels: 12 new")
    page.get_by_role("link", name="All batches").click()
    page.get_by_role("link", name="Rename Week 1").click()
    page.get_by_label("Name").fill("Cafés")
    page.get_by_role("button", name="Rename the batch").click()
    expect(page.get_by_role("row", name="Cafés")).to_contain_text("6 items, 12 labels")
