"""The settings, templates and versions of runs and judges that worked from file to file. They stay with the batch."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from annolect.errors import UserError
from annotation.models import Batch, Judge, Run, Study
from inference.files import read_record, record_path

Record = dict[str, Any]
_JUDGE = " judge"  # the key of a judge's record. No run's name starts with a space


def records_beside(study: Study, files: Iterable[Path], run_name: str = "") -> dict[str, Record]:
    """The records that `predict --out` left beside the files, by run. Parts made with other settings are refused."""
    records: dict[str, Record] = {}
    for path in filter(Path.is_file, (record_path(file) for file in files if file.suffix == ".jsonl")):
        record = read_record(path)
        name = _JUDGE if "rubric" in record else run_name or record["run"]
        stored = study.runs.filter(name=name).first() if study.pk else None
        earlier = records.get(name) or (stored and run_loaded_record(stored))
        if name == _JUDGE and earlier and any(earlier[key] != record[key] for key in ("settings", "rubric")):
            raise UserError(f"{path} was made by another judge than the other files. Load it by itself.")
        if earlier and earlier["settings"] != record["settings"]:
            raise UserError(f"{path} has other settings than the rest of {name!r}. Load it by itself, with --run NAME.")
        records[name] = {key: record[key] for key in ("settings", "templates", "versions", "rubric") if key in record}
    return records


def records_keep(batch: Batch, records: dict[str, Record]) -> None:
    batch.refresh_from_db(fields=["source"])
    batch.source["records"] = records
    batch.save(update_fields=["source"])


def run_loaded_record(run: Run) -> Record | None:
    kept = run.study.batches.filter(source__has_key="records").order_by("-pk").values_list("source", flat=True)
    return next((source["records"][run.name] for source in kept if run.name in source["records"]), None)


def judge_loaded_record(judge: Judge) -> Record | None:
    batches = judge.study.batches.filter(source__has_key="records").order_by("-pk")
    kept = (batch for batch in batches if _JUDGE in batch.source["records"])
    return next(
        (batch.source["records"][_JUDGE] for batch in kept if judge.judgements.filter(batch=batch).exists()), None
    )


def run_move_record(run: Run, name: str | None) -> None:
    """Batches know a run by its name, so tell them its new one, or with None have them forget it."""
    for batch in run.study.batches.filter(source__has_any_keys=["records", "runs"]):
        records, names = batch.source.get("records", {}), batch.source.get("runs", [])
        if run.name not in (*records, *names):
            continue
        if (record := records.pop(run.name, None)) and name:
            records[name] = record
        names[:] = filter(None, (name if each == run.name else each for each in names))
        batch.save(update_fields=["source"])
