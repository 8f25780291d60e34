"""Have machines review the rationales: the checker, and with --judge an LLM. The same line again resumes.

The checker tests claims against structured evidence, with no model. An LLM judge answers the study's review questions.
With --out, STUDY is a file that --cases wrote, and the judgements go to a file for `load --judge`. No database is used.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from annolect.errors import UserError
from annolect.text import one_line, plural
from annotation.management.base import AnnolectCommand, progress_bar
from annotation.management.run_options import add_model_arguments, settings_from, text_in
from annotation.management.run_output import run_in_foreground, run_to_file, say
from annotation.models import Run, Study
from annotation.services.ops.database import database_prepare
from annotation.services.runs import judges, verify
from annotation.services.runs.cases import cases_named
from annotation.services.runs.runs import run_named
from annotation.services.studies.lookup import study_named
from inference.files import parse_shard
from inference.judge import CONTRADICTS
from inference.judging.files import JudgeFileStore, cases_write, rubric_read
from inference.settings import Limits, given

_NEED_A_JUDGE = ("name", "dry_run", "replace_judge", "out")


class Command(AnnolectCommand):
    needs_database = False  # only without --out

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("study", metavar="STUDY")
        add("--run", action="append", metavar="NAME", help="may be repeated (default: the runs chosen for review)")
        add("--show", type=int, default=3, metavar="N", help="print the false claims of N rationales (default: 3)")
        add("--judge", metavar="MODEL", help="ask this LLM the study's review questions")
        add("--name", metavar="NAME", help="the judge's name (default: its model's)")
        add("--instructions", type=Path, metavar="FILE", help="what the judge is told beyond the guidelines, in UTF-8")
        add("--replace-judge", action="store_true", help="delete the earlier judge's answers when this one finishes")
        add("--dry-run", action="store_true", help="show the estimate and one prompt, and make no calls")
        add("--cases", type=Path, metavar="FILE.jsonl", help="only write what a judge would be asked, for --out")
        add("--out", type=Path, metavar="FILE.jsonl", help="work from a file of cases to this file of judgements")
        add("--shard", metavar="I/N", help="with --out: every Nth case, from the Ith (0 to N - 1)")
        add_model_arguments(parser)

    def handle(self, *args: str, **options: Any) -> None:
        _check_options(options)
        instructions = text_in(options["instructions"], "instructions")
        if options["out"]:
            self.stdout.write(_to_file(instructions, options))
            return
        database_prepare()
        study = study_named(options["study"])
        runs = judges.runs_to_judge(study, [run_named(study, name) for name in dict.fromkeys(options["run"] or ())])
        if options["cases"]:
            rubric = judges.study_rubric(study, instructions)
            count = cases_write(options["cases"], rubric, cases_named(judges.scope_checked(study, rubric, runs)))
            self.stdout.write(f"Wrote {plural(count, 'case')} to {options['cases']}.")
        elif options["judge"]:
            self._judge(study, runs, instructions, options)
        else:
            self._check(runs, options["show"])
            if not study.items.structured().exists():
                say("The checker needs structured evidence, which these items lack. Add --judge MODEL to ask an LLM.")

    def _check(self, runs: list[Run], show: int) -> None:
        for run in [run for run in runs if verify.has_answers_to_verify(run)] or runs:
            with progress_bar(run.name, "rationales") as progress:
                verdicts = verify.run_verify(run, progress=progress)
            self.stdout.write(verify.verdicts_line(run, verdicts))
            for item, words, fact in verify.run_contradictions(run, max(show, 0)):
                self.stdout.write(one_line(f"  {item}: “{words}” {fact}"))
            if caution := verify.verify_caution(run):
                say(caution)

    def _judge(self, study: Study, runs: list[Run], instructions: str, options: dict[str, Any]) -> None:
        settings = settings_from({**options, "model": options["judge"]})
        request = judges.JudgeRequest(settings, given(Limits, options), runs, options["name"] or "", instructions)
        draft = judges.judge_draft(study, request, resume=True, replace=options["replace_judge"])
        for caution in draft.cautions:
            say(caution)
        if options["dry_run"]:
            preview = judges.judge_preview(draft)
            say(f"{draft.execution.owner.name}: {preview.estimate} to do.")
            self.stdout.write(preview.prompt)
            return
        if CONTRADICTS in study.questionnaire.by_key or study.items.structured().exists():
            self._check(runs, options["show"])
        self.stdout.write(run_in_foreground(judges.judge_save(draft), retry_failed=options["retry_failed"]))


def _check_options(options: dict[str, Any]) -> None:
    needing = [name for name in _NEED_A_JUDGE if options[name]]
    if options["cases"] and (needing or options["judge"]):
        raise UserError("--cases only writes the file. Name the judge when you answer it, with --judge and --out.")
    if options["instructions"] and not options["cases"]:
        needing.append("instructions")
    if needing and not options["judge"]:
        raise UserError(f"--{needing[0].replace('_', '-')} needs --judge MODEL.")
    if options["shard"] and not options["out"]:
        raise UserError("--shard works from a file of cases to a file of judgements, so it needs --out.")
    if options["out"] and (options["out"].suffix != ".jsonl" or options["run"] or options["replace_judge"]):
        raise UserError("--out names a .jsonl file, and takes no --run or --replace-judge. Choose runs with --cases.")


def _to_file(instructions: str, options: dict[str, Any]) -> str:
    cases, settings = Path(options["study"]), settings_from({**options, "model": options["judge"]})
    judges.check_judge_settings(settings)
    rubric, name = rubric_read(cases), options["name"] or settings.model
    store = JudgeFileStore(
        cases,
        options["out"],
        name,
        settings,
        replace(rubric, instructions=instructions or rubric.instructions),
        shard=parse_shard(options["shard"] or "0/1"),
        retry_failed=options["retry_failed"],
    )
    return run_to_file(name, store, given(Limits, options), dry_run=options["dry_run"])
