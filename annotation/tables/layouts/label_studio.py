"""Label Studio's JSON export of choice tasks, as an item with its labels and predictions nested in it."""

from collections.abc import Mapping
from typing import Any

from annolect.text import listed, quoted
from annotation.tables.cells import text
from annotation.tables.messages import Message, option
from annotation.tables.rows import TableError
from annotation.tables.schema.columns import recognise
from annotation.tables.schema.standard import STANDARD

SIDE_CONTROLS = {field: STANDARD.names[field] for field in ("confidence", "contradicts", "comment", "rationale")}


def is_task(values: Mapping[str, Any]) -> bool:
    return isinstance(values.get("data"), dict) and (
        len(values) < 3 or "annotations" in values or "predictions" in values
    )


def flatten_task(task: Mapping[str, Any], control: str | None) -> dict[str, Any]:
    """`control` names the choice that is the label, where the project has several."""
    item = dict(task["data"])
    found = recognise(list(item), STANDARD.names)
    if "item" not in found and "id" in task:
        item["id"] = task["id"]
    texts = [key for key, value in item.items() if isinstance(value, str) and key not in found.values()]
    if len(texts) == 1 and not found.keys() & {"prompt", "question", "messages"}:
        item["prompt"] = item.pop(texts[0])
    annotations = _objects(task.get("annotations"))
    item["labels"] = [_label(annotation, control) for annotation in annotations]
    item["predictions"] = [_prediction(prediction, control) for prediction in _objects(task.get("predictions"))]
    marked = [label for label, its in zip(item["labels"], annotations, strict=True) if its.get("ground_truth")]
    if marked and "gold" not in found:
        item["gold"] = marked[0]["label"]
    return item


def task_columns(task: Mapping[str, Any]) -> dict[str, Any]:
    """What a mapping can name: the task's data, and the controls of its annotations."""
    results = [
        result for annotation in _objects(task.get("annotations")) for result in _objects(annotation.get("result"))
    ]
    return task["data"] | {text(result.get("from_name")): result.get("value") for result in results}


def _objects(value: Any) -> list[dict[str, Any]]:
    return [entry for entry in value if isinstance(entry, dict)] if isinstance(value, list) else []


def _label(annotation: Mapping[str, Any], control: str | None) -> dict[str, Any]:
    who = annotation.get("completed_by")
    who = who.get("id", who.get("email")) if isinstance(who, dict) else who
    return {
        "rater": f"user-{who}" if isinstance(who, int) else who,
        "seconds": annotation.get("lead_time"),
        "saved": annotation.get("updated_at") or annotation.get("created_at"),
        "skipped": bool(annotation.get("was_cancelled")),
    } | _answers(annotation, control)


def _prediction(prediction: Mapping[str, Any], control: str | None) -> dict[str, Any]:
    answers, score = _answers(prediction, control), prediction.get("score")
    # A score may be on any scale; only one from 0 to 1 can be a probability.
    field = "probability" if isinstance(score, int | float) and 0 <= score <= 1 else "label_studio_score"
    return {"run": prediction.get("model_version"), "value": answers.pop("label"), field: score} | answers


def _answers(entry: Mapping[str, Any], control: str | None) -> dict[str, Any]:
    results = {text(result.get("from_name")): result for result in _objects(entry.get("result"))}
    side = recognise([name for name in results if name != control], names=SIDE_CONTROLS)
    choices = [name for name, result in results.items() if result.get("type") in ("choices", "rating")]
    if results and not choices and not side:
        raise TableError("holds no choices. Only Label Studio's choice tasks can be loaded.", column="result")
    main = [name for name in choices if (name == control if control else name not in side.values())]
    if len(main) > 1:
        raise TableError(
            Message(f"has several choices: {listed(main)}. Name one ", option("mapping", "label=NAME")), column="result"
        )
    answers = {field: _value(results[name]) for field, name in side.items()}
    return answers | {"label": _value(results[main[0]]) if main else None}


def _value(result: Mapping[str, Any]) -> Any:
    value = result["value"] if isinstance(result.get("value"), dict) else {}
    if isinstance(chosen := value.get("choices"), list) and len(chosen) > 1:
        cause = f"{quoted(text(chosen))} has several choices, and a label is one."
        raise TableError(cause, column=text(result.get("from_name")))
    return "\n".join(map(text, value["text"])) if isinstance(value.get("text"), list) else chosen or value.get("rating")
