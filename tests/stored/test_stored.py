"""What each released version stored still opens, whole, and its people can go on."""

import gzip
import json

import pytest

from tests.live import Server
from tests.stored.make import ENV, FOLDER, contents

GO_ON = """
from tests.app.work.annotating import Annotator
print(Revision.objects.count(), len(Annotator(Member.objects.get(name="simulated-2")).label_all(lambda item: "1")))
"""


def test_there_is_a_stored_study():
    assert (FOLDER / "0.1.0.zip").exists()


@pytest.mark.parametrize("backup", sorted(FOLDER.glob("*.zip")), ids=lambda path: path.stem)
def test_a_stored_study_opens_whole(backup, tmp_path):
    server = Server(tmp_path, env=ENV)
    server.run("restore", backup)
    then, now = json.loads(gzip.decompress(backup.with_suffix(".json.gz").read_bytes())), contents(server)
    for table, rows in then.items():
        # Later versions may add fields.
        assert rows and [{name: new[name] for name in old} for old, new in zip(rows, now[table], strict=True)] == rows
    assert "12 items, with 28 labels from 3 people" in server.run("report", "stored")
    assert server.python(GO_ON).split() == ["2", "8"]
