"""Reading one question's answer in a query. Django's own key lookups compare JSON differently on each database."""

from functools import reduce
from operator import or_
from typing import Any

from django.db.models import BooleanField, Func, Q, TextField, Value

from annolect.questions import Question, Questionnaire
from annotation.db import to_json


class AnswerText(Func):
    """An answer that is an option, as text; null where there is none."""

    function, output_field = "jsonb_extract_path_text", TextField()

    def __init__(self, key: str) -> None:
        super().__init__("answers", Value(key))

    def as_sqlite(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        template = "CAST(json_extract(%(expressions)s) AS TEXT)"
        return self.as_sql(compiler, connection, template=template, arg_joiner=", '$.' || ")


class FindsFault(Func):
    """As `Question.finds_fault`, for the answer or any of its steps. The question must have a `fine_answer`."""

    output_field = BooleanField()

    def __init__(self, question: Question) -> None:
        super().__init__("answers")
        self.question = question

    def as_sqlite(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        column, params = compiler.compile(self.source_expressions[0])
        fine = "[]" if self.question.is_list else self.question.fine_answer
        kinds = "".join(" AND json_extract(entry.value, '$.kind') != %s" for _ in self.question.harmless)
        sql = f"EXISTS(SELECT 1 FROM json_each({column}, %s) AS entry WHERE entry.value != %s{kinds})"
        return sql, (*params, f"$.{self.question.key}", fine, *self.question.harmless)

    def as_postgresql(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        column, params = compiler.compile(self.source_expressions[0])
        differs = "" if self.question.is_list else f" && @ != {to_json(self.question.fine_answer)}"
        differs += "".join(f" && @.kind != {to_json(kind)}" for kind in self.question.harmless)
        path = f'$."{self.question.key}"[*][*] ? (@.type() != "null"{differs})'
        return f"jsonb_path_exists({column}, %s::jsonpath)", (*params, path)


def finds_any_fault(questions: Questionnaire) -> Q:
    """For reviews, as `Questionnaire.finds_fault`."""
    about_faults = [question for question in questions.review if question.fine_answer is not None]
    return reduce(or_, (Q(FindsFault(question)) for question in about_faults), Q(pk=None))


def item_answer(questions: Questionnaire) -> AnswerText:
    """For labels: the choice among the item's own options."""
    return AnswerText(questions.main.key if questions.main else "value")  # no question has that key
