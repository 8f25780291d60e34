"""One declaration of a field is enough for it to be loaded, compared and exported."""

from dataclasses import replace

import pytest

from annolect.errors import UserError
from annotation.models import Prediction
from annotation.services.data import schemas
from annotation.services.data.exports import export_rows
from annotation.tables.schema import parsers
from annotation.tables.schema.fields import Field, Schema
from annotation.tables.schema.standard import PREDICTION, STANDARD
from tests.app.data.loads import ITEMS, load

ANSWERS = {
    "label": {"item": "a", "rater": "ana", "label": "yes"},
    "prediction": {"item": "a", "run": "m", "value": "yes", "rationale": "It is so."},
    "review": {"item": "a", "run": "m", "rater": "ana", "contradicts": True},
}
OTHER_VALUES = {
    "label": "no",
    "value": "no",
    "contradicts": False,
    "confidence": "low",
    "model_confidence": "low",
    "blind": False,
    "status": "refused",
    "verdict": "supported",
    "claims": [{"start": 0, "end": 2, "status": "supported"}],
    "spans": [[0, 2]],
    "saved": "2025-03-31T14:00:00Z",
}
BY_TYPE = {str: "other", int: 7, float: 0.5, bool: True, list: ["other"], dict: {"other": 1}}
OWN = [(part, field) for part in ANSWERS for field in STANDARD.parts[part] if field.is_own or field.role == "verdict"]


@pytest.mark.parametrize(("part", "field"), OWN, ids=lambda value: getattr(value, "name", value))
def test_a_change_to_any_field_of_an_answer_is_noticed(study, part, field):
    load(study, ITEMS, *([answer] for answer in ANSWERS.values()))
    changed = ANSWERS[part] | {field.name: OTHER_VALUES.get(field.name, BY_TYPE[field.type])}
    assert load(study, [changed], conflicts="keep").counts[f"{part}s"]["conflicting"] == 1


def test_a_studys_own_fields_can_share_one_json_column(study, monkeypatch):
    own = [
        Field("fluency", parsers.count, type=int, aliases="flu", source="details", key="fluency"),
        Field("score", parsers.words, type=list, source="details", key="score"),  # otherwise an alias of `label`
    ]
    fields = [replace(field, source="") if field.name == "details" else field for field in PREDICTION] + own
    monkeypatch.setattr(schemas, "STANDARD", Schema({**STANDARD.parts, "prediction": fields}))
    content = "item,value,Flu,score\na,yes,4,x|y\nb,no,,\n"
    load(study, ITEMS, content, run="m")
    assert [p.details for p in Prediction.objects.order_by("pk")] == [{"fluency": 4, "score": ["x", "y"]}, {}]
    columns, rows = export_rows(study, "predictions")
    assert list(columns.items())[-2:] == [("fluency", int), ("score", list)]
    assert [row[-2:] for row in rows] == [(4, ["x", "y"]), (None, None)]
    assert load(study, content, run="m").counts["predictions"]["unchanged"] == 2
    with pytest.raises(UserError, match='"Flu": the file has "5" for item "a", and the study has "4"'):
        load(study, content.replace("4", "5"), run="m")
