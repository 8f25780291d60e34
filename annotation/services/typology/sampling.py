"""Batches made from a knowledge base: samples with evidence, and the metalinguistic benchmark.

Each is first drafted (which cells, and what the user should know), then written to a file or loaded into a study.
"""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from annolect.errors import UserError
from annolect.paths import home
from annotation.models import Item, Kind, Study
from annotation.services.data.batches import batch_remove, batches_of
from annotation.services.data.loading import items_load
from annotation.services.typology.cells import cells_read
from annotation.services.typology.knowledge import kb_store
from annotation.tables import TableError, read_rows, write_rows
from annotation.tables.cells import text
from annotation.tables.rows import Progress
from annotation.tables.schema.columns import recognise
from typology import downloads
from typology.benchmark import Benchmark, benchmark_items, choose_cells
from typology.benchmark_files import JOSHI, LANGUAGES, Files, find_file
from typology.items import build_items, cells_used
from typology.knowledge_base import MISSING, Cells, KnowledgeBase
from typology.record import FOLDS, SELECTIONS
from typology.sampling import draw

ITEM_COLUMNS = {"id": str, "question": str, "evidence": dict, "options": list, "gold": str, "meta": dict}


@dataclass(frozen=True)
class BatchDraft:
    name: str
    kb: KnowledgeBase
    size: int
    items: Iterator[dict[str, Any]]  # made as they are asked for
    source: dict[str, Any]
    notes: list[str]
    after: list[int]  # the study's batches that it keeps clear of
    kind: str = Kind.REGULAR


@dataclass(frozen=True)
class SampleOptions:
    per_stratum: int = 15
    seed: int = 0
    evidence: str = "all"
    selection: str = SELECTIONS[0]
    kind: str = Kind.REGULAR


@dataclass(frozen=True)
class BenchmarkOptions:
    splits: Sequence[str] = ()
    domains: Sequence[str] = ()
    wals_100: bool = False
    fold: int | None = None
    per_feature: int | None = None
    seed: int = 0
    evidence: str | None = None  # a configuration; None is zero-shot
    selection: str = SELECTIONS[0]


def sample_draft(
    kb: KnowledgeBase, options: SampleOptions, *, study: Study | None = None, cells_file: Path | None = None
) -> BatchDraft:
    """A stratified draw, or the cells of a file. For a study, it keeps clear of the study's earlier items."""
    after, asked, used = _earlier(study, kb)
    if cells_file:
        listed, notes = cells_read(kb, cells_file)
        cells = listed[~_among(kb, used)[listed[:, 0], listed[:, 1]]]
        notes += _avoided(len(listed) - len(cells))
    else:
        drawn = draw(kb, options.per_stratum, options.seed, exclude=used)
        cells, notes = drawn.cells, drawn.notes
    if options.evidence != "base":
        notes += _thinned(kb, cells, asked)
    kb = kb_store(study, kb) if study else kb
    items = build_items(kb, cells, also_hide=asked, configuration=options.evidence, selection=options.selection)
    source = {"kb": kb.label, **asdict(options)}
    if cells_file:
        source |= {"cells": cells_file.name, "per_stratum": None, "seed": None}
    return BatchDraft(f"Sample of {kb.label}", kb, len(cells), items, source, [*kb.notes, *notes], after, options.kind)


def benchmark_draft(benchmark: Benchmark, options: BenchmarkOptions, *, study: Study | None = None) -> BatchDraft:
    notes = list(benchmark.kb.notes)
    if options.evidence and options.fold is None and options.per_feature is None and not options.wals_100:
        options = replace(options, fold=1)
        notes.append(
            f"Evidence comes only from answers that are not asked for, so this is fold 1 of {FOLDS}. "
            "Put each further fold in a study of its own."
        )
    after, asked, used = _earlier(study, benchmark.kb)
    wanted = _chosen(benchmark, options)
    if not len(wanted):
        raise UserError("No item of the benchmark passes all of those filters.")
    cells = _chosen(benchmark, options, used) if len(used) else wanted
    notes += _avoided(len(wanted) - len(cells))
    if options.evidence not in (None, "base"):
        notes += _thinned(benchmark.kb, cells, asked)
    benchmark = replace(benchmark, kb=kb_store(study, benchmark.kb)) if study else benchmark
    items = benchmark_items(
        benchmark, cells, configuration=options.evidence, selection=options.selection, also_hide=asked
    )
    source = {"kb": benchmark.kb.label, **asdict(options)}
    return BatchDraft(benchmark.kb.label, benchmark.kb, len(cells), items, source, notes, after)


def _chosen(benchmark: Benchmark, options: BenchmarkOptions, exclude: Cells | None = None) -> Cells:
    return choose_cells(
        benchmark,
        splits=options.splits,
        domains=options.domains,
        sample_only=options.wals_100,
        fold=options.fold,
        per_feature=options.per_feature,
        seed=options.seed,
        exclude=exclude,
    )


def _earlier(study: Study | None, kb: KnowledgeBase) -> tuple[list[int], Cells, Cells]:
    """The study's batches; the cells that they ask about; and those together with the cells that they show."""
    batches = _batches(study) if study and study.pk else []
    rows = Item.objects.filter(batch__in=batches).values_list("meta", "evidence").iterator(500) if batches else ()
    asked, shown = cells_used(kb, rows)
    return batches, asked, np.concatenate([asked, shown])


def _batches(study: Study) -> list[int]:
    return list(batches_of(study).filter(size__gt=0).values_list("pk", flat=True))


def _among(kb: KnowledgeBase, cells: Cells) -> np.ndarray:
    mask = np.zeros(kb.matrix.shape, dtype=bool)
    mask[cells[:, 0], cells[:, 1]] = True
    return mask


def _avoided(count: int) -> list[str]:
    return [f"Cells left out, as the study already asks about them or shows their values: {count:,}."] if count else []


def _thinned(kb: KnowledgeBase, cells: Cells, asked: Cells) -> list[str]:
    known = kb.matrix != MISSING
    hidden = known & _among(kb, np.concatenate([cells, asked]))
    thin = (2 * hidden.sum(axis=0) > known.sum(axis=0))[cells[:, 1]].sum()
    return [f"Items with thin evidence, as most values of their feature are held out: {thin:,}."] if thin else []


def draft_write(draft: BatchDraft, out: Path, progress: Progress) -> None:
    rows = ([item.get(name) for name in ITEM_COLUMNS] for item in _counted(draft, progress))
    write_rows(out, ITEM_COLUMNS, rows, "jsonl")


def draft_load(study: Study, draft: BatchDraft, progress: Progress | None = None) -> dict[str, Any]:
    """Loads the items as one batch, and keeps their knowledge base with the study. Returns `lines` and `notices`."""
    if not draft.size:
        return {"lines": ["Items: 0 new"], "notices": []}
    loaded = items_load(
        study, draft.items, name=draft.name, kind=draft.kind, source=draft.source, total=draft.size, progress=progress
    )
    for batch in loaded.batches:
        # Two batches drafted at the same time may show each other's answers, so the later one gives way.
        if any(other < batch.pk and other not in draft.after for other in _batches(batch.study)):
            batch_remove(batch)
            raise UserError("Nothing was loaded: another batch came into the study meanwhile. Try again.")
        kb_store(batch.study, draft.kb)
    return loaded.as_result()


def _counted(draft: BatchDraft, progress: Progress) -> Iterator[dict[str, Any]]:
    for done, item in enumerate(draft.items, 1):
        yield item
        if done % 200 == 0:
            progress(done, draft.size)


def benchmark_download(
    languages: Path | None = None, joshi: Path | None = None, progress: Progress | None = None
) -> Files:
    """The released files, fetched into the data folder once. A file that the user gives is not fetched."""
    given = {LANGUAGES: find_file(LANGUAGES, languages), JOSHI: find_file(JOSHI, joshi)}
    wanted = {url: checksum for url, checksum in downloads.PINNED.items() if not given.get(url.rpartition("/")[2])}
    folder = downloads.download(home() / "wals-benchmark", wanted, progress)
    return Files(folder, given[LANGUAGES] or folder / LANGUAGES, given[JOSHI] or folder / JOSHI)


def questions_read(path: Path) -> dict[str, str]:
    """A table of question templates, by feature id."""
    names = {"feature": ("feature", "feature_id", "parameter_id", "id"), "question": ("question", "template")}
    questions: dict[str, str] = {}
    for row in read_rows(path):
        columns = recognise(list(row.values), names=names)
        if len(columns) < len(names):
            raise TableError("needs the columns feature and question.", row.number, file=path.name)
        feature, question = (text(row.values[columns[field]]).strip() for field in names)
        if question and questions.setdefault(feature, question) != question:
            raise TableError(f"is a second question for {feature!r}.", row.number, file=path.name)
    if not questions:
        raise UserError(f"{path.name} holds no question.")
    return questions
