"""What reviewers found, question by question, for all runs together and for each."""

from collections.abc import Sequence

import numpy as np

from annolect.questions.preference import Preference
from annolect.text import plural
from evaluation.model import Figure, Section, Table
from evaluation.report.answers.estimates import Estimates
from evaluation.report.answers.stages import Stages
from evaluation.report.coding import flags
from evaluation.report.scoring import Scoring
from evaluation.report.sections import question_figures
from evaluation.report.sections.breakdown import answer_fields
from evaluation.report.sections.question_findings import finding
from evaluation.report.sections.question_tables import option_table, overview_table, run_table
from evaluation.report.sections.reviews import faults, slices

PROMINENT = 3  # questions whose findings open the report
METHODS = (
    "A rate or mean is the mean over the reviewed rationales of the mean over their reviewers, and for a question "
    "about each step, of the mean over the steps. Rationales on one item are resampled together."
)


def verdict_cautions(stages: Stages) -> list[str]:
    ordinary = stages.ordinary_reviews
    if not (shown := int(np.count_nonzero(flags(stages.review_sheet.frame, "saw_verdict") & ordinary))):
        return []
    return [
        f"The checker's verdict was shown in {shown:,} of {plural(int(ordinary.sum()), 'review')}, so those "
        "judgements are not independent of the checker, or of each other."
    ]


def queue_cautions(stages: Stages) -> list[str]:
    if not (queued := int(np.count_nonzero(~stages.review_sheet.random & stages.ordinary_reviews))):
        return []
    return [
        f"Left out of the rates and means: {plural(queued, 'review')} from queues ordered by suspicion. "
        "If those queues took the suspicious rationales first, the rest are no random sample and the rates run low."
    ]


def section(scoring: Scoring, estimates: Estimates, usual: Sequence[str]) -> Section | None:
    stages = estimates.stages
    questions = [one for one in stages.reviews if not (one.question.asks_item or isinstance(one.question, Preference))]
    leading = [one for one in questions if not one.question.show_if][:PROMINENT]
    overview = overview_table("overview", "What reviewers found, in all runs together", estimates, questions)
    is_overview_open = len(overview.rows) > 1
    tables: list[Table | Figure] = [overview] if is_overview_open else []
    for asked in questions:
        # Whether a follow-up list has any option mostly repeats the question that it follows.
        has_main = asked.main in asked.measures or not asked.question.show_if
        if (
            asked.main
            and has_main
            and (len(asked.runs) > 1 or asked is questions[0] or len(asked.sample) < len(asked.people))
        ):
            is_open = asked in leading and (len(asked.runs) > 1 or not is_overview_open)
            tables.append(run_table(estimates.of(asked, asked.main), folded=not is_open))
        tables.append(option_table(asked))
    if first := next((estimates.of(one, one.main) for one in leading if one.main and len(one.sample)), None):
        tables += slices.blocks(first, answer_fields(stages.study, scoring.options.by, usual))
    tables += [faults.score_table(scoring, stages), faults.catch_table(scoring, stages)]
    methods = [METHODS] if questions else []
    if trials := int(stages.review_sheet.catch.sum()):
        methods.append(f"Catch trials ({trials:,}) are left out of every figure about a model.")
    findings = [finding(estimates, asked) for asked in leading if len(asked.sample)]
    return Section(
        "rationales", "Rationales", [*question_figures.figures(estimates, questions), *tables], (), findings, methods
    )
