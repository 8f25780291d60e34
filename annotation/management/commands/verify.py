"""Check a run's rationales against the evidence, and store a verdict on each.

The checker needs no model. With --judge, an LLM also answers the reviewers' question, on text-only items too.
"""

from typing import Any

from django.core.management.base import CommandParser

from annolect.text import one_line
from annotation.management.base import AnnolectCommand, progress_bar
from annotation.management.run_options import add_model_arguments, settings_from
from annotation.management.run_output import run_in_foreground, say
from annotation.services.runs.runs import judge_prepare, run_named
from annotation.services.runs.verify import run_contradictions, run_verify
from annotation.services.studies.lookup import study_named
from inference.settings import Limits
from typology.claims import VERDICTS


class Command(AnnolectCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("study", metavar="STUDY")
        parser.add_argument("--run", required=True, metavar="NAME")
        parser.add_argument(
            "--show", type=int, default=3, metavar="N", help="print the false claims of N rationales (default: 3)"
        )
        parser.add_argument(
            "--judge", metavar="MODEL", help="also ask this LLM whether each rationale contradicts the evidence"
        )
        parser.add_argument("--replace-judge", action="store_true", help="drop an earlier judge's verdicts first")
        add_model_arguments(parser)

    def handle(self, *args: str, **options: Any) -> None:
        run = run_named(study_named(options["study"]), options["run"])
        with progress_bar(run.name, "rationales") as progress:
            verdicts = run_verify(run, progress=progress)
        counts = ", ".join(f"{verdicts[verdict]:,} {verdict}" for verdict in VERDICTS)
        self.stdout.write(f"{run.name}: {counts}, of {verdicts.total():,}.")
        for item, words, fact in run_contradictions(run, max(options["show"], 0)):
            self.stdout.write(one_line(f"  {item}: “{words}” {fact}"))
        if options["judge"]:
            settings = settings_from({**options, "model": options["judge"]})
            judge = judge_prepare(run, settings, Limits().updated(options), replace_judge=options["replace_judge"])
            self.stdout.write(run_in_foreground(judge, retry_failed=options["retry_failed"]))
        elif not run.study.items.filter(evidence__isnull=False).exists():
            say("The checker needs structured evidence, and these items have none. Add --judge MODEL to ask an LLM.")
