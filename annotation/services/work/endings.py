"""The ways in which a person's part in a study can end. Each has a code of its own, for Prolific."""

from annotation.models import Member
from annotation.services.work.rounds import Pause


def ending_code(member: Member, pause: Pause) -> str:
    """Empty where the study has none for that ending, and where it is no ending."""
    study = member.study
    if pause == Pause.ENDED:
        return study.excluded_code if member.excluded else study.failed_practice_code
    codes = {Pause.DONE: study.completion_code, Pause.EMPTY: study.no_work_code, Pause.PAUSED: study.no_work_code}
    return codes.get(pause, "")
