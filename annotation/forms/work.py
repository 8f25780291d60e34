"""Reading the form of a label or review. Its fields follow from the study's questions, which check them too."""

from typing import Any

from django import forms
from django.http import QueryDict

from annolect.errors import UserError
from annolect.questions import Question
from annolect.questions.base import Stage
from annolect.questions.steps import MOST_STEPS
from annotation.models import Member
from annotation.services.work.controls import input_name
from annotation.services.work.saving import Conflict
from annotation.services.work.sent import Sent


def check_sender(post: QueryDict, member: Member) -> None:
    """Each person has their own item at a position, so another's page would put its answer on the wrong one."""
    if post.get("member", str(member.pk)) != str(member.pk):
        raise Conflict("This browser is now signed in as someone else, so that was not saved. This is their work.")


def sent_in(post: QueryDict, member: Member, stage: Stage) -> Sent:
    check_sender(post, member)
    try:
        seconds = float(post.get("seconds", "")) if post.get("seconds") else None
        version = int(post.get("version", "")) if post.get("version") else None
        steps = min(int(post.get("step-count") or 0), MOST_STEPS)
    except ValueError:
        raise UserError("The form could not be read. Reload the page.") from None

    def value(question: Question, step: int | None = None) -> Any:
        return question.from_form([one for one in post.getlist(input_name(question, step)) if one])

    answers = {
        question.field: [value(question, step) for step in range(steps)] if question.per == "step" else value(question)
        for question in member.study.questionnaire.of(stage)
    }
    return Sent(answers, post.get("comment", ""), "skip" in post, seconds, version, post.get("questions_version", ""))


class StretchForm(forms.Form):
    start = forms.IntegerField(required=False, min_value=0, help_text="Of a stretch of the rationale, in code points.")
    end = forms.IntegerField(required=False, min_value=0)
