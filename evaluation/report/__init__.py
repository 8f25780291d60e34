"""A study's frames in, its report out.

>>> from evaluation.frames import Frames
>>> import pandas as pd
>>> labels = pd.DataFrame({"item": [1, 1, 2, 2], "rater": ["a", "b"] * 2, "label": ["x", "x", "y", "y"]})
>>> build_report(Frames(labels=labels)).tables["agreement"].row("Fleiss' kappa")["value"].value
1.0
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from annolect import __version__
from annolect.text import joined, plural
from evaluation.frames import Frames
from evaluation.model import Report, Section, Table
from evaluation.options import Options
from evaluation.report import typology
from evaluation.report.reviews import Reviews
from evaluation.report.scoring import Scoring
from evaluation.report.sections import (
    agreement,
    breakdown,
    calibration,
    comparison,
    machines,
    people,
    rationales,
    scores,
)
from evaluation.report.study import Study
from evaluation.statistics.intervals import DRAWS, SEED
from evaluation.statistics.ratings import NONE

INTERVALS = (
    "Intervals are 95%: Wilson's for a proportion of items and for the F1 of one class, and otherwise a Bayesian "
    f"bootstrap over items ({DRAWS:,} draws, seed {SEED}) with half an imagined item for and half against, so that a "
    "perfect score still has one; they treat the raters as fixed."
)
SOFTWARE = f"Computed by annolect {__version__} with NumPy {np.__version__} and pandas {pd.__version__}."


def build_report(frames: Frames, options: Options | None = None) -> Report:
    options = options or Options()
    study = Study(frames.where(options.where), typology.ROW_NAMES)
    scoring, reviews = Scoring(study, options, typology.VOTE_NAMES), Reviews(study)
    sections = _sections(scoring, reviews) if study.n_items else []
    counts = _counts(scoring, reviews)
    chosen = joined([f"{name} = {value}" for name, value in options.where.items()])
    overview = _overview(counts, chosen, len(frames.items))
    cautions = [
        *frames.cautions,
        *people.blindness_cautions(study),
        *scores.failure_cautions(scoring),
        *rationales.cautions(reviews),
        *machines.cautions(reviews),
    ]
    if options.where:
        cautions.insert(0, f"Only items with {chosen} are included.")
    summary = [overview, *(line for section in sections for line in section.findings), *_gaps(scoring)]
    methods = [overview, *frames.methods, *(line for section in sections for line in section.methods)]
    return Report(
        frames.title, summary, cautions, sections, methods_paragraph([*methods, *cautions]), counts, frames.slices()
    )


def methods_paragraph(sentences: Sequence[str]) -> str:
    return " ".join(dict.fromkeys([*sentences, INTERVALS, SOFTWARE]))


def _sections(scoring: Scoring, reviews: Reviews) -> list[Section]:
    found = [
        agreement.section(scoring),
        scores.section(scoring),
        breakdown.section(scoring, typology.USUAL_FIELDS),
        *typology.sections(scoring),
        calibration.section(scoring),
        comparison.section(scoring),
        rationales.section(scoring, reviews),
        machines.section(scoring, reviews),
        people.section(scoring),
    ]
    return [_without_empty_tables(section) for section in found if section]


def _without_empty_tables(section: Section) -> Section:
    blocks = [block for block in section.blocks if not isinstance(block, Table) or block.rows]
    return replace(section, blocks=blocks)


def _counts(scoring: Scoring, reviews: Reviews) -> dict[str, int]:
    study = scoring.study
    return {
        "items": study.n_items,
        "items_with_gold": int(np.count_nonzero(study.gold >= 0)),
        "labelled_items": int(scoring.labelled.sum()),
        "labels": len(study.labels),
        "raters": study.labels.n_raters,
        "runs": len(study.runs),
        "predictions": sum(int(np.count_nonzero(run.answer != NONE)) for run in study.runs),
        "reviews": int(np.count_nonzero(~reviews.catch)),
    }


def _overview(counts: dict[str, int], chosen: str, all_items: int) -> str:
    """`chosen` names the slice that `counts` are of, if any."""
    if not counts["items"]:
        return "The study has no items yet."
    parts = []
    if counts["labels"]:
        where = "" if counts["labelled_items"] == counts["items"] else f" on {counts['labelled_items']:,} of them"
        parts.append(f"{plural(counts['labels'], 'label')}{where} from {plural(counts['raters'], 'person', 'people')}")
    if counts["runs"]:
        parts.append(f"{plural(counts['predictions'], 'prediction')} from {plural(counts['runs'], 'run')}")
    if counts["reviews"]:
        parts.append(plural(counts["reviews"], "review"))
    opening = f"The study has {plural(counts['items'], 'item')}"
    if chosen:
        opening = f"The slice {chosen} has {counts['items']:,} of the study's {plural(all_items, 'item')}"
    return f"{opening}, with {joined(parts)}." if parts else f"{opening}."


def _gaps(scoring: Scoring) -> list[str]:
    """What an unfinished study still needs."""
    if not scoring.study.n_items:
        return ["Load a batch to begin."]
    gaps, item = [], "item of this slice" if scoring.options.where else "item"
    if not len(scoring.study.labels):
        gaps.append(f"Nobody has labelled an {item} yet; agreement appears once two people have labelled the same one.")
    if not scoring.has_gold:
        gaps.append(
            f"No {item} has gold, so runs are scored against {scoring.reference(scoring.metric)}."
            if scoring.runs and scoring.labelled.any()
            else f"No {item} has gold, so there are no scores."
        )
    return gaps
