"""An admin uploads a CLDF dataset and samples from it, and a real worker loads the batch."""

import shutil

from playwright.sync_api import expect

from tests.chromium import serious_findings
from tests.typology.toys import write_dataset


def test_upload_sample_and_build_a_benchmark(server, new_page, tmp_path):
    archive = shutil.make_archive(tmp_path / "field", "zip", write_dataset(tmp_path / "cldf", languages=60))
    server.run("sample", "--per-stratum", 1, "--study", "pilot")
    page = new_page()
    page.goto(server.admin_link)
    page.locator("main button.primary").click()
    page.goto(f"{server.url}/s/pilot/batches/")
    page.get_by_role("link", name="Sample from a knowledge base").click()
    page.get_by_label("Zipped CLDF dataset").set_input_files(archive)
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_role("status")).to_contain_text("60 languages, 4 features")
    assert serious_findings(page) == []
    page.get_by_label("Items per stratum").fill("1")
    page.get_by_role("button", name="Sample and load").click()
    expect(page.locator("main")).to_contain_text("Items: 6 new", timeout=60_000)

    page.goto(f"{server.url}/s/pilot/benchmark/")
    assert serious_findings(page) == []
    page.get_by_label("Questions from").select_option("field")
    page.get_by_label("Languages per feature").fill("3")
    page.get_by_role("button", name="Load the items").click()
    expect(page.locator("main")).to_contain_text("Items: 12 new", timeout=60_000)
