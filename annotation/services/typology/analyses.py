"""A study's own tables for the benchmark's analyses: online visibility, and further predictors about languages."""

from __future__ import annotations

from itertools import islice
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from django.core.files.uploadedfile import UploadedFile
from django.db.models.fields.json import KT

from annolect.errors import UserError
from annotation.models import Item, Study
from annotation.models.analyses import AnalysisTable
from annotation.tables import Row, read_rows
from annotation.tables.cells import text

if TYPE_CHECKING:
    import pandas as pd

MOST_ROWS = 50_000  # Glottolog has about 27,000 languages, dialects and families
MOST_COLUMNS = 40
MOST_BYTES = 20 * 2**20


def table_read(path: Path) -> pd.DataFrame:
    """A file as a frame of text, indexed by row number."""
    import pandas as pd

    rows: list[Row] = []
    for row in islice(read_rows(path), MOST_ROWS + 1):
        if len(rows) == MOST_ROWS or len(row.values) > MOST_COLUMNS:
            raise UserError(f"The table is over the limit of {MOST_ROWS:,} rows and {MOST_COLUMNS} columns.")
        rows.append(row)
    columns = list(dict.fromkeys(name for row in rows for name in row.values))[: MOST_COLUMNS + 1]
    if not rows:
        raise UserError("The table has no rows.")
    cells = [[text(row.values.get(name)) for name in columns] for row in rows]
    return pd.DataFrame(cells, index=[row.number for row in rows], columns=columns, dtype=object)


def table_save(study: Study, kind: str, path: Path, *, name: str = "") -> AnalysisTable:
    """Check the file and store it, in place of the study's earlier table of that kind."""
    frame = table_read(path)
    summary = _visibility(study, frame) if kind == AnalysisTable.Kind.VISIBILITY else _predictors(study, frame)
    columns = [[column, values.tolist()] for column, values in frame.items()]
    fields = {"name": (name or path.name)[:255], "summary": summary, "columns": columns}
    return AnalysisTable.objects.update_or_create(study=study, kind=kind, defaults=fields)[0]


def table_remove(study: Study, kind: str) -> None:
    study.analysis_tables.filter(kind=kind).delete()


def tables_of(study: Study) -> dict[str, pd.DataFrame]:
    """The stored tables by kind, as the report's options take them."""
    import pandas as pd

    return {table.kind: pd.DataFrame(dict(table.columns), dtype=object) for table in study.analysis_tables.all()}


def _distinct(study: Study, *fields: str) -> pd.DataFrame:
    """The combinations of these meta fields among the study's benchmark items."""
    import pandas as pd

    items = Item.objects.counted().filter(study=study, meta__has_keys=["feature", "domain", "language"])
    rows = items.values_list(*(KT(f"meta__{field}") for field in fields)).distinct()
    frame = pd.DataFrame([list(map(text, row)) for row in rows], columns=list(fields), dtype=object)
    if frame.empty:
        raise UserError(f"{study.name} has no benchmark items: those have feature, domain and language in their meta.")
    return frame.drop_duplicates(fields[0])


def _matches(found: int, ours: pd.DataFrame, noun: str, keys: str) -> str:
    if not found:
        raise UserError(f"The table matches none of the study's {noun}. It is joined on {keys}.")
    return f"Matches {found:,} of {len(ours):,} {noun}."


def _visibility(study: Study, frame: pd.DataFrame) -> str:
    from evaluation.report.typology.wals.tables import clean_visibility, feature_rows

    table, features = clean_visibility(frame), _distinct(study, "feature", "feature_name", "domain")
    found = int((feature_rows(table, features) >= 0).sum())
    return _matches(found, features, "features", "a feature's id or name, or else the domain")


def _predictors(study: Study, frame: pd.DataFrame) -> str:
    from evaluation.report.typology.wals.tables import KEYS, clean_predictors, language_rows

    table, languages = clean_predictors(frame), _distinct(study, "language", *KEYS)
    matches = _matches(
        int((language_rows(table, languages) >= 0).sum()), languages, "languages", "Glottocode or ISO code"
    )
    kinds = (f"{name} ({'number' if table[name].dtype == float else 'category'})" for name in table if name not in KEYS)
    return f"{matches} Predictors: {', '.join(kinds)}."


def table_upload(study: Study, kind: str, upload: UploadedFile) -> AnalysisTable:
    if (upload.size or 0) > MOST_BYTES:
        raise UserError("The file is larger than 20 MB.")
    name = upload.name or kind
    with TemporaryDirectory() as folder:
        # The reader takes a hint from the suffix; the rest of the name is not to be trusted with a path.
        path = Path(folder, "table." + "".join(filter(str.isalnum, Path(name).suffix))[:8])
        with path.open("wb") as file:
            copyfileobj(upload, file)
        return table_save(study, kind, path, name=name)
