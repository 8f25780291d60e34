"""The benchmark's sections, for a study whose items have `feature`, `domain` and `language` in their meta."""

from evaluation.model import Section
from evaluation.report.scoring import Scoring
from evaluation.report.typology.wals import domains, features, languages, predictors
from evaluation.report.typology.wals.answers import Benchmark


def sections(scoring: Scoring) -> list[Section]:
    """Until something has answered, there are only the baselines to show."""
    benchmark = Benchmark(scoring)
    if not benchmark.n:
        return []
    found = [features.section(benchmark), domains.section(benchmark)]
    if not benchmark.answerers:
        return found
    overview, per_language = predictors.section(benchmark)
    found += [languages.section(benchmark), overview]
    if per_language is not None and benchmark.options.thorough:
        from evaluation.report.typology.wals import importances  # scikit-learn takes a second to load

        found.append(importances.section(benchmark, per_language))
    return found
