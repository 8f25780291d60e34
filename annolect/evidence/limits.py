"""What an item's evidence may hold. docs/blocks.md states the same numbers."""

BLOCKS = 50
BYTES = 500_000  # of all its blocks, as JSON
TITLE_CHARS = 200
ROWS = 2_000
COLUMNS = 100
MESSAGES = 500
NESTING = 20
VALUES = 20_000  # in a block of data
PATH_CHARS = 300  # from a block's data to one of its values
