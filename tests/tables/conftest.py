import json

import pytest

from annotation.tables.reading import Reading
from annotation.tables.records.contents import read_items


@pytest.fixture
def read(tmp_path):
    """The items in text, which is CSV, or in anything else, which is JSON."""

    def read_content(content, **reading):
        path = tmp_path / ("f.csv" if isinstance(content, str) else "f.json")
        path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
        return list(read_items(path, Reading(**reading)))

    return read_content
