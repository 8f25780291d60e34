"""What `predict`, `runs` and `verify --judge` print while they work and when they end."""

import shlex
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from annolect.errors import UserError
from annotation.management.base import progress_bar
from annotation.models.runs import Execution
from annotation.services.runs.executions import LimitChanges, execution_estimate, execution_run, execution_set_limits
from annotation.services.runs.progress import run_failures
from annotation.tables.rows import Progress
from inference.calls import FAILURES


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


class NothingAnswered(UserError):
    pass


def summary(name: str, answered: int, failures: dict[str, int], tokens: tuple[int, int], where: str) -> str:
    """The closing line. It is raised where every item failed, so that a script does not take that for a result."""
    line = f"{name}: {answered:,} answered, {sum(failures.values()):,} failed"
    line += f"; {tokens[0]:,} input and {tokens[1]:,} output tokens." if tokens[0] else "."
    if failures:
        status = max(failures, key=failures.__getitem__)
        line += f" Most often `{status}` ({failures[status]:,}): {FAILURES.get(status, status)}."
        line += f" {where} gives the causes, and --retry-failed repeats them."
    if failures and not answered:
        raise NothingAnswered(line)
    return line


@contextmanager
def progress_bars(name: str) -> Iterator[dict[str, Progress]]:
    """One for items, and one for the steps that an imputer takes first. Each appears only if it is used."""
    with progress_bar(name) as progress, progress_bar("Imputing", "steps") as imputing:
        yield {"progress": progress, "imputing": imputing}


def run_in_foreground(execution: Execution, *, limits: LimitChanges | None = None, retry_failed: bool = False) -> str:
    """Show the estimate, work with a progress bar, and give the closing line."""
    run, judge = execution.run, execution.purpose == Execution.Purpose.JUDGE
    name = f"{run.name} (judge)" if judge else run.name
    execution_set_limits(execution, limits or {})  # before the estimate, which uses the prices
    say(f"{name}: {execution_estimate(execution, retry_failed=retry_failed)} to do.")
    try:
        with progress_bars(name) as bars:
            execution_run(execution, retry_failed=retry_failed, **bars)
    except UserError as error:
        raise UserError(f"{name} stopped. {error}\nWhat is stored stays, and the same command resumes.") from None
    statuses = [row["status"] for row in run_failures(run, execution.purpose)]
    where = f"`annolect runs {run.study.name} failures --run {shlex.quote(run.name)}{' --judge' if judge else ''}`"
    tokens = execution.input_tokens, execution.output_tokens
    return summary(name, execution.done - execution.failed, Counter(statuses), tokens, where)
