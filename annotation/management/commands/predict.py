"""Answer a study's items with a model or a baseline. The same line again resumes.

With --out, STUDY is a batch file instead, and the predictions go to a file that `load` takes. No database is used.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from annolect.errors import UserError
from annolect.evidence import configurations
from annotation.management.base import AnnolectCommand
from annotation.management.run_options import add_model_arguments, settings_from, text_in
from annotation.management.run_output import NothingAnswered, run_in_foreground, run_to_file, say
from annotation.services.ops.database import database_prepare
from annotation.services.runs.executions import LimitChanges
from annotation.services.runs.runs import run_variants, runs_draft, runs_preview, runs_save, strictest
from annotation.services.studies.lookup import study_named
from annotation.services.typology.knowledge import kb_names, kb_store_path
from annotation.tables.records.contents import read_items
from inference.applicability import check_applies
from inference.backends.base import Knowledge
from inference.files import FileStore, parse_shard
from inference.settings import Limits, Settings, baseline_methods, given


class Command(AnnolectCommand):
    needs_database = False  # only without --out

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("study", metavar="STUDY")
        add("--run", required=True, metavar="NAME")
        add("--model", required=True, metavar="M", help=f"for --backend baseline: {', '.join(baseline_methods())}")
        evidence = parser.add_mutually_exclusive_group()
        evidence.add_argument("--configuration", choices=configurations(), help="the evidence shown (default: all)")
        evidence.add_argument("--ablation", action="store_true", help="five runs, NAME-CONFIGURATION")
        add("--answer-only", action="store_true", help="zero-shot style: no rationale and no confidence")
        add("--shuffle-seed", type=int, metavar="S", help="show each item's options in a seeded random order")
        add("--template", dest="template_file", type=Path, metavar="FILE", help="a prompt template, in UTF-8")
        add("--kb", metavar="uriel|PATH", help="for imputers, in place of the knowledge base that the items name")
        add("--review", action="store_true", help="choose the run for review")
        add("--dry-run", action="store_true", help="show the estimate and one prompt, and make no calls")
        add("--out", type=Path, metavar="FILE.jsonl", help="work from a batch file to this predictions file")
        add("--shard", metavar="I/N", help="with --out: every Nth item, from the Ith (0 to N - 1)")
        add_model_arguments(parser)

    def handle(self, *args: str, **options: Any) -> None:
        settings = settings_from({**options, "template": text_in(options["template_file"], "template")})
        limits = given(Limits, options)
        if options["out"]:
            self._to_files(settings, limits, options)
        elif options["shard"]:
            raise UserError("--shard works from a batch file to a predictions file, so it needs --out.")
        else:
            self._in_study(settings, limits, options)

    def _in_study(self, settings: Settings, limits: LimitChanges, options: dict[str, Any]) -> None:
        database_prepare()
        study = study_named(options["study"])
        if settings.kb and settings.kb not in kb_names(study):
            # Stored with the study, so that any host can resume the run.
            settings = replace(settings, kb=kb_store_path(study, settings.kb).label)
        drafts = runs_draft(study, options["run"], settings, limits, ablation=options["ablation"])
        preview = runs_preview(drafts) if options["dry_run"] or options["ablation"] or settings.template else None
        for caution in preview.cautions if preview else drafts.cautions:
            say(caution)
        if preview and (options["dry_run"] or options["ablation"]):
            say(f"In all: {preview.estimate}.")
        if preview and options["dry_run"]:
            self.stdout.write(preview.prompt)
            return
        runs_save(drafts, for_review=options["review"])
        self._each(
            [partial(run_in_foreground, each, retry_failed=options["retry_failed"]) for each in drafts.executions]
        )

    def _to_files(self, settings: Settings, limits: LimitChanges, options: dict[str, Any]) -> None:
        if options["out"].suffix != ".jsonl" or options["review"]:
            raise UserError("--out names a .jsonl file. Its run can be chosen for review once it is loaded.")
        variants = run_variants(options["run"], settings, ablation=options["ablation"])
        items = Knowledge(read_items(Path(options["study"])))
        for caution in check_applies(strictest(settings, ablation=options["ablation"]), items):
            say(caution)
        self._each([partial(_to_file, name, variant, limits, options) for name, variant in variants.items()])

    def _each(self, runs: Sequence[Callable[[], str]]) -> None:
        """One run of an ablation may well answer nothing, as the vote does without evidence. The others go on."""
        empty = []
        for run in runs:
            try:
                self.stdout.write(run())
            except NothingAnswered as error:
                empty.append(str(error))
        if len(empty) == len(runs):
            raise UserError("\n".join(empty))
        for line in empty:
            self.stdout.write(line)


def _to_file(name: str, settings: Settings, changes: LimitChanges, options: dict[str, Any]) -> str:
    out, items = options["out"], partial(read_items, Path(options["study"]))
    path = out.with_stem(f"{out.stem}-{settings.configuration}") if options["ablation"] else out
    shard = parse_shard(options["shard"] or "0/1")
    store = FileStore(items, path, name, settings, shard=shard, retry_failed=options["retry_failed"])
    return run_to_file(name, store, changes, dry_run=options["dry_run"])
