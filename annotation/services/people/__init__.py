"""Accounts, links, consent and membership."""
