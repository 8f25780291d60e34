"""What a study asks: the types of question, a study's set of them, and the checking of answers. Imports no Django."""

from annolect.questions.base import AnswerError, Question, Subject
from annolect.questions.definition import DefinitionError, questionnaire_from
from annolect.questions.questionnaire import Questionnaire

__all__ = ["AnswerError", "DefinitionError", "Question", "Questionnaire", "Subject", "questionnaire_from"]
