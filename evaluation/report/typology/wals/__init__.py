"""The analyses of the WALS metalinguistic benchmark, by feature, domain and language, as sections of the report."""
