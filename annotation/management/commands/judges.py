"""List a study's judges, or show, pause, resume, retry, rename or delete one."""

import json
from typing import Any

from django.core.management.base import CommandParser

from annolect.errors import UserError
from annolect.terminal import row
from annolect.text import plural
from annotation.management.base import AnnolectCommand
from annotation.management.run_options import add_control_arguments
from annotation.management.run_output import control, json_lines, standing_in_words
from annotation.models import Study
from annotation.services.runs import judges, progress
from annotation.services.studies.lookup import study_named

ACTIONS = ("list", "show", "failures", "pause", "resume", "retry", "rename", "delete")


class Command(AnnolectCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("study", metavar="STUDY")
        parser.add_argument("action", nargs="?", default="list", choices=ACTIONS)
        parser.add_argument("--judge", metavar="NAME")
        add_control_arguments(parser)

    def handle(self, *args: str, **options: Any) -> str:
        study, action = study_named(options["study"]), options["action"]
        if action == "list":
            return _listing(study)
        if not options["judge"]:
            raise UserError(f"`{action}` needs --judge NAME.")
        judge = judges.judge_named(study, options["judge"])
        if action == "show":
            return json.dumps(progress.judge_record(judge), indent=2, ensure_ascii=False)
        if action == "failures":
            return json_lines(progress.judge_failures(judge))
        if action == "rename":
            if options["name"] is None:
                raise UserError("`rename` needs --name NAME.")
            judges.judge_rename(judge, options["name"])
            return f"The judge is named {judge.name}."
        if action == "delete":
            if not options["yes"]:
                judgements = plural(judge.judgements.count(), "judgement")
                raise UserError(f"This deletes {judge.name} and its {judgements}. Add --yes to go on.")
            judges.judge_delete(judge)
            return f"Deleted {judge.name}."
        return control(judges.judge_execution(judge), action, options)


def _listing(study: Study) -> str:
    standings = ((judge, progress.judge_standing(judge)) for judge in study.judges.order_by("name"))
    lines = [row(judge.name, judge.label, standing_in_words(one), one.waiting_for).strip() for judge, one in standings]
    return "\n".join(lines) or f"{study.name} has no judges."
