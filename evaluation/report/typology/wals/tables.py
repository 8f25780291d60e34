"""The user's own tables: from text to checked columns, and the join to a benchmark's features and languages.

Errors name a row by the frame's index, so give a file's frame its row numbers.
"""

import numpy as np
import pandas as pd

from annolect.errors import UserError
from annolect.text import shorten
from evaluation.report.typology.wals.answers import as_texts
from evaluation.statistics.intervals import Ints

KEYS = ("glottocode", "iso")
MOST_PREDICTORS = 30
_MISSING = ("", "na", "n/a", "?", "-")
_SPELLINGS = {
    "feature": ("feature", "featureid", "parameterid", "id", "featurename", "name"),
    "domain": ("domain",),
    "hits": ("hits", "hitcount", "searchhits", "googlehits", "results", "count", "visibility"),
    "glottocode": ("glottocode", "glottolog"),
    "iso": ("iso", "iso6393", "iso639p3code", "isocode", "iso3"),
}
_LABELS = ("name", "language", "languagename", "id", "walscode")  # they tell rows apart, and predict nothing


def _folded(table: pd.DataFrame) -> dict[str, str]:
    return {"".join(filter(str.isalnum, str(name).casefold())): name for name in reversed(table.columns)}


def _find(table: pd.DataFrame, *fields: str) -> dict[str, str]:
    """Field -> the column that holds it."""
    folded = _folded(table)
    found = {field: next((folded[name] for name in _SPELLINGS[field] if name in folded), None) for field in fields}
    return {field: column for field, column in found.items() if column is not None}


def _needs(table: pd.DataFrame, what: str) -> UserError:
    return UserError(f"{what} Its columns are: {', '.join(shorten(str(name)) for name in table.columns[:12])}.")


def _refuse(bad: pd.Series, column: pd.Series, problem: str) -> None:
    if bad.any():
        row = bad.idxmax()
        raise UserError(f"Row {row}, column {shorten(str(column.name))!r}: {shorten(column[row])!r} {problem}.")


def _keys(column: pd.Series, *, unique: bool = True) -> pd.Series:
    keys = as_texts(column).str.strip().rename(column.name)
    if unique:
        _refuse(keys.str.casefold().duplicated() & (keys != ""), keys, "is listed twice")
    return keys


def _values(column: pd.Series, *, numeric: bool = False) -> pd.Series:
    """Floats if the column holds numbers, else categories."""
    text = as_texts(column).str.strip().rename(column.name)
    given = ~text.str.casefold().isin(_MISSING)
    numbers = pd.to_numeric(text.where(given), errors="coerce").astype(float)
    # "12,345" must not quietly turn a column of sizes into categories.
    if numeric or 2 * text.str.fullmatch(r"[-+]?[\d.,\s]+(e[-+]?\d+)?", case=False)[given].sum() > given.sum():
        _refuse(given & ~np.isfinite(numbers), text, "is not a plain number, such as 12345 or 0.5")
        return numbers
    return text.where(given, None).astype(object)


def clean_visibility(table: pd.DataFrame) -> pd.DataFrame:
    """`hits`, and `feature` (its id or its name) or else `domain`."""
    found = _find(table, "feature", "domain", "hits")
    key = "feature" if "feature" in found else "domain"
    if not {key, "hits"} <= found.keys():
        raise _needs(table, "A table of online visibility needs the columns feature (or domain) and hits.")
    hits = _values(table[found["hits"]], numeric=True)
    _refuse(hits < 0, as_texts(hits).rename(hits.name), "is negative")
    return pd.DataFrame({key: _keys(table[found[key]]), "hits": hits})


def clean_predictors(table: pd.DataFrame) -> pd.DataFrame:
    """`glottocode` or `iso` or both, then a column per predictor."""
    keys, folded = _find(table, *KEYS), _folded(table)
    skipped = {*keys.values(), *KEYS, *(folded.get(label) for label in _LABELS)}
    names = [name for name in table.columns if name not in skipped]
    if not keys or not names:
        raise _needs(table, "A table of predictors needs a column glottocode or iso, and one for each predictor.")
    if len(names) > MOST_PREDICTORS:
        raise UserError(f"The table has {len(names):,} predictors. The limit is {MOST_PREDICTORS}.")
    # Varieties with Glottocodes of their own may share an ISO code.
    columns = {key: _keys(table[name], unique=key == next(iter(keys))) for key, name in keys.items()}
    return pd.DataFrame(columns | {str(name): _values(table[name]) for name in names})


def _rows(table: pd.DataFrame, ours: pd.DataFrame, columns: list[tuple[str, str]]) -> Ints:
    """For each of our rows, its row in the table by the first pair of columns that finds just one; else -1."""
    found = np.full(len(ours), -1)
    for their_column, our_column in reversed(columns):
        if their_column in table:
            keys = table[their_column].str.casefold().reset_index(drop=True).drop_duplicates(keep=False)
            position = {key: row for row, key in keys.items() if key}
            here = np.array([position.get(key.casefold(), -1) for key in ours[our_column]], dtype=np.int64)
            found = np.where(here >= 0, here, found)
    return found


def feature_rows(visibility: pd.DataFrame, features: pd.DataFrame) -> Ints:
    return _rows(visibility, features, [("feature", "feature"), ("feature", "feature_name"), ("domain", "domain")])


def language_rows(predictors: pd.DataFrame, languages: pd.DataFrame) -> Ints:
    return _rows(predictors, languages, [(key, key) for key in KEYS])


def take(table: pd.DataFrame, rows: Ints) -> pd.DataFrame:
    """Those rows, with missing values for -1."""
    return table.reset_index(drop=True).reindex(rows).reset_index(drop=True)
