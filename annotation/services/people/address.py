"""The address in links that commands print."""

from django.conf import settings

DEFAULT = "http://127.0.0.1:8000"


def address_remember(url: str) -> None:
    (settings.HOME / "address").write_text(url)


def address() -> str:
    """ANNOLECT_URL, or else the address that `serve` last printed."""
    path = settings.HOME / "address"
    return settings.PUBLIC_URL or (path.read_text() if path.exists() else DEFAULT)
