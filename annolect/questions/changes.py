"""What may change in a study's questions once they have answers: the wording, and nothing that an answer means."""

from collections.abc import Callable

from annolect.questions.base import Question
from annolect.questions.definition import DefinitionError
from annolect.questions.questionnaire import Questionnaire

MEANING = ("stage", "type", "per", "options", "show_if", "optional")
_ADVICE = "Its wording can be mended. To ask something else, add a question with a new key."


def check_change(old: Questionnaire, new: Questionnaire, has_answers: Callable[[Question], bool]) -> None:
    """Raises DefinitionError."""
    for question in old.by_key.values():
        now = new.by_key.get(question.key)
        changed = [name for name in MEANING if now and getattr(now, name) != getattr(question, name)]
        resplit = question.per == "step" and old.split != new.split
        if not (now is None or changed or resplit) or not has_answers(question):
            continue
        answered = f"The question `{question.key}` has answers, so"
        if now is None:
            raise DefinitionError(f"{answered} it cannot be removed or renamed. {_ADVICE}")
        if not changed:
            raise DefinitionError(f"{answered} the way in which steps are split cannot change.", setting="steps")
        index = new.of(now.stage).index(now)
        raise DefinitionError(f"{answered} its `{changed[0]}` cannot change. {_ADVICE}", now.stage, index, changed[0])
