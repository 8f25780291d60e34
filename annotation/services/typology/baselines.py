"""The table that compares the baselines with each other, and with a study's runs."""

from collections.abc import Sequence

import numpy as np

from annolect.errors import UserError
from annolect.text import joined
from annotation.models import Study
from annotation.models.runs import Prediction, Run
from annotation.services.typology.knowledge import kb_named
from evaluation.model import Paragraph, Report, Section
from evaluation.statistics.ratings import FAILED, NONE
from typology.imputers import PROTOCOLS
from typology.imputers.base import Progress
from typology.imputers.comparison import Answers, Comparison, answer
from typology.imputers.protocols import Holdout, hold_out
from typology.knowledge_base import KnowledgeBase

METHODS_NOTE = (
    "All held-out cells were removed before any baseline was fitted. Intervals are 95%, over cells: Wilson's for "
    "accuracy and for F1 of one class, and a bootstrap for the rest. ECE is the expected calibration error of the "
    "chosen value's probability, in ten equal bins."
)


def baselines_on_draws(
    kb: KnowledgeBase,
    methods: Sequence[str],
    *,
    protocol: str,
    per_stratum: int,
    seeds: Sequence[int],
    as_published: bool,
    progress: Progress,
) -> Report:
    """Each seed is a stratified draw with a fit of its own; the tables pool them."""
    seeds = list(dict.fromkeys(seeds))
    holdouts = [hold_out(kb, protocol, per_stratum, seed) for seed in seeds]
    comparison = Comparison(kb, holdouts, answer(kb, holdouts, methods, progress, as_published))
    names = [f"seed {seed}" for seed in seeds]
    about = f"{len(comparison.cells):,} cells ({', '.join(names)}); {PROTOCOLS[protocol]}."
    return _report(comparison, about, [], names)


def baselines_on_study(
    study: Study, kb: KnowledgeBase | None, methods: Sequence[str], *, as_published: bool, progress: Progress
) -> Report:
    """The baselines on the cells that the study's items ask about, beside each of its runs that is no baseline."""
    metas = dict(study.items.visible().order_by("pk").values_list("pk", "meta"))
    kb = kb or _only_kb(study, {str(meta["kb"]) for meta in metas.values() if meta.get("kb")})
    pairs = {pk: (str(meta.get("language")), str(meta.get("feature"))) for pk, meta in metas.items()}
    pairs = {pk: pair for pk, pair in pairs.items() if pair[0] in kb.language_index and pair[1] in kb.feature_index}
    counted = dict(study.items.counted().values_list("pk", "options"))
    hidden = kb.cells(pairs.values())
    # Where the items spell the values otherwise, such as Yes for 1, every answer of a run would count as wrong.
    items = [pk for pk, value in zip(pairs, kb.values(hidden), strict=True) if value in counted.get(pk, ())]
    if not items:
        raise UserError(
            f"No item of {study.name} has a `language` and a `feature` whose value in {kb.label} is among its options."
        )
    holdout = Holdout(kb.cells(pairs[pk] for pk in items), hidden)
    answers = answer(kb, [holdout], methods, progress, as_published)
    options = [kb.features[feature].values for feature in holdout.cells[:, 1]]
    silent = []
    for run in study.runs.exclude(backend="baseline").order_by("pk"):
        if ((said := _run_answers(run, items, options)).value >= 0).any():
            answers[f"run {run.name}"] = said
        else:
            silent.append(run.name)
    left_out = len(counted) - len(items)
    caution = f"Items left out, as {kb.label} has no value for them that is among their options: {left_out:,}."
    cautions = [caution] if left_out else []
    if silent:
        cautions.append(f"Not scored, for giving no usable answer: {joined(silent)}.")
    return _report(Comparison(kb, [holdout], answers), f"{len(items):,} items of the study {study.name}.", cautions)


def _only_kb(study: Study, names: set[str]) -> KnowledgeBase:
    if len(names) != 1:
        raise UserError(f"The items of {study.name} name {len(names) or 'no'} knowledge bases. Give one with --kb.")
    return kb_named(study, names.pop())


def _run_answers(run: Run, items: list[int], options: list[tuple[str, ...]]) -> Answers:
    rows = Prediction.objects.counted().filter(run=run).values_list("item_id", "status", "value")
    said = {item: value if status == Prediction.OK else None for item, status, value in rows}
    codes = [
        NONE if item not in said else values.index(said[item]) if said[item] in values else FAILED
        for item, values in zip(items, options, strict=True)
    ]
    return Answers(np.array(codes))


def _report(comparison: Comparison, about: str, cautions: list[str], draws: Sequence[str] = ()) -> Report:
    section = Section("baselines", "Scores", comparison.tables(draws))
    return Report(
        f"Baselines on {comparison.kb.label}", [about], cautions, [section], [Paragraph("Scores", [METHODS_NOTE])]
    )
