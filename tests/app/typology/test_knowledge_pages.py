import hashlib
import shutil
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotation.forms.typology import WALS_DOMAINS
from annotation.services.ops.jobs import job_run
from annotation.services.typology.sampling_jobs import sample_job
from tests.cast import client_for
from tests.typology.toys import served, write_dataset
from typology import downloads
from typology.benchmark import benchmark_from
from typology.benchmark_files import locate, read_benchmark, write_benchmark
from typology.kb import open_kb

SAMPLE = {
    "kb": "URIEL+ 1.3.2",
    "per_stratum": 1,
    "evidence": "anchors",
    "selection": "nearest",
    "seed": 3,
    "kind": "regular",
}
BENCHMARK = {"kb": "", "selection": "coverage", "seed": 0}


def finish(study, response):
    """Does the worker's part."""
    job = study.jobs.latest("pk")
    assert response.url == job.url
    job_run(job.pk, job.lease)
    job.refresh_from_db()
    return job


def upload(admin, tmp_path):
    archive = shutil.make_archive(tmp_path / "field", "zip", write_dataset(tmp_path / "cldf", languages=30))
    with Path(archive).open("rb") as file:
        return client_for(admin.user).post("/s/pilot/sample/upload/", {"archive": file}, follow=True)


def test_sampling_runs_as_a_job_that_loads_only_once(admin, study):
    job = finish(study, client_for(admin.user).post("/s/pilot/sample/", SAMPLE))
    assert job.result["lines"][0].startswith("Items: 12 new")
    assert sample_job(study, None, **job.arguments)["lines"] == ["Items: 12 new"]
    assert [sorted(item.evidence.keys() & {"anchors", "area"}) for item in study.items.all()] == [["anchors"]] * 12


def test_an_uploaded_dataset_serves_sampling_and_a_benchmark(admin, study, tmp_path):
    page = upload(admin, tmp_path).content.decode()
    assert "Added field: 30 languages, 4 features." in page
    assert '<option value="field" selected>' in page
    shutil.rmtree(tmp_path)
    client = client_for(admin.user)
    assert finish(study, client.post("/s/pilot/sample/", SAMPLE | {"kb": "field"})).state == "done"
    finish(study, client.post("/s/pilot/benchmark/", BENCHMARK | {"kb": "field", "per_feature": 2}))
    assert [batch.size for batch in study.batches.order_by("pk")] == [6, 8]


def test_a_bad_upload_is_explained(admin, study):
    archive = SimpleUploadedFile("<b>.zip", b"not a zip")
    page = client_for(admin.user).post("/s/pilot/sample/upload/", {"archive": archive}).content.decode()
    assert "&lt;b&gt;.zip is not a zip file" in page
    assert not study.knowledge_bases.exists()


@pytest.mark.parametrize("change", [{"kb": "fixtures"}, {"per_stratum": 0}, {"seed": -1}, {"evidence": "gold"}])
def test_bad_choices_start_nothing(admin, study, change):
    assert b'class="error"' in client_for(admin.user).post("/s/pilot/sample/", SAMPLE | change).content
    assert not study.jobs.exists()


def test_the_benchmark_is_downloaded_once_into_the_data_folder(admin, study, tmp_path, monkeypatch):
    site = tmp_path / "site"
    write_benchmark(benchmark_from(open_kb(write_dataset(tmp_path / "field"))), site)
    (site / "lang2tax.txt.codes").write_text("xxx,3,lang 0")
    monkeypatch.setenv("ANNOLECT_HOME", str(tmp_path / "home"))
    client = client_for(admin.user)
    with served(site, monkeypatch) as address:
        pinned = {f"{address}/{file.name}": hashlib.sha256(file.read_bytes()).hexdigest() for file in site.iterdir()}
        monkeypatch.setattr(downloads, "PINNED", pinned)
        finish(study, client.post("/s/pilot/benchmark/", BENCHMARK | {"per_feature": 1}))
    assert finish(study, client.post("/s/pilot/benchmark/", BENCHMARK)).state == "done"
    assert [batch.size for batch in study.batches.order_by("pk")] == [4, 44]
    assert study.items.get(key="l0:p0").meta["joshi_class"] == 3


def test_the_form_offers_the_domains_of_the_release(data_dir):
    features = read_benchmark(locate(data_dir / "wals-benchmark")).kb.features
    assert set(WALS_DOMAINS) == {feature.type for feature in features}


@pytest.mark.parametrize("page", ["sample/", "sample/upload/", "benchmark/"])
def test_only_the_studys_admins_may_add_items(researcher, outsider, study, page):
    assert client_for(researcher.user).post(f"/s/pilot/{page}", SAMPLE).status_code == 403
    assert client_for(outsider.user).post(f"/s/pilot/{page}", SAMPLE).status_code == 404
    assert not study.jobs.exists()
