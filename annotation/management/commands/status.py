"""Show a study's progress, per batch and person, and the agreement so far."""

from typing import Any

import orjson
from django.core.management.base import CommandParser

from annolect.text import one_line
from annotation.management.base import AnnolectCommand
from annotation.services.planning.wording import aim, amount
from annotation.services.studies.lookup import study_named
from annotation.services.studies.progress import Progress, duration, outlook, progress_of
from evaluation.wording import phrase


def _summary(progress: Progress, has_labels: bool) -> list[str]:
    lines = [f"Labels: {progress.labels:,} of {progress.labels + progress.labels_left:,}"] if has_labels else []
    lines.append(f"Reviews: {progress.reviews:,} of {progress.reviews + progress.reviews_left:,}")
    if (target := progress.target) and target.present is not None:
        present, goal = amount(target.present, target.is_rate), aim(target.margin, target.difference, target.is_rate)
        lines.append(f"Margin: ±{present} at the last look (n = {target.n:,}), in a plan {goal}")
    if progress.agreement:
        sample = ", on items drawn at random" if progress.sampled else ""
        lines.append(f"Fleiss' kappa: {phrase(progress.agreement['fleiss_kappa'])}{sample}")
    if progress.clock_seconds:
        lines.append(f"Time left: {duration(progress.clock_seconds)} at the recent pace")
    if missing := outlook(progress):
        lines.append(missing)
    return lines


class Command(AnnolectCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("study", metavar="STUDY")
        parser.add_argument("--json", action="store_true", help="every figure of the dashboard, as JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        study = study_named(options["study"])
        progress = progress_of(study)
        if options["json"]:
            self.stdout.write(orjson.dumps(progress, option=orjson.OPT_INDENT_2).decode())
            return
        has_labels = bool(study.questionnaire.label)

        def of_labels(*cells: str) -> str:
            return "".join(f"{cell:>11}" for cell in cells) if has_labels else ""

        lines = [*_summary(progress, has_labels), "", f"{'batch':<30}{'items':>11}{of_labels('labels', 'wanted')}"]
        for batch in progress.batches:
            wanted = "" if batch.wanted is None else f"{batch.wanted:,}"
            lines.append(f"{batch.name:<30}{batch.items:>11,}{of_labels(f'{batch.labels:,}', wanted)}")
        lines += ["", f"{'rater':<14}{'stage':<16}{of_labels('labels')}{'reviews':>11}{'seconds':>11}"]
        for one in progress.people:
            seconds = "" if one.seconds is None else f"{one.seconds:.1f}"
            counts = f"{of_labels(f'{one.labels:,}')}{one.reviews:>11,}{seconds:>11}"
            lines.append(f"{one.rater:<14}{one.stage:<16}{counts}  {', '.join(one.flags)}")
        self.stdout.write("\n".join(one_line(line).rstrip() for line in lines))
