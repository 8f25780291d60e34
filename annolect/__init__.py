"""Blind human annotation and review of LLM rationales."""

__version__ = "0.1.0"
