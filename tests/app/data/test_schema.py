"""One declaration of a field is enough for it to be loaded, compared and exported."""

import pytest

from annolect.questions.toml import preset
from annotation.tables.schema.study import schema_of
from tests.app.data.loads import ITEMS, load

ANSWERS = {
    "label": {"item": "a", "rater": "ana", "label": "yes"},
    "prediction": {"item": "a", "run": "m", "value": "yes", "rationale": "It is so."},
    "review": {"item": "a", "run": "m", "rater": "ana", "contradicts": True},
    "judgement": {"item": "a", "run": "m", "judge": "j", "judge_kind": "file", "contradicts": True},
}
OTHER_VALUES = {
    "label": "no",
    "value": "no",
    "contradicts": False,
    "judge_contradicts": False,
    "confidence": "low",
    "model_confidence": "low",
    "blind": False,
    "status": "refused",
    "verdict": "supported",
    "claims": [{"start": 0, "end": 2, "status": "supported"}],
    "spans": [[0, 2]],
    "kinds": ["Misstates the evidence"],
    "scores": {"contradicts": 0.5},
    "saved": "2025-03-31T14:00:00Z",
}
BY_TYPE = {str: "other", int: 7, float: 0.5, bool: True, list: ["other"], dict: {"other": 1}}
PARTS = schema_of(preset("standard"), is_standard=True).parts
COMPARED = [
    (part, one) for part in ANSWERS for one in PARTS[part] if one.is_own or one.question or one.role == "verdict"
]
OWN = [(part, field) for part, field in COMPARED if field.name != "expected"]  # which only practice items take


@pytest.mark.parametrize(("part", "field"), OWN, ids=lambda value: getattr(value, "name", value))
def test_a_change_to_any_field_of_an_answer_is_noticed(study, part, field):
    load(study, ITEMS, *([answer] for answer in ANSWERS.values()))
    changed = ANSWERS[part] | {field.name: OTHER_VALUES.get(field.name, BY_TYPE[field.type])}
    counts = load(study, [changed], conflicts="keep").counts[f"{part}s"]
    is_added = part == "judgement" and field.name not in ("contradicts", "status")
    assert counts["replaced" if is_added else "conflicting"] == 1
