"""Background work, on Django Tasks."""
