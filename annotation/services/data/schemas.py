"""A study's tables: their fields, and the models that hold them."""

from typing import Any

from annotation.models import Item, Label, Prediction, Review, Study
from annotation.tables.schema.fields import Schema
from annotation.tables.schema.standard import STANDARD

MODELS: dict[str, Any] = {"item": Item, "prediction": Prediction, "label": Label, "review": Review}


def study_schema(study: Study) -> Schema:
    """What its loads read and its exports write. The study may be unsaved."""
    return STANDARD
