"""Loading text as a file, for the tests of loads and exports."""

import json
import tempfile
from pathlib import Path

from annotation.services.data.loading import files_load
from annotation.tables.reading import Reading

ITEMS = "id,prompt,options,gold,topic\na,Is A?,yes|no,yes,news\nb,Is B?,yes|no,no,sport\n"


def load(study, *contents, kind="regular", conflicts="stop", dry_run=False, progress=None, **reading):
    """Text is CSV, and anything else is JSON. The files are named file1, file2..."""
    with tempfile.TemporaryDirectory() as folder:
        files = []
        for number, content in enumerate(contents, 1):
            path = Path(folder, f"file{number}.{'csv' if isinstance(content, str) else 'json'}")
            path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
            files.append((path.name, path))
        choices = {"kind": kind, "conflicts": conflicts, "dry_run": dry_run, "progress": progress}
        return files_load(study, files, Reading(**reading), **choices)


def many_items(count):
    return "id,prompt,gold,rater,label\n" + "".join(f"i{n},Is {n} odd?,{n % 2},ana,1\n" for n in range(count))
