"""How a study was run, in the paragraphs that reviewers of a paper ask for.

They follow the Human Evaluation Datasheet (Shimorina and Belz, 2022). What annolect's screens ensure is claimed only
for the answers that were given on them, never for those that were loaded from a file.
"""

from collections.abc import Callable

from annotation.models import Study
from annotation.services.reports.methods import design, people, task
from annotation.services.reports.methods.tally import tally_of
from evaluation.model import Paragraph


def study_methods(study: Study, *, redact: Callable[[str], str] = str) -> list[Paragraph]:
    """`redact` is applied to the reasons for which people were excluded."""
    tally = tally_of(study)
    paragraphs = [
        people.annotators(study, tally),
        people.time_and_pay(study, tally),
        people.ethics(study, tally),
        task.instructions(study, tally),
        task.questions(study, tally),
        design.design(study, tally),
        design.plan(study, tally),
        design.blindness(study, tally),
        task.checks(study, tally),
        people.exclusions(study, tally, redact),
        design.judges(study),
        Paragraph("Notes", [study.methods_notes]),
    ]
    return [paragraph for paragraph in paragraphs if paragraph.text]
