"""Uploaded files: kept in the database, compressed, between the preview and the load."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import zstandard
from django.core.files import File
from django.db.models import QuerySet

from annolect.errors import UserError
from annotation.models import Study
from annotation.models.jobs import Job, Upload, UploadPart
from annotation.services.data.batches import in_short_transactions
from annotation.services.data.loading import files_load, sources_load
from annotation.services.ops.jobs import job, job_start
from annotation.tables.files.readers import check_file_size, is_packed
from annotation.tables.files.samples import Sample, sample_json
from annotation.tables.messages import Wording, errors_worded
from annotation.tables.reading import Opening, Reading
from annotation.tables.rows import Progress, printable

PART_BYTES = 2 * 2**20
CHECKED_BYTES = 3 * 2**20  # up to this size, the preview checks the whole file against the study
SAMPLE_BYTES, CHECKED_SAMPLE_BYTES = 2**20, 12 * 2**20  # of rows as JSON, where each row repeats the columns' names
# Up to this much in a sample that holds the whole file, a load is done before a worker would have started.
QUICK_BYTES, QUICK_ROWS = 3 * 2**20, 10_000
SURELY_QUICK_BYTES = 200_000  # of a file. For a larger one, a worker is started while its preview is open
# Samples that a caller still holds, so that a quick load does not read again what `upload_load` has just measured.
_in_use: WeakValueDictionary[tuple[Any, ...], Sample] = WeakValueDictionary()


def upload_store(study: Study, file: "File[Any]", sheet: str = "") -> Upload:
    """Stores the bytes without reading them."""
    check_file_size(file.size)
    upload = study.uploads.create(
        name=printable(Path(file.name or "").name)[-255:] or "upload", size=file.size, sheet=sheet
    )
    parts = (zstandard.compress(part, level=1) for part in iter(lambda: file.read(PART_BYTES), b""))
    in_short_transactions(UploadPart.objects.create(upload=upload, content=content) for content in parts)
    upload.ready = True
    upload.save(update_fields=["ready"])
    return upload


def uploads_of(study: Study) -> QuerySet[Upload]:
    return study.uploads.filter(ready=True)


def upload_reading(upload: Upload, choices: Mapping[str, Any]) -> Reading:
    """The API can name the sheet with the file itself."""
    return Reading(**{**choices, "sheet": choices.get("sheet") or upload.sheet})


def upload_remember(upload: Upload, choices: Mapping[str, str]) -> None:
    """What the preview's form holds, for when the page is opened again."""
    if choices != upload.choices:
        Upload.objects.filter(pk=upload.pk).update(choices=choices)


def upload_sample(upload: Upload, how: Opening) -> Sample:
    """The file's first rows, or all of a small file. What another process had to read is kept for the next call."""
    if upload.sampled_as == how.opening:
        return Sample.from_json(upload.sample)
    key, is_small = (upload.pk, upload.created, *how.opening.values()), upload.size <= CHECKED_BYTES
    if sample := _in_use.get(key):
        return sample
    with upload_copy(upload) as path:
        request = (path, upload.name, how.opening, CHECKED_SAMPLE_BYTES if is_small else SAMPLE_BYTES)
        if is_small and not is_packed(path):
            return _in_use.setdefault(key, Sample.read(*request))
        upload.sample, upload.sampled_as = sample_json(*request), how.opening
    Upload.objects.filter(pk=upload.pk).update(sample=upload.sample, sampled_as=upload.sampled_as)
    return Sample.from_json(upload.sample)


def upload_load(upload: Upload, **choices: Any) -> Job:
    """Start the load. `choices` are name, kind, conflicts, `wording` and the fields of a `Reading`."""
    opening = {name: choices[name] for name in Opening().opening if name in choices}
    quick = upload.size <= QUICK_BYTES and not upload.study.jobs.filter(state__in=Job.UNFINISHED).exists()
    if quick:
        sample = upload_sample(upload, upload_reading(upload, opening))
        quick = sample.is_whole and len(sample.rows) <= QUICK_ROWS and sample.size <= QUICK_BYTES
    title = f"Load {upload.name}"
    return job_start(upload.study, title, load_upload, now=quick, upload=upload.pk, from_sample=quick, **choices)


@job("load-upload")
def load_upload(
    study: Study,
    progress: Progress,
    *,
    upload: int,
    from_sample: bool = False,
    wording: Wording | None = None,
    name: str = "",
    kind: str = "regular",
    conflicts: str = "stop",
    **reading: Any,
) -> dict[str, Any]:
    """The file is kept if the load fails, so that other choices can be tried."""
    if not (stored := uploads_of(study).filter(pk=upload).first()):
        raise UserError("The file has been loaded already, or was cleared away after a day. Upload it again.")
    how = upload_reading(stored, reading)
    choices: dict[str, Any] = {"name": name, "kind": kind, "conflicts": conflicts, "progress": progress}
    with errors_worded(wording or {}):
        if from_sample:
            loaded = sources_load(study, [upload_sample(stored, how).source()], how, **choices)
        else:
            with upload_copy(stored) as path:
                loaded = files_load(study, [(stored.name, path)], how, **choices)
    upload_delete(stored)
    return loaded.as_result(wording)


@contextmanager
def upload_copy(upload: Upload) -> Iterator[Path]:
    """The upload as a temporary file."""
    suffix = Path(upload.name).suffix
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"upload{suffix}" if suffix[1:].isalnum() and len(suffix) < 10 else "upload")
        with path.open("wb") as file:
            file.writelines(_contents(upload))
        yield path


def upload_delete(upload: Upload) -> None:
    Upload.objects.filter(pk=upload.pk).update(ready=False)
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
