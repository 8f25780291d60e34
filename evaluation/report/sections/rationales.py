"""How often rationales contradict the evidence, as people judge it."""

import numpy as np

from annolect.text import joined, plural
from evaluation.charts import Dots
from evaluation.model import Cell, Column, Figure, Section, Table
from evaluation.report.columns import FLEISS, GWET, ITEMS, RATIONALES, RAW_AGREEMENT, RUN, WHO, metric_columns
from evaluation.report.reviews import JUDGEMENTS, Reviewed, Reviews
from evaluation.report.scoring import Answerer, Scoring
from evaluation.report.sections.agreement import pairwise_table
from evaluation.statistics.agreement import fleiss_kappa, gwet_ac, krippendorff_alpha, raw_agreement
from evaluation.statistics.estimate import Estimate
from evaluation.statistics.intervals import Bools, clustered_share, share
from evaluation.statistics.scores import Scored
from evaluation.wording import FEWEST_FOR_A_FINDING, busiest_note, phrase

METHODS = "A contradiction rate is the share of reviewers who flagged a rationale, averaged over those reviewed."


def rate(reviewed: Reviewed, rows: Bools | None = None) -> Estimate:
    shares = reviewed.flagged_share(rows)
    item = np.flatnonzero(~np.isnan(shares))
    return clustered_share(shares[item], item, empty="people reviewed no random sample")


def _rate_table(runs: list[Reviewed]) -> Table:
    mixed = any(not one.random.all() for one in runs)
    rows: list[list[Cell]] = []
    for one in runs:
        sampled = ~np.isnan(one.flagged_share(one.random))
        flagged = share(one.flagged_share(one.random)[sampled] > 0.5, empty="people reviewed no random sample")
        rows.append(
            [
                one.run.name,
                int(sampled.sum()),
                int(one.random.sum()),
                rate(one, one.random),
                flagged,
                *([rate(one)] if mixed else []),
            ]
        )
    columns = [RUN, RATIONALES, Column("reviews", "Reviews", "count"), Column("rate", "Contradiction rate", "percent")]
    columns += [Column("majority_flagged", "Flagged by a majority", "percent")]
    note = ""
    if mixed:
        columns.append(Column("rate_with_suspicious", "Rate with suspicion queues", "percent", own_n=True))
        note = "Reviews from queues ordered by suspicion are in the last column only, which therefore runs high."
    return Table("contradictions", "Rationales that contradict the evidence", columns, rows, note)


def _agreement_table(runs: list[Reviewed]) -> Table:
    statistics = {
        RAW_AGREEMENT: raw_agreement,
        FLEISS: fleiss_kappa,
        Column("krippendorff_alpha", "Krippendorff's alpha"): krippendorff_alpha,
        GWET: gwet_ac,
    }
    found = [(one.run.name, [statistic(one.ratings) for statistic in statistics.values()]) for one in runs]
    rows: list[list[Cell]] = [[name, values[0].n, *values] for name, values in found]
    return Table("agreement_contradictions", "Agreement on contradictions", [RUN, RATIONALES, *statistics], rows)


def _class_counts(scoring: Scoring, scored: Scored) -> str:
    if scoring.study.choices.mixed:
        return "options differ"
    options = scoring.study.choices.sets[0]
    return joined(
        [f"{n:,} × “{options[k]}”" for k, n in enumerate(np.bincount(scored.truth, minlength=len(options)))], 5
    )


def _subset_table(scoring: Scoring, runs: list[Reviewed]) -> list[Table]:
    metrics = [metric for key, metric in scoring.metrics.items() if key != "mcc"]
    rows: list[list[Cell]] = []
    for one in (one for one in runs if (one.run.answer >= 0).any()):
        flagged, own = one.flagged_share(), Answerer(one.run.name, "run", one.run.answer)
        for subset, items in (("flagged by a majority", flagged > 0.5), ("flagged by nobody", flagged == 0)):
            for answerer in (own, *scoring.people[:2]):
                scored = scoring.scored_against(scoring.truth, answerer, items)
                counts = _class_counts(scoring, scored) if scored.group is None else None
                if scored.n or answerer is own:
                    rows.append([f"{own.name}: {subset}", answerer.name, scored.n, counts, *map(scored.score, metrics)])
    columns = [
        Column("subset", "Rationales", "text"),
        WHO,
        ITEMS,
        Column("classes", "True classes", "text"),
        *metric_columns(metrics),
    ]
    title = f"Scores against {scoring.truth_name}, by whether the rationale was flagged"
    return [Table("scores_by_flag", title, columns, rows)] if any(row[2] for row in rows) else []


def _kind_blocks(scoring: Scoring, runs: list[Reviewed]) -> list[Table | Figure]:
    runs = [one for one in runs if any(one.kinds)]
    named = sorted({kind for one in runs for some in set(one.kinds) for kind in some})
    kinds = list(dict.fromkeys([*scoring.study.frames.fault_kinds, *named]))
    rows: list[list[Cell]] = []
    series: dict[str, list[Estimate]] = {}
    for one in runs:
        unspecific = (one.ratings.value == 1) & np.array([not some for some in one.kinds])
        for kind in kinds:
            chosen = np.array([kind in some for some in one.kinds]) & (one.ratings.value == 1)
            found = clustered_share(
                chosen[one.random], one.ratings.item[one.random], empty="people reviewed no random sample"
            )
            ratings = one.ratings.recoded(np.where(unspecific, -1, chosen), JUDGEMENTS)
            rows.append([one.run.name, kind, int(chosen.sum()), found, fleiss_kappa(ratings), gwet_ac(ratings)])
            series.setdefault(one.run.name, []).append(found)
    columns = [RUN, Column("kind", "Kind of fault", "text"), Column("named", "Times named", "count")]
    columns += [
        Column("rate", "Share of reviews", "percent", own_n=True),
        Column("fleiss_kappa", "Fleiss' kappa", own_n=True),
        Column("gwet_ac1", "Gwet's AC1", own_n=True),
    ]
    note = "Naming a kind is optional, so the shares are lower bounds. Agreement leaves out flags that name none."
    figure = Figure(
        "fault_kinds_plot",
        "How often each kind is named",
        Dots(kinds, series, "Share of reviews", reference=0),
        "Lines are 95% intervals.",
    )
    return [Table("fault_kinds", "Kinds of fault", columns, rows, note), figure] if rows else []


def _catch_table(reviews: Reviews, most: int | None) -> list[Table]:
    if not reviews.catch.any():
        return []
    flagged, item = reviews.all.value == 1, reviews.all.item
    rows: list[list[Cell]] = []
    for rater, own in reviews.all.by_rater(most):
        trials, ordinary = own[reviews.catch[own]], own[~reviews.catch[own]]
        others = clustered_share(flagged[ordinary], item[ordinary], empty="no ordinary reviews")
        rows.append([rater, len(trials), share(flagged[trials], empty="no catch trials"), others])
    columns = [
        Column("rater", "Reviewer", "text"),
        Column("trials", "Catch trials", "count"),
        Column("hit_rate", "Caught", "percent"),
    ]
    columns.append(Column("flag_rate", "Ordinary rationales flagged", "percent", own_n=True))
    note = (
        "A catch trial has one planted false statement. Someone who flags everything catches all, so read both columns."
    )
    if most and reviews.all.n_raters > most:
        note += f" {busiest_note(most, reviews.all.n_raters)} A thorough report has them all."
    return [Table("catch_trials", "Catch trials", columns, rows, note, folded=len(rows) > 15)]


def cautions(reviews: Reviews) -> list[str]:
    ordinary, found = ~reviews.catch, []
    if shown := int(np.count_nonzero(reviews.verdict_shown & ordinary)):
        found.append(
            f"The checker's verdict was shown in {shown:,} of {plural(int(ordinary.sum()), 'review')}, so those "
            "judgements are not independent of the checker, or of each other."
        )
    if queued := int(np.count_nonzero(reviews.by_suspicion & ordinary)):
        found.append(
            f"Left out of the contradiction rates: {plural(queued, 'review')} from queues ordered by suspicion. "
            "If those queues took the suspicious rationales first, the rest are no random sample and the rates run low."
        )
    return found


def _finding(reviewed: Reviewed) -> str:
    found, kappa, run = rate(reviewed, reviewed.random), fleiss_kappa(reviewed.ratings), reviewed.run.name
    if found.n < FEWEST_FOR_A_FINDING:
        return f"Reviewers have judged {plural(found.n, 'rationale')} of {run} at random, too few for a rate."
    shown = kappa.value is not None and kappa.n >= FEWEST_FOR_A_FINDING
    agreement = f", and agree on that at Fleiss' kappa {phrase(kappa)}" if shown else ""
    return f"Reviewers find a contradiction in {phrase(found, 'percent')} of the rationales of {run}{agreement}."


def section(scoring: Scoring, reviews: Reviews) -> Section | None:
    runs = [one for one in reviews.runs if len(one.ratings)]
    blocks: list[Table | Figure] = [_rate_table(runs), _agreement_table(runs)] if runs else []
    for index, one in enumerate(runs, 1):
        what = f"contradictions in {one.run.name}"
        blocks += pairwise_table(f"pairs_contradictions_{index}", what, one.ratings, scoring.options.pairs)
    blocks += [*_subset_table(scoring, runs), *_kind_blocks(scoring, runs)]
    blocks += _catch_table(reviews, None if scoring.options.thorough else scoring.most_people)
    methods = [METHODS]
    if reviews.catch.any():
        methods.append(f"Catch trials ({int(reviews.catch.sum()):,}) are left out of every figure about a model.")
    findings = [_finding(one) for one in sorted(runs, key=lambda one: -one.random.sum()) if one.random.any()][:2]
    return Section("rationales", "Rationales", blocks, (), findings, methods) if blocks else None
