"""A study's tables: their fields, and the models that hold them."""

from functools import lru_cache
from typing import Any

import orjson

from annolect.questions import questionnaire_from
from annotation.models import Item, Judgement, Label, Prediction, Review, Study
from annotation.services.studies.questions import has_standard_questions
from annotation.tables.schema.fields import Schema
from annotation.tables.schema.study import schema_of

MODELS: dict[str, Any] = {
    "item": Item,
    "prediction": Prediction,
    "label": Label,
    "review": Review,
    "judgement": Judgement,
}


def study_schema(study: Study) -> Schema:
    """What its loads read and its exports write. The study may be unsaved."""
    return _schema(orjson.dumps(study.questions))


@lru_cache(maxsize=32)
def _schema(definition: bytes) -> Schema:
    questions = questionnaire_from(orjson.loads(definition))
    return schema_of(questions, is_standard=has_standard_questions(questions))
