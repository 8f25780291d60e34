"""Statistics as pure functions: arrays in, estimates with intervals out. Nothing here knows about reports."""
