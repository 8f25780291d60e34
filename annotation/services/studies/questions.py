"""Checking a change to a study's questions against what has been answered. `study_update` stores it."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from django.db.models import QuerySet

from annolect.evidence import facts_of
from annolect.questions import DefinitionError, Question, Questionnaire
from annolect.questions.changes import MEANING, check_change
from annolect.questions.toml import preset
from annolect.text import quoted
from annotation.models import Batch, Judge, Label, Review, Study
from annotation.models.expressions import AnswerText, FindsFault
from annotation.models.runs import Execution
from inference.judging.rubric import Rubric


def check_questions(study: Study, new: Questionnaire) -> None:
    """Raises DefinitionError."""
    old = study.questionnaire
    check_change(old, new, lambda question: _people_answered(study, question))
    for judge in study.judges.order_by("name"):
        try:
            check_change(old, new, partial(_judge_answered, judge))
        except DefinitionError as error:
            cause = f"{error.cause} Only judges have answered it: delete the judge {quoted(judge)} to change it."
            raise DefinitionError(cause, error.stage, error.index, error.setting) from None
    if study.design and (key := study.design["question"]) not in new.by_key:
        raise DefinitionError(f"The study follows a plan for {quoted(key)}. Remove the plan before that question.")
    if bool(old.label) != bool(new.label) and study.members.filter(position__gt=0).exists():
        raise DefinitionError("People have started, so the label stage can no longer be added or taken away.")


def has_answers(study: Study, question: Question) -> bool:
    return _people_answered(study, question) or any(_judge_answered(judge, question) for judge in study.judges.all())


def _people_answered(study: Study, question: Question) -> bool:
    rows = (Label if question.stage == "label" else Review).objects.filter(member__study=study, version__gt=0)
    return any_answer(rows.exclude(state="skipped"), question)


def _judge_answered(judge: Judge, question: Question) -> bool:
    """One that is at work is about to."""
    is_at_work = any(execution.status == Execution.State.RUNNING for execution in judge.executions.all())
    if is_at_work and question.key in Rubric(**judge.rubric or {}).questionnaire.by_key:
        return True
    return question.stage == "review" and any_answer(judge.judgements.all(), question)


def any_answer(rows: QuerySet[Any], question: Question) -> bool:
    """An optional list that everyone left empty has none."""
    if question.is_list and question.optional:
        return rows.filter(FindsFault(question)).exists()
    return rows.alias(said=AnswerText(question.key)).filter(said__isnull=False).exists()


def with_fault_kinds(definition: Mapping[str, Any], kinds: Sequence[str]) -> dict[str, Any]:
    """The definition with these options for the standard question `kinds`. With none, that question goes."""
    review = list(definition.get("review", ()))
    keys = [entry["key"] for entry in review]
    if "kinds" in keys:
        at = keys.index("kinds")
        review[at : at + 1] = [review[at] | {"options": list(kinds)}] if kinds else []
    elif kinds and "contradicts" in keys:
        [standard] = (entry for entry in preset("standard").definition["review"] if entry["key"] == "kinds")
        review.insert(keys.index("contradicts") + 1, standard | {"options": list(kinds)})
    elif kinds:
        raise DefinitionError("Fault kinds belong to the standard questions. Set this study's options in its own.")
    return {name: value for name, value in {**definition, "review": review}.items() if value}


def has_standard_questions(questions: Questionnaire) -> bool:
    """Whatever their wording, and the options of `kinds`."""

    def meanings(some: Questionnaire) -> list[tuple[Any, ...]]:
        return [
            (key, *(getattr(question, name) for name in MEANING if (key, name) != ("kinds", "options")))
            for key, question in some.by_key.items()
        ]

    standard = meanings(preset("standard"))
    return meanings(questions) in (standard, [meaning for meaning in standard if meaning[0] != "kinds"])


def fault_kinds_follow_evidence(batch: Batch) -> None:
    """A study that still has the standard questions takes the fault kinds that the batch's type of evidence brings."""
    study, standard = Study.objects.get(pk=batch.study_id), preset("standard")
    if study.questions != standard.definition or not (item := batch.items.order_by("pk").first()):
        return
    if (block := facts_of(item).structured) and not has_answers(study, standard.by_key["kinds"]):
        Study.objects.filter(pk=study.pk).update(questions=with_fault_kinds(study.questions, block.fault_kinds))
