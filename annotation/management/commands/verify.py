"""Check a run's rationales against the evidence, and store a verdict on each.

The checker needs no model. With --judge, an LLM also answers the reviewers' question, on text-only items too.
"""

from typing import Any

from django.core.management.base import CommandParser

from annolect.text import one_line
from annotation.management.base import AnnolectCommand, progress_bar
from annotation.management.run_options import add_model_arguments, settings_from
from annotation.management.run_output import run_in_foreground, say
from annotation.services.runs.judges import judge_prepare
from annotation.services.runs.runs import run_named
from annotation.services.runs.verify import run_contradictions, run_verify, verdicts_line, verify_caution
from annotation.services.studies.lookup import study_named
from inference.settings import Limits, given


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
        parser.add_argument(
            "--replace-judge", action="store_true", help="replace an earlier judge, once this one gives a verdict"
        )
        add_model_arguments(parser)

    def handle(self, *args: str, **options: Any) -> None:
        run = run_named(study_named(options["study"]), options["run"])
        with progress_bar(run.name, "rationales") as progress:
            verdicts = run_verify(run, progress=progress)
        self.stdout.write(verdicts_line(run, verdicts))
        for item, words, fact in run_contradictions(run, max(options["show"], 0)):
            self.stdout.write(one_line(f"  {item}: “{words}” {fact}"))
        if caution := verify_caution(run):
            say(caution)
        if options["judge"]:
            settings = settings_from({**options, "model": options["judge"]})
            judge = judge_prepare(run, settings, given(Limits, options), replace_judge=options["replace_judge"])
            self.stdout.write(run_in_foreground(judge, retry_failed=options["retry_failed"]))
        elif not run.study.items.structured().exists():
            say("The checker needs structured evidence, and these items have none. Add --judge MODEL to ask an LLM.")
