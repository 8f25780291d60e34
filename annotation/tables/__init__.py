"""Users' files in and out. Imports no Django and nothing heavy.

A file is read in three steps, each a sub-package:

1. `files`: from bytes to rows of named cells.
2. `layouts`: from the rows of a named layout, such as another tool's export, to plain rows.
3. `records`: from plain rows to fields, and on to whole items with their answers.

`schema` declares the fields, and `reading` the choices that the user can make at each step.
"""

from annotation.tables.files.readers import read_rows
from annotation.tables.files.writers import FORMATS, encode_rows, write_rows
from annotation.tables.rows import Row, TableError

__all__ = ["FORMATS", "Row", "TableError", "encode_rows", "read_rows", "write_rows"]
