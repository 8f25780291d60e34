"""One question's estimate as it stands, for planning and for the dashboard. Light to import, as `report` is."""

from typing import TYPE_CHECKING

from annotation.models import Study
from annotation.services.reports.low_priority import at_low_priority

if TYPE_CHECKING:
    from evaluation.report.answers.certainty import Certainty


def question_certainty(study: Study, key: str, option: str | None = None) -> "Certainty":
    """The `assisted` figure of the report's `answers` table for all runs together, and what a plan may assume.

    It reads only that question's stage. Raises UserError for a key or an option that the study does not have.
    """
    return at_low_priority(_certainty, study, key, option)


def _certainty(study: Study, key: str, option: str | None) -> "Certainty":
    from threadpoolctl import threadpool_limits

    from annotation.services.reports.frames import answer_frames
    from evaluation.report.answers.certainty import certainty, question_named

    stage = question_named(study.questionnaire, key).stage
    with threadpool_limits(1, user_api="blas"):
        return certainty(answer_frames(study, [stage]), key, option)
