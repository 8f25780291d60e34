"""What people wrote in answer to questions of free text."""

import numpy as np

from annolect.questions.text import Text
from evaluation.model import Column, ItemLink, Row, Section, Table, table_of
from evaluation.options import Options
from evaluation.report.answers.asked import Asked
from evaluation.report.answers.stages import Stages
from evaluation.report.columns import RATER, RUN

MOST_LISTED = 50
MOST_LISTED_THOROUGH = 5000


def _table(asked: Asked, most: int) -> Table:
    answers, sheet = asked.people, asked.sheet
    order = np.argsort(sheet.item[answers.row], kind="stable")[:most]
    rows: list[Row] = [
        {
            Column("item", "Item", "text"): ItemLink(asked.study.ids[sheet.item[row]]),
            RUN: asked.run_name(sheet.run[row]) if sheet.run[row] >= 0 else None,
            Column("other", "Other run", "text"): asked.run_name(sheet.other[row]) if sheet.other[row] >= 0 else None,
            Column("step", "Step", "count"): int(step) + 1 if asked.question.per == "step" else None,
            RATER: sheet.raters[sheet.rater[row]],
            Column("text", "Answer", "text", prose=True): answers.distinct[code],
        }
        for row, step, code in zip(answers.row[order], answers.step[order], answers.code[order], strict=True)
    ]
    note = f"The first {most:,} of {len(answers):,}, by item. The export has them all." if len(answers) > most else ""
    return table_of(asked.key("texts"), f"“{asked.name}” ({len(answers):,})", rows, note, folded=len(rows) > 10)


def section(stages: Stages, options: Options) -> Section | None:
    most = MOST_LISTED_THOROUGH if options.thorough else MOST_LISTED
    questions = [stages.asked(one) for one in stages.questions.by_key.values() if isinstance(one, Text)]
    return Section("texts", "Written answers", [_table(asked, most) for asked in questions])
