"""What an LLM judge is told, apart from the case."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from annolect.errors import UserError
from annolect.questions import Questionnaire, questionnaire_from
from annolect.questions.preference import Preference

MAX_INSTRUCTIONS = 20_000  # characters


@dataclass(frozen=True)
class Rubric:
    """A judge keeps the one that it was given, whatever becomes of the study's guidelines and questions."""

    questions: dict[str, Any]  # a definition with only the review stage
    guidelines: str = ""
    instructions: str = ""  # the judge's own, which reviewers do not get

    def __post_init__(self) -> None:
        if len(self.instructions) > MAX_INSTRUCTIONS or "\0" in self.instructions:
            raise UserError(f"A judge's instructions are plain text of at most {MAX_INSTRUCTIONS:,} characters.")

    @classmethod
    def of(cls, questions: Questionnaire, guidelines: str = "", instructions: str = "") -> "Rubric":
        if not questions.review:
            raise UserError("A judge answers the review questions, and this study has none.")
        review = {name: value for name, value in questions.definition.items() if name != "label"}
        return cls(review, guidelines, instructions.replace("\r\n", "\n").strip())

    @cached_property
    def questionnaire(self) -> Questionnaire:
        return questionnaire_from(self.questions)

    @cached_property
    def preferences(self) -> list[str]:
        """The keys of the questions for which a pair is asked in both orders."""
        return [question.key for question in self.questionnaire.review if isinstance(question, Preference)]
