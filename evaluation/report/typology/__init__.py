"""All that a report knows of linguistic typology. Generic code gets it through `build_report`, from this module."""

from evaluation.model import Section
from evaluation.report.scoring import Scoring
from evaluation.report.typology import votes
from evaluation.report.typology.names import BASELINE_NAMES, VOTE_NAMES
from evaluation.report.typology.votes import warnings as score_warnings

__all__ = ["ROW_NAMES", "USUAL_FIELDS", "VOTE_NAMES", "score_warnings", "sections"]

# The rows that these sections add to tables, which a run of the same name must be told from.
ROW_NAMES = {*VOTE_NAMES.values(), *BASELINE_NAMES}
# Scores are broken down by these meta fields unless others are asked for, as in the ICL paper's main table.
USUAL_FIELDS = ("resource_group", "feature_type")
BENCHMARK_FIELDS = {"feature", "domain", "language"}


def sections(scoring: Scoring) -> list[Section | None]:
    """The WALS benchmark's analyses and the votes over the evidence, where the study has what they need."""
    if not BENCHMARK_FIELDS.issubset(scoring.study.meta_fields):
        return [votes.section(scoring)]
    from evaluation.report.typology.wals.sections import sections as benchmark_sections

    return [*benchmark_sections(scoring), votes.section(scoring)]
