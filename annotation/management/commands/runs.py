"""List a study's runs, or show, pause, resume, retry, correct, rename, delete or choose one for review."""

import json
from typing import Any

from django.core.management.base import CommandParser

from annolect.errors import UserError
from annolect.terminal import row
from annotation.management.base import AnnolectCommand
from annotation.management.run_options import add_control_arguments
from annotation.management.run_output import control, json_lines, standing_in_words
from annotation.models import Run, Study
from annotation.models.runs import Execution
from annotation.services.runs import judges, managing, progress, runs
from annotation.services.studies.lookup import study_named
from inference.settings import Limits, given

_ON_THE_RUN = ("correct", "rename", "review", "no-review", "delete")  # the others can be for its judge
ACTIONS = ("list", "show", "failures", "pause", "cancel", "resume", "retry", *_ON_THE_RUN)


class Command(AnnolectCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("study", metavar="STUDY")
        parser.add_argument("action", nargs="?", default="list", choices=ACTIONS)
        parser.add_argument("--run", metavar="NAME")
        parser.add_argument("--judge", action="store_true", help="failures, pause, resume or retry of its newest judge")
        parser.add_argument("--model", metavar="M", help="for `correct`: the right model")
        parser.add_argument("--display-name", metavar="TEXT", help="for `rename`: the name for readers; '' removes it")
        add_control_arguments(parser)

    def handle(self, *args: str, **options: Any) -> str:
        study, action = study_named(options["study"]), options["action"]
        if action == "list":
            return _listing(study)
        if not options["run"]:
            raise UserError(f"`{action}` needs --run NAME.")
        if options["judge"] and action in _ON_THE_RUN:
            raise UserError(f"`{action}` acts on the whole run, so it takes no --judge.")
        run = runs.run_named(study, options["run"])
        judge = judges.run_judge(run) if options["judge"] and action != "show" else None
        if action == "show":
            return json.dumps(progress.run_record(run), indent=2, ensure_ascii=False)
        if action == "failures":
            return json_lines(progress.judge_failures(judge, run) if judge else progress.run_failures(run))
        if action in ("review", "no-review"):
            return _review(run, action == "review")
        if action == "rename":
            return _rename(run, options["name"], options["display_name"])
        if action == "delete":
            return _delete(run, options["yes"])
        if action == "correct":
            return control(_corrected(run, options), action, options)
        return control(judges.judge_execution(judge) if judge else runs.run_execution(run), action, options)


def _listing(study: Study) -> str:
    made = progress.runs_standings(study.runs.all())
    lines = []
    for run in study.runs.order_by("name"):
        if standing := made.get(run.pk):
            state = standing_in_words(standing)
        else:
            state = f"loaded, {progress.run_counts(run)['done']:,}"
        review, waiting = "for review" if run.for_review else "", standing.waiting_for if standing else ""
        lines.append(row(run.name, run.label, run.configuration, state, review, waiting).strip())
    return "\n".join(lines) or f"{study.name} has no runs."


def _review(run: Run, chosen: bool) -> str:
    managing.run_set_review(run, chosen)
    if chosen and not progress.run_rationales(run).exists():
        return f"{run.name} is chosen for review, but has no rationales for people to see."
    return f"{run.name} is {'chosen' if chosen else 'not chosen'} for review."


def _rename(run: Run, name: str | None, display_name: str | None) -> str:
    if name is None and display_name is None:
        raise UserError("`rename` needs --name NAME, --display-name TEXT, or both.")
    managing.run_rename(run, name=name, display_name=display_name)
    return f"The run is named {run.name}, and shown as {run.title}."


def _delete(run: Run, confirmed: bool) -> str:
    if not confirmed:
        raise UserError(f"This deletes {run.name} and its {run.predictions.count():,} predictions. Add --yes to go on.")
    managing.run_delete(run)
    return f"Deleted {run.name}."


def _corrected(run: Run, options: dict[str, Any]) -> Execution:
    if not options["model"]:
        raise UserError("`correct` needs --model M. To change other settings, repeat the `predict` line with them.")
    return runs.run_correct(run, {"model": options["model"]}, given(Limits, options))
