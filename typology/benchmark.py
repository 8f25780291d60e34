"""The metalinguistic benchmark: a multiple-choice question per feature, asked of every language that has a value."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from annolect.errors import UserError
from typology.distance import path
from typology.evidence import EvidenceBuilder
from typology.knowledge_base import BINARY, LANGUAGE_SLOT, MISSING, Cells, Feature, KnowledgeBase, Language
from typology.predictors import Predictors, language_predictors
from typology.record import FOLDS, SELECTIONS, SPLITS, YES_NO
from typology.sampling import generator

HELD_OUT_SHARE = 0.15  # of the features, for validation and again for test: 29 of 192 in the release


@dataclass(frozen=True)
class Benchmark:
    kb: KnowledgeBase  # a feature's type is its domain
    splits: Mapping[str, str]  # by feature id
    predictors: Sequence[Predictors]  # per language
    sample: frozenset[str] = frozenset()  # the ids of the WALS 100-language sample


def benchmark_from(
    kb: KnowledgeBase, questions: Mapping[str, str] | None = None, seed: int = 0, joshi: Path | None = None
) -> Benchmark:
    """A benchmark of any knowledge base. `questions` maps feature ids to templates that replace the standard one."""
    questions = questions or {}
    for key, template in questions.items():
        if key not in kb.feature_index:
            raise UserError(f"There is a question for {key!r}, but {kb.name} has no such feature.")
        if LANGUAGE_SLOT not in template:
            raise UserError(f"The question for {key!r} needs {LANGUAGE_SLOT} where the language's name goes.")
    features = tuple(_as_question(feature, questions.get(feature.id)) for feature in kb.features)
    # The released format knows a language only by its name.
    namesakes = Counter(language.name for language in kb.languages)
    languages = tuple(
        replace(language, name=f"{language.name} ({language.id})") if namesakes[language.name] > 1 else language
        for language in kb.languages
    )
    predictors = language_predictors(kb.languages, joshi)
    return Benchmark(replace(kb, languages=languages, features=features), _splits(features, seed), predictors)


def _as_question(feature: Feature, template: str | None) -> Feature:
    # Options must read as words without evidence beside them, and the released format separates them by semicolons.
    options = tuple(YES_NO.values() if feature.values == BINARY else (one.replace(";", ",") for one in feature.values))
    if len(set(options)) < len(options):
        raise UserError(f"Two values of {feature.id!r} differ only by a semicolon for a comma. Rename one.")
    return replace(feature, values=options, question=template or feature.ask(LANGUAGE_SLOT))


def _splits(features: Sequence[Feature], seed: int) -> dict[str, str]:
    """Deals the features out, domain after domain in shuffled order, so that each domain gets its shares."""
    order = generator(seed).permutation(len(features)).tolist()
    order.sort(key=lambda column: features[column].type)
    shares = dict(zip(SPLITS, (1 - 2 * HELD_OUT_SHARE, HELD_OUT_SHARE, HELD_OUT_SHARE), strict=True))
    splits, dealt = {}, Counter[str]()
    for position, column in enumerate(order, 1):
        split = max(SPLITS, key=lambda split: shares[split] * position - dealt[split])
        splits[features[column].id] = split
        dealt[split] += 1
    return splits


def choose_cells(
    benchmark: Benchmark,
    *,
    splits: Sequence[str] = (),
    domains: Sequence[str] = (),
    sample_only: bool = False,
    fold: int | None = None,
    per_feature: int | None = None,
    seed: int = 0,
    exclude: Cells | None = None,
) -> Cells:
    """The cells that pass every filter, feature by feature. Like the stratified draw, it never reads a value."""
    kb, rng = benchmark.kb, generator(seed)
    wanted_splits = _named(splits, SPLITS, "split")
    wanted_domains = _named(domains, sorted({feature.type for feature in kb.features}), "domain")
    if sample_only and not benchmark.sample:
        raise UserError("No language is marked as in the 100-language sample. That needs WALS's languages.csv.")
    if fold is not None and not 1 <= fold <= FOLDS:
        raise UserError(f"The fold must be from 1 to {FOLDS}.")
    if per_feature is not None and per_feature < 1:
        raise UserError("Ask for at least 1 language per feature.")
    allowed = (kb if exclude is None else kb.hide(exclude)).matrix != MISSING
    if sample_only:
        allowed[[language.id not in benchmark.sample for language in kb.languages]] = False
    cells = []
    for column, feature in enumerate(kb.features):
        # Shuffled before any filter, so that a cell is in the same fold whatever else is chosen.
        rows = rng.permutation(np.flatnonzero(kb.matrix[:, column] != MISSING))
        if fold is not None:
            rows = rows[(fold - 1 + column) % FOLDS :: FOLDS]
        if benchmark.splits[feature.id] in wanted_splits and feature.type in wanted_domains:
            cells += [(row, column) for row in sorted(rows[allowed[rows, column]][:per_feature].tolist())]
    return np.array(cells, dtype=np.intp).reshape(-1, 2)


def _named(names: Sequence[str], known: Sequence[str], kind: str) -> set[str]:
    by_name = {name.casefold(): name for name in known}
    if unknown := [name for name in names if name.casefold() not in by_name]:
        raise UserError(f"There is no {kind} {unknown[0]!r}. The {kind}s are: {'; '.join(known)}.")
    return {by_name[name.casefold()] for name in names} or set(known)


def benchmark_items(
    benchmark: Benchmark,
    cells: Cells,
    *,
    configuration: str | None = None,
    selection: str = SELECTIONS[0],
    also_hide: Cells | None = None,
) -> Iterator[dict[str, Any]]:
    """Zero-shot items, or with a `configuration` items whose evidence was built with all of `cells` hidden."""
    kb = benchmark.kb
    held_out = cells if also_hide is None else np.concatenate([cells, also_hide])
    builder = configuration and EvidenceBuilder(kb, held_out, configuration=configuration, selection=selection)
    about = [_about(one, benchmark) | facts for one, facts in zip(kb.languages, benchmark.predictors, strict=True)]
    for (row, column), gold in zip(cells.tolist(), kb.values(cells), strict=True):
        language, feature = kb.languages[row], kb.features[column]
        meta = {"feature": feature.id, "feature_name": feature.name, "domain": feature.type}
        yield {
            "id": f"{language.id}:{feature.id}",
            "question": feature.ask(language.name),
            **({"evidence": builder.build(row, column)} if builder else {}),
            "options": list(feature.values),
            "gold": gold,
            "meta": {**meta, "split": benchmark.splits[feature.id], **about[row]},
        }


def _about(language: Language, benchmark: Benchmark) -> dict[str, Any]:
    about = {
        "language": language.id,
        "language_name": language.name,
        "glottocode": language.glottocode,
        "iso": language.iso,
        "family": next(iter(language.lineage or path(language)), None),  # an isolate is a family of its own
        "macroarea": language.macroarea,
        "lat": language.lat,
        "lon": language.lon,
        "wals_100": language.id in benchmark.sample if benchmark.sample else None,
        "kb": benchmark.kb.label,
    }
    return {key: value for key, value in about.items() if value is not None}
