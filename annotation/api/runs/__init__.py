"""Runs, judges and outputs."""
