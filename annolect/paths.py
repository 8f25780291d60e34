"""Where the shipped files and the user's data live. Free of Django, so that every package can use it."""

import os
from pathlib import Path

from platformdirs import user_data_path

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries these folders inside the package; a checkout has them beside it.
_ROOT = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

TEMPLATES = _ROOT / "templates"
STATIC = _ROOT / "static"
FIXTURES = _ROOT / "fixtures"


def home() -> Path:
    """The data folder: ANNOLECT_HOME, or the platform's folder for user data."""
    return Path(os.environ.get("ANNOLECT_HOME") or user_data_path("annolect", appauthor=False)).expanduser().resolve()
