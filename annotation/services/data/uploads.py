"""Uploaded files: kept in the database, compressed, between the preview and the load."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import orjson
import zstandard
from django.core.files import File

from annolect.errors import UserError
from annotation.models import Study
from annotation.models.jobs import Job, Upload, UploadPart
from annotation.services.data.batches import in_short_transactions
from annotation.services.data.loading import files_load
from annotation.services.ops.jobs import job, job_start
from annotation.tables import Row, TableError, read_rows
from annotation.tables.layout import Reading
from annotation.tables.readers import check_file_size
from annotation.tables.rows import Progress, printable

PART_BYTES = 2 * 2**20
SAMPLE_ROWS, SAMPLE_BYTES = 200, 2**20
QUICK_BYTES = 200_000  # up to here, a load is done before a worker would have picked it up


def upload_store(study: Study, file: "File[Any]", sheet: str = "") -> Upload:
    """Refuses a file whose first rows cannot be read."""
    name = printable(Path(file.name or "").name)[-255:] or "upload"
    check_file_size(file.size)
    with _copy(name, file.chunks(PART_BYTES)) as path:
        upload = study.uploads.create(name=name, size=file.size, sheet=sheet, sample=_sample(path, sheet))
        with path.open("rb") as copy:
            parts = (zstandard.compress(part, level=1) for part in iter(lambda: copy.read(PART_BYTES), b""))
            in_short_transactions(UploadPart.objects.create(upload=upload, content=content) for content in parts)
    return upload


def upload_sample(upload: Upload) -> list[Row]:
    return [Row(*row) for row in orjson.loads(upload.sample)]


def upload_load(upload: Upload, **choices: Any) -> Job:
    """Start the load. `choices` are name, kind, conflicts and the fields of a `Reading`."""
    quick = upload.size <= QUICK_BYTES and not upload.study.jobs.filter(state__in=Job.UNFINISHED).exists()
    return job_start(upload.study, f"Load {upload.name}", load_upload, now=quick, upload=upload.pk, **choices)


@job("load-upload")
def load_upload(
    study: Study,
    progress: Progress,
    *,
    upload: int,
    name: str = "",
    kind: str = "regular",
    conflicts: str = "stop",
    **reading: Any,
) -> dict[str, Any]:
    """The file is kept if the load fails, so that other choices can be tried."""
    if not (stored := study.uploads.filter(pk=upload).first()):
        raise UserError("The file has been loaded already, or was cleared away after a day. Upload it again.")
    with upload_copy(stored) as path:
        files, how = [(stored.name, path)], Reading(sheet=stored.sheet, **reading)
        loaded = files_load(study, files, how, name=name, kind=kind, conflicts=conflicts, progress=progress)
    upload_delete(stored)
    return loaded.as_result()


def upload_copy(upload: Upload) -> AbstractContextManager[Path]:
    """The upload as a temporary file."""
    return _copy(upload.name, _contents(upload))


def upload_delete(upload: Upload) -> None:
    Upload.objects.filter(pk=upload.pk).update(sample="")
    parts = list(upload.parts.values_list("pk", flat=True))
    in_short_transactions(UploadPart.objects.filter(pk=pk).delete() for pk in parts)
    Upload.objects.filter(pk=upload.pk).delete()


def _contents(upload: Upload) -> Iterator[bytes]:
    size = 0
    for pk in list(upload.parts.order_by("pk").values_list("pk", flat=True)):
        for content in map(zstandard.decompress, UploadPart.objects.filter(pk=pk).values_list("content", flat=True)):
            size += len(content)
            yield content
    if size != upload.size:
        raise UserError("The file has been loaded already, or only part of it arrived. Upload it again.")


@contextmanager
def _copy(name: str, chunks: Iterable[bytes]) -> Iterator[Path]:
    suffix = Path(name).suffix
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "upload" + suffix * (suffix[1:].isalnum() and len(suffix) < 10))
        with path.open("wb") as file:
            file.writelines(chunks)
        yield path


def _sample(path: Path, sheet: str) -> str:
    rows: list[bytes] = []
    with closing(read_rows(path, sheet=sheet)) as all_rows:
        for row in islice(all_rows, SAMPLE_ROWS):
            rows.append(orjson.dumps(list(row)))
            if sum(map(len, rows)) > SAMPLE_BYTES:
                break
    if not rows:
        raise TableError("The file has no rows below its header.")
    return f"[{b','.join(rows).decode()}]"
