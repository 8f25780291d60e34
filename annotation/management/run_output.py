"""Working in the foreground for `predict`, `verify`, `runs` and `judges`, and what they print of it."""

import json
import shlex
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from annolect.errors import UserError
from annotation.management.base import progress_bar
from annotation.models.runs import Execution
from annotation.services.runs.executions import (
    LimitChanges,
    execution_estimate,
    execution_pause,
    execution_run,
    execution_set_limits,
    execution_start,
)
from annotation.services.runs.progress import Standing
from annotation.services.runs.purposes import workload_of
from annotation.tables.rows import Progress
from inference.backends.base import Knowledge
from inference.calls import FAILURES, OK, make_call
from inference.files import FileStore
from inference.runner import advance
from inference.settings import Limits, given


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
    owner = execution.owner
    name = f"{owner.name} (judge)" if execution.judge else owner.name
    execution_set_limits(execution, limits or {})  # before the estimate, which uses the prices
    say(f"{name}: {execution_estimate(execution, retry_failed=retry_failed)} to do.")
    try:
        with progress_bars(name) as bars:
            execution_run(execution, retry_failed=retry_failed, **bars)
    except UserError as error:
        raise UserError(f"{name} stopped. {error}\nWhat is stored stays, and the same command resumes.") from None
    statuses = workload_of(execution).failures().counted().values_list("status", flat=True)
    kind = "judge" if execution.judge else "run"
    where = f"`annolect {kind}s {owner.study.name} failures --{kind} {shlex.quote(execution.owner.name)}`"
    tokens = execution.input_tokens, execution.output_tokens
    return summary(name, execution.done - execution.failed, Counter(statuses.iterator()), tokens, where)


def run_to_file(name: str, store: FileStore, changes: LimitChanges, *, dry_run: bool) -> str:
    """The same from file to file. A dry run gives one prompt in place of the closing line."""
    limits = store.limits(changes)
    estimate = store.estimate(limits)
    say(f"{name}: {estimate} to do.")
    if dry_run:
        return "".join(make_call(*row, store.settings).prompt for row in store.claim(1))
    store.open()
    with progress_bars(name) as bars:
        store.progress = bars["progress"]
        if estimate.items:
            advance(store, store.settings, limits, knowledge=Knowledge(store.items(), progress=bars["imputing"]))
    failures = {status: count for status, count in store.statuses.items() if status != OK}
    tokens = store.input_tokens, store.output_tokens
    return summary(str(store.path), store.statuses[OK], failures, tokens, "The file's `error` field")


def control(execution: Execution, action: str, options: dict[str, Any]) -> str:
    """Pause it, or else go on with it. The action `retry` also repeats the failures."""
    if action in ("pause", "cancel"):
        execution_pause(execution, background=False)
        return f"Paused. {execution.message}".strip()
    limits = given(Limits, options)
    if not options["background"]:
        return run_in_foreground(execution, limits=limits, retry_failed=action == "retry")
    execution_start(execution, limits=limits, retry_failed=action == "retry")
    return "Queued for the workers."


def standing_in_words(standing: Standing) -> str:
    status = "paused" if standing.status == Execution.State.CANCELLED else standing.status
    return f"{status}, {standing.done:,} of {standing.total:,}, {standing.failed:,} failed"


def json_lines(rows: Iterable[object]) -> str:
    return "\n".join(json.dumps(row, ensure_ascii=False) for row in rows)
