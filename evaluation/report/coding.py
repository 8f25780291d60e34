"""A frame's columns as arrays of codes, numbers and flags."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from annolect.errors import UserError
from evaluation.frames import as_text
from evaluation.statistics.intervals import Bools, Floats, Ints
from evaluation.statistics.ratings import NONE


def natural(text: str) -> list[str | tuple[int, str]]:
    """A sort key that puts r2 before r10."""
    return [(len(part), part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]+)", text))]


def factorize(column: pd.Series) -> tuple[Ints, list[str]]:
    """Codes and their names, in natural order. A missing or empty value is NONE."""
    codes, distinct = pd.factorize(column)
    texts = [as_text(value) for value in distinct.tolist()]
    names = sorted(set(texts) - {""}, key=natural)
    return translate(codes, texts, names), names


def encode(frame: pd.DataFrame, column: str, names: Sequence[str]) -> Ints:
    """Each row's position in `names`; NONE for any other value, and where the column is absent."""
    if column not in frame:
        return np.full(len(frame), NONE)
    return translate(*factorize(frame[column]), names)


def translate(codes: Ints, old: Sequence[str], new: Sequence[str]) -> Ints:
    position = {name: index for index, name in enumerate(new)}
    return np.array([*(position.get(name, NONE) for name in old), NONE])[codes]


def numbers(frame: pd.DataFrame, column: str) -> Floats:
    return frame[column].to_numpy(float, na_value=np.nan) if column in frame else np.full(len(frame), np.nan)


def flags(frame: pd.DataFrame, column: str, *, default: bool = False) -> Bools:
    return np.nan_to_num(numbers(frame, column), nan=default).astype(bool)


def refuse_repeats(keys: Ints, table: str, what: str) -> None:
    if not pd.Index(keys).is_unique:
        raise UserError(f"The {table} table has more than one row for the same {what}.")
