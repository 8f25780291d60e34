"""One module per section of the report. Each takes a `Panel` and gives a `Section`, or None if it has no data."""
