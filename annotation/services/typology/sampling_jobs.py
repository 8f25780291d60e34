"""Sampling and the WALS benchmark as background jobs. Pages import this, so numpy waits until a job runs."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from annotation.models import Study
from annotation.models.jobs import Job
from annotation.services.data.batches import batches_of
from annotation.services.ops.jobs import job, job_start
from annotation.services.typology.knowledge import kb_named
from annotation.tables.rows import Progress

if TYPE_CHECKING:
    from annotation.services.typology.sampling import BatchDraft


def sample_start(study: Study, kb: str, **options: Any) -> Job:
    """`kb` is one of `kb_names(study)`; `options` are the fields of SampleOptions."""
    return job_start(study, f"Sample of {kb}", sample_job, token=uuid4().hex, kb=kb, options=options)


def benchmark_start(study: Study, kb: str = "", **options: Any) -> Job:
    """The released benchmark, or one built from the knowledge base `kb`; `options` are those of BenchmarkOptions."""
    title = f"Benchmark from {kb}" if kb else "WALS benchmark"
    return job_start(study, title, benchmark_job, token=uuid4().hex, kb=kb, options=options)


@job("load-sample")
def sample_job(study: Study, progress: Progress, token: str, kb: str, options: dict[str, Any]) -> dict[str, Any]:
    from annotation.services.typology.sampling import SampleOptions, sample_draft

    return _once(
        study, token, progress, lambda: sample_draft(kb_named(study, kb), SampleOptions(**options), study=study)
    )


@job("load-benchmark")
def benchmark_job(study: Study, progress: Progress, token: str, kb: str, options: dict[str, Any]) -> dict[str, Any]:
    from annotation.services.typology.sampling import BenchmarkOptions, benchmark_download, benchmark_draft
    from typology.benchmark import benchmark_from
    from typology.benchmark_files import read_benchmark

    def draft() -> "BatchDraft":
        chosen = BenchmarkOptions(**options)
        benchmark = (
            benchmark_from(kb_named(study, kb), seed=chosen.seed) if kb else read_benchmark(benchmark_download())
        )
        return benchmark_draft(benchmark, chosen, study=study)

    return _once(study, token, progress, draft)


def _once(study: Study, token: str, progress: Progress, make_draft: Callable[[], "BatchDraft"]) -> dict[str, Any]:
    """A job may run again after its batch has loaded, and must not then draw a second one."""
    from annotation.services.typology.sampling import draft_load

    if batch := batches_of(study).filter(source__job=token).first():
        return {"lines": [f"Items: {batch.size:,} new"], "notices": [], "batches": [batch.pk]}
    draft = make_draft()
    draft.source["job"] = token
    result = draft_load(study, draft, progress)
    return result | {"notices": draft.notes + result["notices"]}
