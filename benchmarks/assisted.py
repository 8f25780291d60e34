"""What judges save, by drawing samples from real judgements: python -m benchmarks.assisted [--ppi PYTHON] [--only PART]

Every rationale of these studies was judged by people, so the truth is known. Each draw hides all but a random sample of
those judgements. Gain is the mean squared error of the sample's plain mean, over that of the estimate. `--ppi` names an
interpreter with ppi-python, which gets the same samples and one judge at a time.
"""

import argparse
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from benchmarks.harness.measuring import machine
from evaluation.statistics.sampling import planning
from evaluation.statistics.sampling.assisted import Assisted
from evaluation.statistics.sampling.planning import LOOK_EVERY
from tests.evaluation import studies


@dataclass(frozen=True)
class Population:
    human: np.ndarray
    judges: np.ndarray
    item: np.ndarray
    run: np.ndarray
    meta: list = field(default_factory=list)
    runs: tuple = ()  # the names of the runs that get rows of their own

    def __len__(self):
        return len(self.human)

    def groups(self):
        return {"all": np.ones(len(self), bool)} | {name: self.run == code for code, name in enumerate(self.runs)}

    def draw(self, rng, size):
        return rng.permutation(len(self)) < size

    def fit(self, sample):
        human = np.where(sample, self.human, np.nan)
        return Assisted(human, self.judges, item=self.item, run=self.run, meta=self.meta)


def d2t(data):
    reviews = studies.d2t_reviews(data)
    first = reviews[reviews["rater"] == "first"].sort_values("rationale")
    judges = reviews[~reviews["human"]].pivot(index="rationale", columns="rater", values="contradicts")
    (run, runs), domain = pd.factorize(first["run"], sort=True), pd.factorize(first["dataset"])[0]
    human, item = first["contradicts"].to_numpy(), first["item"].to_numpy()
    return Population(human, judges.to_numpy(), item, run, [domain], tuple(runs))


def faithbench(data):
    table = studies.faithbench(data)
    judges = table[studies.DETECTORS].astype(float)
    return Population(table["unwanted"].to_numpy(), judges.to_numpy(), table["item"].to_numpy(), _codes(table["run"]))


def mt_bench(data):
    """The mean preference for the first of a pair, with the pair of models in the place of the run."""
    table = studies.mt_bench(data)
    pairs = table[table["human"]].groupby(["pair", "item", "first", "second"], as_index=False)["outcome"].mean()
    judges = table[~table["human"]].pivot(index="pair", columns="rater", values="outcome").loc[pairs["pair"]]
    run = _codes(pairs["first"] + pairs["second"])
    return Population(pairs["outcome"].to_numpy(), judges.to_numpy(), pairs["item"].to_numpy(), run)


def _codes(column):
    return pd.factorize(column, sort=True)[0]


def rare(whole, rng):
    """1,200 of d2t-eval's outputs drawn with replacement, so that 3% have a contradiction."""
    rows = np.concatenate([rng.choice(np.flatnonzero(whole.human == y), n) for y, n in ((1, 36), (0, 1164))])
    return Population(whole.human[rows], whole.judges[rows], np.arange(1200), whole.run[rows], [whole.meta[0][rows]])


def spoilt(whole, rng):
    """Bad judges, without the meta that would hide their cost."""
    judges, first = whole.judges, (whole.run == 0)[:, None]
    kinds = {
        "random judges": rng.integers(2, size=judges.shape).astype(float),
        "constant judges": np.ones_like(judges),
        "inverted judges": 1 - judges,
        "judges inverted on one run": np.where(first, 1 - judges, judges),
        "judges who miss 40%": np.where(rng.random(judges.shape) < 0.4, np.nan, judges),
    }
    return {name: replace(whole, judges=some, meta=[]) for name, some in kinds.items()}


def ends(found):
    return [found.estimate.value, found.estimate.low, found.estimate.high]


def row(name, found, plain, truth):
    """`found` has the value and its interval's ends for each draw. An undefined one counts as not covering."""
    value, low, high = np.array(found, dtype=float).T
    error, covered = value - truth, np.mean((low <= truth) & (truth <= high))
    gain = np.nanmean((np.array(plain) - truth) ** 2) / np.nanmean(error**2)
    return f"| {name} | {gain:.2f} | {covered:.1%} | {np.nanmean(error):+.4f} |"


def peer(python, population, samples):
    """ppi-python's values and intervals by draw, group and judge. It takes no missing answer, so those are the mean."""
    judges = np.where(np.isnan(population.judges), np.nanmean(population.judges, 0), population.judges)
    with tempfile.TemporaryDirectory() as folder:
        given, found = Path(folder, "in.npz"), Path(folder, "out.npy")
        np.savez(given, human=population.human, judges=judges, samples=samples, groups=[*population.groups().values()])
        subprocess.run([python, Path(__file__).parent / "harness" / "ppi_means.py", given, found], check=True)
        return np.load(found)


def compare(name, population, size, rng, draws, ppi=None):
    samples, groups = [population.draw(rng, size) for _ in range(draws)], population.groups()
    fits, theirs = [population.fit(sample) for sample in samples], ppi and peer(ppi, population, samples)
    plain = {group: np.array([population.human[rows & s].mean() for s in samples]) for group, rows in groups.items()}
    truth = {group: population.human[rows].mean() for group, rows in groups.items()}
    for at, (group, rows) in enumerate(groups.items()):
        title = f"{name}, {group}, {size * rows.mean():.0f} of {rows.sum():,}"
        text = row(title, [ends(fit.mean(rows)) for fit in fits], plain[group], truth[group])
        if ppi:
            errors = np.nanmean((theirs[:, at, :, 0] - truth[group]) ** 2, 0)
            gains = np.mean((plain[group] - truth[group]) ** 2) / errors
            text += f" {gains.max():.2f} / {np.median(gains):.2f} |"
        print(text, flush=True)
    if len(population.runs) > 2:
        a, b = population.runs[0], population.runs[2]
        found = [ends(fit.difference(groups[a], groups[b])) for fit in fits]
        print(row(f"{name}, {a} less {b}", found, plain[a] - plain[b], truth[a] - truth[b]))


def gains(given, rng):
    print("| Data | Gain | Coverage | Bias | PPI with the best / median judge |")
    whole = d2t(given.data)
    compare("d2t-eval", whole, 240, rng, given.draws, given.ppi)
    compare("FaithBench", faithbench(given.data), 70, rng, given.draws, given.ppi)
    for size in (24, 60):
        compare("MT-Bench", mt_bench(given.data), size, rng, given.draws, given.ppi)
    compare("d2t-eval at a rate of 3%", rare(whole, rng), 240, rng, given.draws, given.ppi)


def bad_judges(given, rng):
    print("| Data | Gain | Coverage | Bias |")
    for name, population in spoilt(d2t(given.data), rng).items():
        compare(name, population, 240, rng, given.draws)


def five_per_item(given, rng):
    """Simulated reviewers, who flag each of d2t-eval's outputs with a chance of its own.

    Those chances scatter around a logistic model of all real reviews, by as much as makes two simulated reviewers
    correlate as two real ones do. Errors are measured from the mean chance.
    """
    whole, reviews = d2t(given.data), studies.d2t_reviews(given.data).query("human")
    twice = reviews.pivot(index="rationale", columns="rater", values="contradicts").dropna()
    terms = np.hstack([whole.judges, np.eye(12)[whole.run * 3 + whole.meta[0]]])
    model = LogisticRegression().fit(terms[reviews["rationale"]], reviews["contradicts"])
    mean, correlation = model.predict_proba(terms)[:, 1], twice.corr().iloc[0, 1]
    scatter = (correlation * mean.mean() * (1 - mean.mean()) - mean.var()) / np.mean(mean * (1 - mean))
    chance = rng.beta(*(np.array([mean, 1 - mean]) * (1 / max(scatter, 0.01) - 1)))
    print(f"Two real reviewers correlate at {correlation:.2f}, and two simulated ones at {chance.var() / 0.25:.2f}")
    print("| Reviews | Gain over five per item | Coverage of a complete review's rate | Of the mean chance |")
    for budget in (240, 900):
        found = []
        for _ in range(given.draws):
            once = replace(whole, human=rng.binomial(1, chance).astype(float))
            value, low, high = ends(once.fit(once.draw(rng, budget)).mean())
            five = rng.binomial(5, chance[whole.draw(rng, budget // 5)]).mean() / 5
            covered = [low <= truth <= high for truth in (once.human.mean(), chance.mean())]
            found.append([(five - chance.mean()) ** 2, (value - chance.mean()) ** 2, *covered])
        theirs, ours, complete, latent = np.mean(found, 0)
        print(f"| {budget} | {theirs / ours:.2f} | {complete:.1%} | {latent:.1%} |", flush=True)


def stopping(given, rng):
    print(
        f"| Stopped at the first of the looks, every {LOOK_EVERY} reviews, that has the margin | Reviews | Coverage |"
    )
    whole = d2t(given.data)
    cases = {
        "d2t-eval": (whole, 0.05),
        "random judges": (spoilt(whole, rng)["random judges"], 0.06),
        "FaithBench": (faithbench(given.data), 0.12),
        "MT-Bench": (mt_bench(given.data), 0.1),
        "a rate of 3%": (rare(whole, rng), 0.03),
    }
    for name, (population, margin) in cases.items():
        outcomes = []
        for _ in range(given.draws):
            turn = rng.permutation(len(population))
            for size in range(2 * LOOK_EVERY, len(population) + LOOK_EVERY, LOOK_EVERY):
                if planning.margin_reached(found := population.fit(turn < size).mean().estimate, margin):
                    break
            outcomes.append([found.n, found.low <= population.human.mean() <= found.high])
        reviews, covered = np.mean(outcomes, 0)
        print(f"| {name}, ±{margin} | {reviews:.0f} | {covered:.1%} |", flush=True)


def plans(given, rng):
    print("| Planned from the first reviews | Reviews planned | Margin reached, over that wanted | Within 15% |")
    whole = d2t(given.data)
    cases = {
        "d2t-eval, from 100": (whole, 100, 0.04, np.arange(1200)),
        "d2t-eval by whole items, from 100": (whole, 100, 0.045, whole.item),
        "d2t-eval without judges, from 100": (replace(whole, judges=whole.judges[:, :0]), 100, 0.05, np.arange(1200)),
        "FaithBench, from 50": (faithbench(given.data), 50, 0.09, np.arange(350)),
    }
    for name, (population, pilot, margin, unit) in cases.items():
        outcomes, design = [], planning.Design(len(population))
        for _ in range(given.draws):
            turn = rng.permutation(unit.max() + 1)[unit] * (len(unit) // (unit.max() + 1))
            rows, early = np.flatnonzero(turn < pilot), population.fit(turn < pilot).mean()
            known = {"gain": early.gain, "clustering": early.clustering}
            assumptions = planning.observed_assumptions(population.human[rows], rows, **known)
            reviews = planning.work_for_margin(margin, assumptions, design).reviews
            _, low, high = np.array(ends(population.fit(turn < reviews).mean()), dtype=float)
            outcomes.append([reviews, (high - low) / 2 / margin, abs((high - low) / 2 / margin - 1) <= 0.15])
        reviews, ratio, within = np.nanmean(outcomes, 0)
        print(f"| {name}, ±{margin} | {reviews:.0f} | {ratio:.2f} | {within:.1%} |", flush=True)


def speed(given, rng):
    whole = d2t(given.data)
    rows = rng.integers(len(whole), size=20_000)
    run, domain = whole.run[rows], whole.meta[0][rows]
    large = Population(whole.human[rows], whole.judges[rows], np.arange(20_000) // 4, run, [domain], whole.runs)
    print(f"CPU seconds for one question on 20,000 rationales with six judges ({machine()})")
    for size in (2000, 10_000):
        sample, start = large.draw(rng, size), time.process_time()
        fit = large.fit(sample)
        means = [fit.mean(one & (domain == code)) for one in large.groups().values() for code in range(3)]
        means += [fit.mean(one) for one in large.groups().values()]
        differences = [fit.difference(run == a, run == b) for a in range(4) for b in range(a)]
        spent = time.process_time() - start
        print(f"  {size:,} reviewed: {spent:.2f} for the fit, {len(means)} means and {len(differences)} differences")


PARTS = {part.__name__: part for part in (gains, bad_judges, five_per_item, stopping, plans, speed)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=os.environ.get("ANNOLECT_TEST_DATA", "../shared/data"))
    parser.add_argument("--ppi", metavar="PYTHON")
    parser.add_argument("--only", choices=PARTS, action="append")
    parser.add_argument("--draws", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    for number, (name, part) in enumerate(PARTS.items()):
        if name in (given.only or PARTS):
            part(given, np.random.default_rng([given.seed, number]))
            print()


if __name__ == "__main__":
    main()
