"""The columns that several sections' tables share."""

from collections.abc import Iterable

from evaluation.model import Column
from evaluation.statistics.scores import Metric

WHO = Column("who", "Who", "text")
RUN = Column("run", "Run", "text")
ITEMS = Column("n", "Items", "count")
RATIONALES = Column("n", "Rationales", "count")
FEATURES = Column("features", "Features", "count")
LANGUAGES = Column("n", "Languages", "count")
FAILED_COLUMN = Column("failed", "Failed", "count")
RAW_AGREEMENT = Column("raw_agreement", "Raw agreement")
FLEISS = Column("fleiss_kappa", "Fleiss' kappa")
GWET = Column("gwet_ac1", "Gwet's AC1")
COHEN = Column("cohen_kappa", "Cohen's kappa")


def metric_columns(metrics: Iterable[Metric]) -> list[Column]:
    return [Column(one.key, one.title, own_n=one.own_n) for one in metrics]
