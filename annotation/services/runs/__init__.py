"""Model runs, and the checks on their rationales."""
