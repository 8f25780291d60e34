"""The columns that several sections' tables share."""

from collections.abc import Iterable

from evaluation.model import Column
from evaluation.statistics.scores import Metric

WHO = Column("who", "Who", "text")
RUN = Column("run", "Run", "text")
ITEMS = Column("n", "Items", "count")
QUESTION = Column("question", "Question", "text")
OPTION = Column("option", "Answer", "text")
MEASURE = Column("measure", "Measure", "text")
RATER = Column("rater", "Rater", "text")
JUDGE = Column("machine", "Judge", "text")
N = Column("n", "n", "count")
REVIEWS = Column("reviews", "Reviews", "count")
PEOPLE = Column("people", "People")
ASSISTED = Column("assisted", "Assisted")
FEATURES = Column("features", "Features", "count")
LANGUAGES = Column("n", "Languages", "count")
FAILED_COLUMN = Column("failed", "Failed", "count")
RAW_AGREEMENT = Column("raw_agreement", "Raw agreement")
FLEISS = Column("fleiss_kappa", "Fleiss' kappa")
ALPHA = Column("krippendorff_alpha", "Krippendorff's alpha")
GWET = Column("gwet_ac1", "Gwet's AC1")
COHEN = Column("cohen_kappa", "Cohen's kappa")


def metric_columns(metrics: Iterable[Metric]) -> list[Column]:
    return [Column(one.key, one.title, own_n=one.own_n) for one in metrics]


def counted(noun: str) -> Column:
    """How many items, rationales, steps or pairs a row is about."""
    return Column("n", f"{noun.capitalize()}s", "count")
