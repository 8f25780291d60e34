"""Between bytes and rows of named cells: CSV, TSV, JSON, JSONL, xlsx and Parquet."""
