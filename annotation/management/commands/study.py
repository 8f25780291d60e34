"""List studies, or show, make, change and delete one.

With no options it prints the study's settings. An empty value clears a setting.
"""

import json
from argparse import SUPPRESS, BooleanOptionalAction
from pathlib import Path
from typing import Any

from django import forms
from django.core.management.base import CommandParser

from annolect.errors import UserError
from annolect.questions.toml import PRESETS, lines_named, preset, questionnaire_read, questionnaire_written
from annolect.terminal import row
from annotation.forms.studies.protocol import GROUPS, SETTING_FIELDS
from annotation.management.base import AnnolectCommand
from annotation.models import Study
from annotation.services.studies import protocol
from annotation.services.studies.aid_sheets import aid_sheet_attach, aid_sheet_remove, aid_sheets
from annotation.services.studies.lookup import study_named
from annotation.services.work.catch_trials import catch_trial_warning

FROM_FILE = ("guidelines", "consent")


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _text_in(path: str) -> str:
    try:
        return Path(path).read_text(encoding="utf-8-sig") if path else ""
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def _value(name: str, given: Any) -> Any:
    try:
        return SETTING_FIELDS[name].clean(_text_in(given) if name in FROM_FILE else given)
    except forms.ValidationError as error:
        raise UserError(f"{_flag(name)}: {' '.join(error.messages)}") from None


def _shown(study: Study) -> str:
    shown = {name: getattr(study, name) for name in ("name", *protocol.SETTINGS, "consent_version")}
    shown["aid_sheets"] = [sheet.name for sheet in aid_sheets(study)]
    return json.dumps(shown, indent=2, ensure_ascii=False)


class Command(AnnolectCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("study", metavar="STUDY", nargs="?")
        parser.add_argument("--create", action="store_true", help="make the study")
        parser.add_argument("--attach", type=Path, action="append", default=[], metavar="FILE", help="an aid sheet")
        parser.add_argument("--detach", action="append", default=[], metavar="NAME", help="remove an aid sheet")
        parser.add_argument("--delete", action="store_true", help="delete the study and all in it; needs --yes")
        parser.add_argument("--yes", action="store_true", help="confirm --delete")
        questions = parser.add_argument_group("Questions")
        source = questions.add_mutually_exclusive_group()
        source.add_argument("--questions", metavar="FILE", help="what is asked, as TOML")
        source.add_argument("--preset", choices=PRESETS, help="a ready set of questions")
        questions.add_argument(
            "--fault-kinds", metavar="FILE", help="the options of the question `kinds`, one per line"
        )
        questions.add_argument("--print-questions", action="store_true", help="print the questions as TOML")
        for heading, names in GROUPS.items():
            group = parser.add_argument_group(heading)
            for name in names:
                field = SETTING_FIELDS[name]
                shape: dict[str, Any] = {"metavar": "FILE" if name in FROM_FILE else "VALUE"}
                if isinstance(field, forms.BooleanField):
                    shape = {"action": BooleanOptionalAction}
                group.add_argument(_flag(name), default=SUPPRESS, help=str(field.help_text), **shape)

    def handle(self, *args: Any, **options: Any) -> None:
        settings = {name: _value(name, options[name]) for name in SETTING_FIELDS if name in options}
        if options["fault_kinds"] is not None:
            settings["fault_kinds"] = _text_in(options["fault_kinds"]).splitlines()
        if options["preset"]:
            settings["questions"] = preset(options["preset"]).definition
        if options["questions"] is None:
            return self.act(settings, options)
        text = _text_in(options["questions"])
        with lines_named(text):
            return self.act(settings | {"questions": questionnaire_read(text).definition}, options)

    def act(self, settings: dict[str, Any], options: dict[str, Any]) -> None:
        if options["study"] is None:
            if settings or any(options[name] for name in ("create", "attach", "detach", "delete")):
                raise UserError("Name the study: annolect study STUDY ...")
            for study in Study.objects.order_by("name"):
                self.stdout.write(row(study.name, study.title))
        elif options["delete"]:
            self.delete(study_named(options["study"]), options["yes"])
        else:
            name = options["study"]
            study = protocol.study_create(name, **settings) if options["create"] else study_named(name)
            self.change(protocol.study_update(study, **settings), options["attach"], options["detach"])
            self.stdout.write(questionnaire_written(study.questions) if options["print_questions"] else _shown(study))
            if warning := catch_trial_warning(study):
                self.stderr.write(warning)

    def delete(self, study: Study, confirmed: bool) -> None:
        counts = ", ".join(f"{noun}s: {count:,}" for noun, count in protocol.study_contents(study).items())
        if not confirmed:
            raise UserError(f"This deletes {study.name} for good ({counts}). Add --yes to go ahead.")
        protocol.study_delete(study)
        self.stdout.write(f"Deleted {study.name} ({counts}).")

    def change(self, study: Study, attach: list[Path], detach: list[str]) -> None:
        for name in detach:
            aid_sheet_remove(study, name)
        for path in attach:
            with path.open("rb") as file:
                aid_sheet_attach(study, path.name, file)
