"""List a study's runs, or show, cancel, resume, retry, delete or choose one for review."""

import json
from dataclasses import asdict
from typing import Any

from django.core.management.base import CommandParser

from annolect.errors import UserError
from annolect.terminal import row
from annotation.management.base import AnnolectCommand
from annotation.management.run_options import add_limit_arguments
from annotation.management.run_output import run_in_foreground
from annotation.models import Run, Study
from annotation.models.runs import Execution
from annotation.services.runs import executions, runs
from annotation.services.studies.lookup import study_named
from inference.settings import Limits

ACTIONS = ("list", "show", "failures", "cancel", "resume", "retry", "review", "no-review", "delete")


class Command(AnnolectCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("study", metavar="STUDY")
        parser.add_argument("action", nargs="?", default="list", choices=ACTIONS)
        parser.add_argument("--run", metavar="NAME")
        parser.add_argument("--judge", action="store_true", help="failures, cancel, resume or retry of the LLM judge")
        parser.add_argument("--background", action="store_true", help="resume or retry on the workers")
        parser.add_argument("--workers", type=int, metavar="N", help="with --background: the most workers to use")
        parser.add_argument("--yes", action="store_true", help="confirm `delete`")
        add_limit_arguments(parser)

    def handle(self, *args: str, **options: Any) -> str:
        study, action = study_named(options["study"]), options["action"]
        if action == "list":
            return _listing(study)
        if not options["run"]:
            raise UserError(f"`{action}` needs --run NAME.")
        if options["judge"] and action in ("review", "no-review", "delete"):
            raise UserError(f"`{action}` acts on the whole run, so it takes no --judge.")
        run, purpose = runs.run_named(study, options["run"]), "judge" if options["judge"] else "predict"
        if action == "show":
            return json.dumps(runs.run_record(run), indent=2, ensure_ascii=False)
        if action == "failures":
            return "\n".join(json.dumps(row, ensure_ascii=False) for row in runs.run_failures(run, purpose))
        if action in ("review", "no-review"):
            runs.run_set_review(run, action == "review")
            return f"{run.name} is {'chosen' if run.for_review else 'not chosen'} for review."
        if action == "delete":
            return _delete(run, options["yes"])
        return _control(runs.run_execution(run, purpose), action, options)


def _listing(study: Study) -> str:
    lines = []
    for run in study.runs.order_by("name"):
        execution = run.executions.filter(purpose=Execution.Purpose.PREDICT).first()
        if execution:
            state = f"{execution.status}, {execution.done:,} of {execution.total:,}, {execution.failed:,} failed"
        else:
            state = f"loaded, {run.predictions.count():,}"
        lines.append(row(run.name, run.label, run.configuration, state, "for review" if run.for_review else "").strip())
    return "\n".join(lines) or f"{study.name} has no runs."


def _delete(run: Run, confirmed: bool) -> str:
    if not confirmed:
        raise UserError(f"This deletes {run.name} and its {run.predictions.count():,} predictions. Add --yes to go on.")
    runs.run_delete(run)
    return f"Deleted {run.name}."


def _control(execution: Execution, action: str, options: dict[str, Any]) -> str:
    if action == "cancel":
        executions.execution_cancel(execution, background=False)
        return f"Cancelled. {execution.message}".strip()
    execution.limits = asdict(Limits(**execution.limits).updated(options))
    if not options["background"]:
        return run_in_foreground(execution, retry_failed=action == "retry")
    executions.execution_start(execution, retry_failed=action == "retry")
    return "Queued for the workers."
