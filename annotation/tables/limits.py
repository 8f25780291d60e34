"""What a file may hold. docs/formats.md states the same numbers."""

FILE_BYTES = 4 * 2**30
ROWS = 10_000_000
ROWS_PER_ITEM = 100_000
COLUMNS = 5_000
FIELD_CHARS = 1_000_000
RECORD_CHARS = 50_000_000  # one line of a CSV file, or one JSON object
NESTING = 100
XLSX_UNPACKED_BYTES = 2**30
XLSX_CELLS = 30_000_000  # rows x columns, empty ones too: the reader holds the whole rectangle
