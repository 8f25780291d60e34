"""Background jobs."""

from datetime import datetime
from typing import Any

from django.shortcuts import get_object_or_404

from annotation.api.framework.operations import Call, operation
from annotation.api.framework.paging import PAGE, page, page_of
from annotation.api.framework.shapes import shape
from annotation.models import Role
from annotation.models.jobs import Job

Started = shape(
    "Job",
    id=int,
    title=str,
    state=Job.State,
    finished=bool,
    done=int,
    total=int,
    result=dict,
    error=str,
    created=datetime,
)


# A load's conflicts quote the gold and the answers that the study holds.
@operation(Role.ADMIN, page_of(Started), takes=PAGE, reveals=True)
def list_jobs(call: Call) -> dict[str, Any]:
    """List the jobs"""
    return page(call, call.study.jobs.all())


@operation(Role.ADMIN, Started, reveals=True)
def show_job(call: Call, id: int) -> Job:
    """Show a job's progress, and then its result or error"""
    return get_object_or_404(call.study.jobs, pk=id)
