"""A study with questions of its own, for the tests of loads and exports."""

from annotation.models import Study
from annotation.services.data.exports import export_rows

TEXTS = "id,prompt\na,Sum up A.\nb,Sum up B.\n"
OUTPUTS = 'item,run,output\na,m, One. Two.\na,n,"Three.\r\nFour."\n'
FAITHFUL = {"key": "faithful", "type": "scale", "options": [1, 2, 3]}
ERROR = {"key": "error", "type": "yesno"}
MARKS = {"key": "marks", "type": "spans", "options": ["Wrong"], "cites": True}
WRONG = {"key": "wrong", "type": "yesno", "per": "step"}
KIND = {"key": "kind", "type": "choice", "options": ["x", "y"], "show_if": {"error": "yes"}}
BETTER = {"key": "better", "type": "preference"}


def asking(*review, label=()):
    return Study.objects.create(name="own", questions={"review": list(review), "label": list(label)})


def exported(study, table, **choices):
    columns, rows = export_rows(study, table, **choices)
    return [dict(zip(columns, row, strict=True)) for row in rows]
