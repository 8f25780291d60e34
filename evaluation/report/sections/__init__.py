"""One module per section of the report. Each takes a `Scoring` and gives a `Section`, or None if it has no data."""
