"""Knowledge bases, the batches made from them, and the tables that the benchmark's analyses join to a study."""

from datetime import datetime
from typing import Any

from django.http import Http404

from annotation.api.framework.inputs import inputs, text, valid
from annotation.api.framework.operations import Call, operation
from annotation.api.framework.shapes import shape, via
from annotation.api.ops import Started
from annotation.forms.typology import MAX_ARCHIVE_BYTES, ArchiveForm, BenchmarkForm, SampleForm
from annotation.middleware import FORM_BYTES
from annotation.models import Role
from annotation.models.analyses import AnalysisTable
from annotation.models.jobs import Job
from annotation.services.typology import knowledge
from annotation.services.typology.analyses import MOST_BYTES, table_remove, table_upload
from annotation.services.typology.sampling_jobs import benchmark_start, sample_start
from annotation.views.typology import analyses
from typology.record import URIEL

Table = shape("AnalysisTable", kind=AnalysisTable.Kind, name=str, summary=str, saved=datetime)
_KB = "One of the study's knowledge bases."


def _kind(kind: str) -> str:
    if kind not in AnalysisTable.Kind.values:
        raise Http404
    return kind


@operation(Role.ADMIN, shape("KnowledgeBases", names=list[str]))
def list_knowledge_bases(call: Call) -> dict[str, list[str]]:
    """List the knowledge bases that the study can sample"""
    return {"names": knowledge.kb_names(call.study)}


@operation(
    Role.ADMIN,
    shape("KnowledgeBase", name=via("label", str), notes=list[str]),
    takes=inputs("KnowledgeBase", ArchiveForm),
    status=201,
    heavy=True,
    most_bytes=MAX_ARCHIVE_BYTES + FORM_BYTES,
)
def upload_knowledge_base(call: Call) -> object:
    """Add a knowledge base, from a zipped CLDF dataset"""
    archive = valid(ArchiveForm(files=call.given)).cleaned_data["archive"]  # type: ignore[arg-type]
    return knowledge.kb_upload(call.study, archive, archive.name)


@operation(Role.ADMIN, Started, takes=inputs("Sample", SampleForm, kb=text(default=URIEL, help_text=_KB)), status=202)
def sample(call: Call) -> Job:
    """Add a batch by sampling a knowledge base"""
    return sample_start(call.study, **valid(SampleForm(call.study, call.given)).cleaned_data)


@operation(Role.ADMIN, Started, takes=inputs("Benchmark", BenchmarkForm, kb=text(help_text=_KB)), status=202)
def benchmark(call: Call) -> Job:
    """Add a batch of benchmark questions

    Without `kb`, they are the released WALS benchmark's, which the server downloads.
    """
    return benchmark_start(call.study, **valid(BenchmarkForm(call.study, call.given)).cleaned_data)


@operation(Role.RESEARCHER, shape("AnalysisTables", tables=Table(many=True)))
def list_tables(call: Call) -> dict[str, Any]:
    """List your own tables for the benchmark's analyses"""
    return {"tables": call.study.analysis_tables.defer("columns").order_by("kind")}


@operation(Role.ADMIN, Table, takes=inputs("AnalysisTable", analyses.TableForm), most_bytes=MOST_BYTES + FORM_BYTES)
def save_table(call: Call, kind: str) -> AnalysisTable:
    """Store a table, in place of the earlier one of its kind

    `kind` is `visibility` or `predictors`.
    """
    return table_upload(call.study, _kind(kind), call.given["file"])


@operation(Role.ADMIN)
def remove_table(call: Call, kind: str) -> None:
    """Remove a table"""
    table_remove(call.study, _kind(kind))
