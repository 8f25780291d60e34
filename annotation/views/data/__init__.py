"""Loading batches and exporting tables."""
