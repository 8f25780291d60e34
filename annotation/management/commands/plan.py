"""Work out the items, reviews, people, hours and pay that a margin takes, and apply that plan.

With no options it prints the plan that the study follows.
"""

from typing import Any

import orjson
from django.core.management.base import CommandParser

from annolect.errors import UserError
from annolect.text import one_line, plural
from annotation.forms.planning import goal_from
from annotation.management.base import AnnolectCommand
from annotation.models import Study
from annotation.services.planning import wording
from annotation.services.planning.designs import PlanConflict, plan_apply, plan_remove
from annotation.services.planning.goals import ASSUMABLE, Goal
from annotation.services.planning.plans import Plan, plan_for
from annotation.services.studies.lookup import study_named


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _lines(plan: Plan) -> list[str]:
    pay = "" if plan.pay is None else f", {wording.money(plan.pay, plan.currency)}"
    lines = [
        *wording.plan_sentences(plan),
        f"In all: {plural(plan.people, 'person', 'people')}, {wording.figure(plan.hours)} hours{pay}.",
        *filter(None, [wording.shortage(plan), *plan.notes]),
        "",
    ]
    for name, assumed in plan.assumptions.items():
        if assumed.value is not None:
            lines.append(f"{_flag(name):<18}{wording.figure(assumed.value):>8}  {wording.SOURCES[assumed.source]}")
    lines += ["", f"{'margin':>10}{'items':>10}{plan.stage + 's':>10}{'hours':>10}{'pay' if pay else '':>12}"]
    for point in plan.curve:
        paid = "" if point.pay is None else wording.money(point.pay, "")
        lines.append(f"{point.margin:>10.3g}{point.items:>10,}{point.reviews:>10,}{point.hours:>10,.1f}{paid:>12}")
    if plan.alt_tests:
        lines += ["", "Alt-tests with no verdict yet:", *wording.alt_test_sentences(plan)]
    return lines


class Command(AnnolectCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("study", metavar="STUDY")
        parser.add_argument("--question", metavar="KEY", help="by default the first review question")
        parser.add_argument("--option", help="plan for this option's share, or for this run's win rate")
        goal = parser.add_mutually_exclusive_group()
        goal.add_argument("--margin", type=float, metavar="M", help="half the 95%% interval, such as 0.05")
        goal.add_argument("--difference", type=float, metavar="D", help="between two runs, found with 80%% power")
        parser.add_argument("--json", action="store_true", help="every figure, as JSON")
        assumptions = parser.add_argument_group("Assumptions", "By default the study's own, once it has any.")
        for name, one in ASSUMABLE.items():
            assumptions.add_argument(_flag(name), type=float, metavar="X", help=f"{one.title}. {one.help}")
        acting = parser.add_argument_group("Following a plan")
        acting.add_argument("--apply", action="store_true", help="draw the sample, and hand out only that")
        acting.add_argument("--stratify", action="append", default=[], metavar="FIELD", help="a meta field; repeatable")
        acting.add_argument("--stop", action="store_true", help="hand out no more work once the margin is reached")
        acting.add_argument("--replace", action="store_true", help="replace the plan that the study follows")
        acting.add_argument("--remove", action="store_true", help="go back to the study's own people per item")

    def handle(self, *args: Any, **options: Any) -> None:
        study, goal = study_named(options["study"]), goal_from(options)
        if not options["apply"] and any(options[name] for name in ("stratify", "stop", "replace")):
            raise UserError("--stratify, --stop and --replace go with --apply.")
        is_asked = goal != Goal() or options["apply"]
        if options["remove"] and is_asked:
            raise UserError("Give --remove by itself.")
        shown: Any
        if options["remove"]:
            shown = {"removed": plan_remove(study)}
            lines = ["The plan is removed." if shown["removed"] else "The study follows no plan."]
        elif is_asked:
            shown = plan_for(study, goal)
            lines = _lines(shown)
            if options["apply"]:
                lines += ["", *self.apply(study, shown, options)]
        else:
            shown = study.design or None
            lines = [wording.design_sentence(shown) if shown else "The study follows no plan. Give --margin for one."]
        if options["json"]:
            self.stdout.write(orjson.dumps(shown, option=orjson.OPT_INDENT_2).decode())
        else:
            self.stdout.write("\n".join(one_line(line).rstrip() for line in lines))

    def apply(self, study: Study, plan: Plan, options: dict[str, Any]) -> list[str]:
        replaces = study.design.get("applied", "") if options["replace"] else ""
        try:
            changed = plan_apply(study, plan, strata=options["stratify"], stop=options["stop"], replaces=replaces)
        except PlanConflict as conflict:
            raise UserError(f"{conflict} Add --replace to put this one in its place.") from None
        if not changed:
            advice = "" if options["replace"] else " Add --replace to draw it with today's figures."
            self.stderr.write(f"Nothing has changed, as the study already follows a plan for this goal.{advice}")
        return [wording.design_sentence(study.design)]
