"""Prompts to predictions: back ends, parsing and retries."""
