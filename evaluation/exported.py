"""Frames as users have them, from exported files or made by hand, brought to the one form that the report reads."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import orjson
import pandas as pd

from annolect.errors import UserError
from annolect.questions import Question
from evaluation.frames import CHECKER, COLUMNS, META, Frames
from evaluation.options import CONFIDENCE

# Columns that may also go by these names, unless a question has the name as its key.
SYNONYMS = {"catch": "catch_trial", "verdict_shown": "saw_verdict"}
NUMBERS = {
    "labels": ("seconds", "blind", "skipped", "excluded"),
    "predictions": ("probability", "has_rationale"),
    "reviews": ("seconds", "catch_trial", "by_suspicion", "saw_verdict", "skipped", "excluded"),
}


def tidied(frames: Frames) -> Frames:
    """Without skips, excluded people, practice items and attention checks, and with cells of text read."""
    tables = {name: _counted(name, getattr(frames, name), frames) for name in COLUMNS}
    tables["items"] = _items(tables["items"])
    if "adjudicated" in tables["items"] and tables["adjudications"].empty:
        tables["adjudications"] = tables["items"][["id", "adjudicated"]].set_axis(["item", "label"], axis=1)
    if "rationale" in (predictions := tables["predictions"]):
        tables["predictions"] = predictions.assign(has_rationale=predictions["rationale"].fillna("") != "")
    if frames.questions is None:
        tables |= _standard_answers(tables["labels"], tables["reviews"])
    for name, stage in (("labels", frames.questionnaire.label), ("reviews", frames.questionnaire.review)):
        _check_answered(name, getattr(frames, name), stage)
    if "verdict" in predictions and "contradicts" in frames.questionnaire.by_key:
        tables["judgements"] = _with_verdicts(tables["judgements"], predictions)
    frames = replace(frames, **tables)
    return replace(frames, questions=frames.questionnaire)


def parsed(cell: Any) -> Any:
    """A list or a mapping from its JSON text, as a CSV file holds it. Any other cell stays as it is."""
    if isinstance(cell, str) and cell[:1] in ("[", "{"):
        with suppress(orjson.JSONDecodeError):
            return orjson.loads(cell)
    return cell.tolist() if isinstance(cell, np.ndarray) else cell


def _counted(name: str, frame: pd.DataFrame, frames: Frames) -> pd.DataFrame:
    taken = {*frame, *frames.questionnaire.by_key}
    renamed = {old: new for old, new in SYNONYMS.items() if old not in frames.questionnaire.by_key and new not in taken}
    frame = frame.rename(columns=renamed) if name == "reviews" else frame
    frame = frame.assign(**{key: _numbers(frame[key]) for key in NUMBERS.get(name, ()) if key in frame})
    left_out = [frame[key] == 1 for key in ("skipped", "excluded") if key in frame]
    if "item_kind" in frame:
        left_out.append(frame["item_kind"].isin(["practice", "check"]))
    return frame[~np.logical_or.reduce(left_out)] if left_out else frame


def _numbers(column: pd.Series) -> pd.Series:
    if pd.api.types.infer_dtype(column) != "string":
        return column
    try:
        return pd.to_numeric(column.str.lower().replace({"true": "1", "false": "0"}))
    except ValueError as error:
        raise UserError(f"The column {column.name} must hold numbers, or true and false. {error}.") from None


def _items(items: pd.DataFrame) -> pd.DataFrame:
    if "options" in items and not items["options"].map(type).eq(tuple).all():
        listed = (one if pd.api.types.is_list_like(one) or isinstance(one, str) else () for one in items["options"])
        items = items.assign(options=[tuple(parsed(one)) for one in listed])
    if "meta" in items:
        records = [one if isinstance(one, dict) else {} for one in map(parsed, items["meta"])]
        items = items.drop(columns="meta").join(pd.DataFrame(records, index=items.index).add_prefix(META))
    return items


def _standard_answers(labels: pd.DataFrame, reviews: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """With no questions given, a blank list of kinds names none, and a confidence that is no level is none."""
    if "confidence" in labels:
        labels = labels.assign(confidence=labels["confidence"].where(labels["confidence"].isin(CONFIDENCE)))
    if "kinds" in reviews and "contradicts" in reviews:
        reviews = reviews[reviews["contradicts"].notna()]
        reviews = reviews.assign(
            kinds=[one if isinstance(one, list | tuple) else () for one in map(parsed, reviews["kinds"])]
        )
    return {"labels": labels, "reviews": reviews}


def _check_answered(name: str, frame: pd.DataFrame, questions: Iterable[Question]) -> None:
    keys = [question.key for question in questions]
    if len(frame) and not any(key in frame for key in keys):
        raise UserError(
            f"The {name} table has no column {' or '.join(keys) or 'that a question asks for'}. "
            "Give Frames the study's `questions`."
        )


def _with_verdicts(judgements: pd.DataFrame, predictions: pd.DataFrame) -> pd.DataFrame:
    checked = predictions[predictions["verdict"].isin(["supported", "contradicted", "unchecked"])]
    if checked.empty or (judgements["rater"] == CHECKER).any():
        return judgements
    verdicts = checked[["item", "run"]].assign(
        rater=CHECKER,
        contradicts=checked["verdict"].map({"supported": 0.0, "contradicted": 1.0}),
        state=checked["verdict"].map({"unchecked": "undecided"}),
    )
    return pd.concat([verdicts, judgements]) if len(judgements) else verdicts
