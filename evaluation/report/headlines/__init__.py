"""The report's first screen: each of the reader's questions that the study can answer, in a sentence and a figure.

Headlines compute nothing that the sections do not. They read the same estimates, or the sections' own tables.
"""

from collections.abc import Sequence

from evaluation.model import Headline, Section, Table
from evaluation.report.answers.estimates import Estimates
from evaluation.report.headlines import agreement, confidence, enough, faults, judges, ranking, reliance, scores
from evaluation.report.headlines.shared import Results
from evaluation.report.scoring import Scoring


def headlines(
    scoring: Scoring, estimates: Estimates, sections: Sequence[Section], score_warnings: Sequence[str] = ()
) -> list[Headline]:
    tables = {block.key: block for section in sections for block in section.blocks if isinstance(block, Table)}
    results = Results(scoring, estimates, tables)
    scored = scores.headline(results, score_warnings)
    ranked = ranking.by_preference(results) or (None if scored else ranking.by_review(results))
    faulty = faults.headline(results, with_runs=not ranked)
    answers = [
        faulty,
        reliance.headline(results),
        faults.other_answers(results, is_alone=not (scored or faulty), with_runs=not ranked),
        scored,
        ranked,
        agreement.headline(results),
        judges.headline(results),
        confidence.headline(results),
    ]
    found = [one for one in answers if one]
    return [*found, enough.headline(results, found)] if found else []
