"""Human review of model-written text against its evidence."""

__version__ = "0.2.0"
