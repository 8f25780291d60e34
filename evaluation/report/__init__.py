"""A study's frames in, its report out.

>>> from evaluation.frames import Frames
>>> import pandas as pd
>>> labels = pd.DataFrame({"item": [1, 1, 2, 2], "rater": ["a", "b"] * 2, "label": ["x", "x", "y", "y"]})
>>> build_report(Frames(labels=labels)).tables["agreement"].row("Fleiss' kappa")["value"].value
1.0
"""

from dataclasses import replace

import numpy as np

from annolect.text import joined, plural
from evaluation.exported import tidied
from evaluation.frames import Frames
from evaluation.model import Report, Section, Table
from evaluation.options import Options
from evaluation.report import examples, typology
from evaluation.report.answers.estimates import Estimates
from evaluation.report.answers.stages import Stages
from evaluation.report.headlines import headlines
from evaluation.report.methods import methods_paragraphs
from evaluation.report.scoring import Scoring
from evaluation.report.sections import (
    agreement,
    answers,
    assisted,
    breakdown,
    calibration,
    comparison,
    people,
    scores,
    texts,
)
from evaluation.report.sections.reviews import judges, preferences, rationales, reliance, reviewers, steps
from evaluation.report.study import Study


def build_report(frames: Frames, options: Options | None = None) -> Report:
    options, frames = options or Options(), tidied(frames)
    study = Study(frames.where(options.where), typology.ROW_NAMES)
    scoring, stages = Scoring(study, options, typology.VOTE_NAMES), Stages(study)
    estimates = Estimates(stages)
    sections = _sections(scoring, estimates) if study.n_items else []
    counts = _counts(scoring, stages)
    chosen = joined([f"{name} = {value}" for name, value in options.where.items()])
    overview = _overview(counts, chosen, len(frames.items))
    cautions = [
        *frames.cautions,
        *frames.judge_cautions,
        *people.blindness_cautions(study),
        *scores.failure_cautions(scoring),
        *rationales.verdict_cautions(stages),
        *rationales.queue_cautions(stages),
        *judges.cautions(stages),
    ]
    if options.where:
        cautions.insert(0, f"Only items with {chosen} are included.")
    summary = [overview, *(line for section in sections for line in section.findings), *_gaps(scoring, counts)]
    scope = ["How the study was run is described for all its items."] if options.where and frames.methods else []
    methods = methods_paragraphs([overview, *cautions, *scope], sections, frames.methods)
    return Report(
        frames.title,
        summary,
        cautions,
        sections,
        methods,
        counts,
        frames.slices(),
        headlines=headlines(scoring, estimates, sections, typology.score_warnings(scoring)) if sections else (),
        examples=examples.examples(stages),
        example_rule=examples.RULE,
        runs=[run.name for run in study.runs],
    )


def _sections(scoring: Scoring, estimates: Estimates) -> list[Section]:
    """In the order of the headlines."""
    stages, options = estimates.stages, scoring.options
    found = [
        rationales.section(scoring, estimates, typology.USUAL_FIELDS),
        steps.section(stages),
        preferences.section(estimates),
        reliance.section(stages),
        scores.section(scoring),
        comparison.section(scoring),
        breakdown.section(scoring, typology.USUAL_FIELDS),
        *typology.sections(scoring),
        agreement.section(scoring, stages.labels),
        reviewers.section(scoring, stages),
        judges.section(estimates, options),
        calibration.section(scoring),
        assisted.section(scoring, estimates),
        answers.section(estimates, options, typology.USUAL_FIELDS),
        texts.section(stages, options),
        people.section(scoring),
    ]
    return [section for section in map(_without_empty_tables, filter(None, found)) if section.blocks]


def _without_empty_tables(section: Section) -> Section:
    blocks = [block for block in section.blocks if not isinstance(block, Table) or block.rows]
    return replace(section, blocks=blocks)


def _counts(scoring: Scoring, stages: Stages) -> dict[str, int]:
    study, labels, reviews = scoring.study, stages.label_sheet, stages.review_sheet
    given = stages.answered(labels)
    return {
        "items": study.n_items,
        "items_with_gold": int(np.count_nonzero(study.gold >= 0)),
        "labelled_items": int(np.count_nonzero(np.bincount(labels.item[given]))),
        "labels": int(given.sum()),
        "raters": int(np.count_nonzero(np.bincount(labels.rater[given]))),
        "runs": len(study.runs),
        "predictions": sum(int(run.asked.sum()) for run in study.runs),
        "reviews": int((reviewed := stages.ordinary_reviews).sum()),
        "reviewers": int(np.count_nonzero(np.bincount(reviews.rater[reviewed]))),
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
        by = "" if counts["labels"] else f" from {plural(counts['reviewers'], 'person', 'people')}"
        parts.append(plural(counts["reviews"], "review") + by)
    opening = f"The study has {plural(counts['items'], 'item')}"
    if chosen:
        opening = f"The slice {chosen} has {counts['items']:,} of the study's {plural(all_items, 'item')}"
    return f"{opening}, with {joined(parts)}." if parts else f"{opening}."


def _gaps(scoring: Scoring, counts: dict[str, int]) -> list[str]:
    """What an unfinished study still needs."""
    if not scoring.study.n_items:
        return ["Load a batch to begin."]
    gaps, item = [], "item of this slice" if scoring.options.where else "item"
    questions = scoring.study.questions
    if not questions.label and not counts["reviews"]:
        gaps.append(f"Nobody has reviewed the output on an {item} yet.")
    if questions.label and not counts["labels"]:
        gaps.append(f"Nobody has labelled an {item} yet; agreement appears once two people have labelled the same one.")
    if not scoring.has_gold and (questions.main or scoring.runs):
        gaps.append(
            f"No {item} has gold, so runs are scored against {scoring.reference(scoring.metric)}."
            if scoring.runs and scoring.labelled.any()
            else f"No {item} has gold, so there are no scores."
        )
    return gaps
