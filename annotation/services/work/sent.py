"""What a person sends for one label or review, checked against the study's questions."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from annolect.errors import UserError
from annolect.questions.base import Stage
from annolect.text import listed, quoted
from annotation.models import Kind, Label, Member, Review, State
from annotation.services.work.practice import earns_second_try, item_kind
from annotation.services.work.saving import Conflict
from annotation.services.work.subjects import subject_of

MAX_COMMENT = 5000


@dataclass(frozen=True)
class Sent:
    answers: Mapping[str, Any] = field(default_factory=dict)  # by each question's `field`
    comment: str = ""  # or the reason for a skip
    skip: bool = False
    seconds: float | None = None
    version: int | None = None  # of the label or review, when its page was shown
    questions_version: str = ""  # the digest of the study's questions, when that page was shown


def content_of(member: Member, answer: Label | Review, sent: Sent) -> dict[str, Any]:
    """The fields to store. Raises UserError where it is no answer to what was asked."""
    questions = member.study.questionnaire
    stage: Stage = "label" if isinstance(answer, Label) else "review"
    subject, comment = subject_of(questions, answer), _clean_comment(sent.comment)
    if sent.skip:
        if item_kind(answer) == Kind.PRACTICE:
            raise UserError("Practice items cannot be skipped. Your best guess will do.")
        if not comment:
            raise UserError("Give a reason for skipping.")
        return {"state": State.SKIPPED, "answers": questions.unanswered(stage, subject), "comment": comment}
    if sent.questions_version not in ("", questions.digest):
        raise Conflict("The study's questions changed while this page was open. Look over them, and save again.")
    keys = {question.field: question.key for question in questions.of(stage)}
    if unknown := [name for name in sent.answers if name not in keys]:
        raise UserError(f"The study has no {stage} question {quoted(unknown[0])}. It has {listed(keys)}.")
    given = questions.clean(stage, {keys[name]: value for name, value in sent.answers.items()}, subject)
    state = State.OPEN if earns_second_try(member, answer, given, sent.version) else State.DONE
    return {"state": state, "answers": given, "comment": comment}


def _clean_comment(comment: str) -> str:
    if len(comment) > MAX_COMMENT or "\0" in comment:
        raise UserError(f"A comment must be plain text of at most {MAX_COMMENT:,} characters.")
    return comment.replace("\r\n", "\n").strip()
