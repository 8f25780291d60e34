"""The pages of runs, judges and outputs."""
