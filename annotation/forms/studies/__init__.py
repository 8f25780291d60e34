"""A study's settings, progress and items."""
