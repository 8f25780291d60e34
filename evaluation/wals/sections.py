"""The benchmark's sections, for a study whose items have `feature`, `domain` and `language` in their meta."""

from evaluation.model import Section
from evaluation.panel import Panel
from evaluation.wals import domains, features, languages, predictors
from evaluation.wals.answers import Benchmark


def sections(panel: Panel) -> list[Section]:
    """Until something has answered, there are only the baselines to show."""
    benchmark = Benchmark(panel)
    if not benchmark.n:
        return []
    found = [features.section(benchmark), domains.section(benchmark)]
    return [*found, languages.section(benchmark), *predictors.sections(benchmark)] if benchmark.answerers else found
