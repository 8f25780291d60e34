"""A rate for a whole run, from people's judgements of a random sample and a machine's of everything."""

import numpy as np

from evaluation.statistics.estimate import Estimate
from evaluation.statistics.intervals import Bools, Bootstrap, Floats, Ints, estimate, prior_weights, renumber

LEAST_PER_VERDICT = 5


def stratified_rate(human: Floats, verdict: Ints) -> Estimate:
    """Prediction-powered inference (Angelopoulos et al. 2023), stratified by the machine's verdict (Fisch et al. 2024).

    `verdict` has a code for every rationale of the run; `human` is the share of its reviewers who flagged it, or NaN
    outside the sample. People's rate within each verdict is weighted by how often the machine gave that verdict. A
    machine that errs, or abstains, therefore widens the interval but does not move the estimate.
    """
    sampled = ~np.isnan(human)
    if not sampled.any():
        return Estimate.undefined("people reviewed no random sample")
    stratum, strata = _strata(verdict, sampled)
    sizes = Bootstrap(len(verdict)).counts(stratum, strata)
    sample, where = Bootstrap(int(sampled.sum())), stratum[sampled]
    flagged, seen = sample.counts(where, strata, weights=human[sampled]), sample.counts(where, strata)
    good, bad = prior_weights()
    rates = (flagged + good / strata) / (seen + (good + bad) / strata)
    return estimate((rates * sizes).sum(0) / sizes.sum(0), int(sampled.sum()))


def _strata(verdict: Ints, sampled: Bools) -> tuple[Ints, int]:
    """A verdict that people hardly sampled has no rate of its own, and joins the commonest."""
    verdict, verdicts = renumber(verdict)
    seen = np.bincount(verdict[sampled], minlength=verdicts)
    return renumber(np.where(seen[verdict] < LEAST_PER_VERDICT, seen.argmax(), verdict))
