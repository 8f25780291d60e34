"""How often the 95% intervals hold the truth, on simulated studies. The truth is each statistic on a huge study."""

from dataclasses import dataclass

import numpy as np

from evaluation.statistics import agreement
from evaluation.statistics.calibration import Forecasts
from evaluation.statistics.comparison import difference
from evaluation.statistics.consensus import majority
from evaluation.statistics.intervals import clustered_share
from evaluation.statistics.scores import ACCURACY, BALANCED, MACRO_F1, MCC, Scored, class_metrics
from tests.evaluation.simulate import noisy, ratings_from

HUGE = 300_000


@dataclass(frozen=True)
class Scenario:
    shares: tuple[float, ...]  # of the true classes
    ease: tuple[float, float]  # Beta parameters of an item's chance of being answered right
    missing: float = 0


SCENARIOS = {
    "yes/no, kappa 0.6": Scenario((0.65, 0.35), (6, 0.7)),
    "yes/no, kappa 0.9": Scenario((0.65, 0.35), (8, 0.2)),
    "10% yes, kappa 0.4": Scenario((0.9, 0.1), (9, 0.8)),
    "4 options, 20% missing": Scenario((0.4, 0.3, 0.2, 0.1), (4, 1), missing=0.2),
}


def estimates(rng, scenario, items, raters=5):
    k = len(scenario.shares)
    gold, ease = rng.choice(k, items, p=scenario.shares), rng.beta(*scenario.ease, items)
    said = noisy(rng, np.repeat(gold[:, None], raters, 1), ease[:, None], k)
    said[rng.random(said.shape) < scenario.missing] = -1
    labels, model, weaker = ratings_from(said, k), noisy(rng, gold, ease * 0.93, k), noisy(rng, gold, ease * 0.85, k)
    choices, f1 = labels.choices, class_metrics(labels.choices.sets[0], 1)["f1"]
    run, people = (
        Scored.of(choices, gold, model),
        Scored(choices, labels.item, gold[labels.item], labels.value, labels.rater),
    )
    forecasts = Forecasts(np.array([0.33, 0.66, 0.9])[np.digitize(ease, [0.7, 0.9])], model == gold, np.arange(items))
    return {
        "raw agreement": agreement.raw_agreement(labels),
        "Fleiss' kappa": agreement.fleiss_kappa(labels),
        "alpha, nominal": agreement.krippendorff_alpha(labels),
        "alpha, ordinal": agreement.krippendorff_alpha(labels, level="ordinal"),
        "Gwet's AC1": agreement.gwet_ac(labels),
        "Cohen's kappa, run and majority": agreement.cohen_kappa(choices, majority(labels), model),
        "Cohen's kappa, quadratic": agreement.cohen_kappa(choices, said[:, 0], said[:, 1], weights="quadratic"),
        "accuracy": run.score(ACCURACY),
        "F1 of one class": run.score(f1),
        "macro-F1": run.score(MACRO_F1),
        "balanced accuracy": run.score(BALANCED),
        "MCC": run.score(MCC),
        "mean person's F1": people.score(f1),
        "accuracy of all labels": clustered_share(labels.value == gold[labels.item], labels.item),
        "difference in macro-F1": difference(run, Scored.of(choices, gold, weaker), MACRO_F1),
        "Brier score": forecasts.brier(),
        "ECE": forecasts.ece(),
    }


def coverage(scenario, repeats, items=180, seed=1):
    rng = np.random.default_rng(seed)
    truth = {name: found.value for name, found in estimates(rng, scenario, HUGE).items()}
    held = dict.fromkeys(truth, 0)
    for _ in range(repeats):
        for name, found in estimates(rng, scenario, items).items():
            held[name] += found.value is not None and found.low <= truth[name] <= found.high
    return {name: count / repeats for name, count in held.items()}
