"""The two purposes of an execution."""

from annotation.models.runs import Execution
from annotation.services.runs.judging import Judging
from annotation.services.runs.predicting import Predicting
from annotation.services.runs.workload import Workload


def workload_of(execution: Execution) -> Workload:
    return Judging(execution) if execution.judge else Predicting(execution)
