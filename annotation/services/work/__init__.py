"""Handing work out to annotators, and storing their answers."""
