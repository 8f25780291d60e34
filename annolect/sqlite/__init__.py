"""The SQLite engine, for `DATABASES`."""
