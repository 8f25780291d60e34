"""Whether columns hold ratings on one scale, or something else beside them."""

import re
from collections import Counter
from collections.abc import Mapping

from annolect.text import loosely
from annotation.tables.cells import GAPS, NUMBER

WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
# A column that is computed from the raters', or that settles their disagreement.
DERIVED = frozenset(
    "majority consensus plurality modal mode mean median average avg sum total final adjudicated adjudication resolved "  # noqa: SIM905
    "aggregate aggregated agreed agree agreement disagreement match diff difference sd std stdev variance count".split()
)
FEW_POINTS = 12  # on a rating scale


def words_of(column: str) -> set[str]:
    return {word.lower() for word in WORD.findall(column)}


def is_derived(column: str) -> bool:
    return column.lower() == "n" or (len(words := words_of(column)) <= 3 and not DERIVED.isdisjoint(words))


def share_values(columns: Mapping[str, set[str]]) -> bool:
    """Whether two of the columns draw on the same values, as raters' do."""
    return max(Counter(value for values in columns.values() for value in values).values(), default=0) > 1


def stray_columns(columns: Mapping[str, set[str]]) -> list[str]:
    """Those whose values are not on the scale that most of them share. Of two columns, neither can be told."""
    seen = {column: found for column, values in columns.items() if (found := set(map(loosely, values)) - GAPS)}
    if len(seen) < 3:
        return []
    users = Counter(value for values in seen.values() for value in values)
    scale = {value for value, count in users.items() if count > 1}
    if len(scale) > FEW_POINTS or 2 * sum(values <= scale for values in seen.values()) <= len(seen):
        return _apart(seen)  # the ratings are measurements, or too few to show their scale
    off_scale = {column for column, values in seen.items() if len(values - scale) >= max(3, len(values) / 2)}
    off_scale.update(_apart({column: values for column, values in seen.items() if column not in off_scale}))
    return [column for column in seen if column in off_scale]


def _apart(seen: Mapping[str, set[str]]) -> list[str]:
    """The columns outside the largest group that shared values join. All numbers count as one value."""
    groups: list[tuple[set[str], set[str]]] = []  # their values, and their columns
    for column, values in seen.items():
        values, columns = {"0" if NUMBER.fullmatch(value) else value for value in values}, {column}
        for group in [group for group in groups if not group[0].isdisjoint(values)]:
            groups.remove(group)
            values, columns = values | group[0], columns | group[1]
        groups.append((values, columns))
    largest = max((columns for _, columns in groups), key=len, default=set())
    return [column for column in seen if column not in largest]
