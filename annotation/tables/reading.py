"""What the user says about a load's files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

TABLES = ("items", "predictions", "labels", "reviews")
GOLD_AS = ("value", "from-0", "from-1")  # gold is the option itself, or its position


@dataclass(frozen=True)
class Reading:
    table: str = ""  # one of TABLES, to read only that
    run: str = ""
    mapping: Mapping[str, str] = field(default_factory=dict)  # field -> column; "" leaves a field out
    options: Sequence[str] = ()  # for items that have none of their own
    sheet: str = ""
    invalid_as_failed: bool = False  # record a prediction outside the options as a failure, rather than stop
    missing: Sequence[str] = ()  # words such as NA that stand for no label, gold or prediction
    question: str = ""  # for items that have none of their own
    gold_as: str = ""  # one of GOLD_AS
