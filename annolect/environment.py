"""Reading settings from environment variables. A bad value stops the start and names its variable."""

import os
from importlib.util import find_spec
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url

from annolect.errors import UserError

CONNECT_SECONDS = 5


def listed(name: str) -> list[str]:
    return os.environ.get(name, "").replace(",", " ").split()


def public_url() -> tuple[str, str]:
    """ANNOLECT_URL as a browser would give it for an origin, and its host."""
    if not (url := os.environ.get("ANNOLECT_URL", "").lower().rstrip("/")):
        return "", ""
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname:
            host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
            port = "" if parts.port in (None, {"http": 80, "https": 443}[parts.scheme]) else f":{parts.port}"
            if not (parts.path or parts.query or parts.fragment or parts.username):
                return f"{parts.scheme}://{host}{port}", host
    except ValueError:
        pass
    raise UserError("ANNOLECT_URL must be an address with no path, such as https://annolect.example.org")


def proxies(default: list[str]) -> list[IPv4Network | IPv6Network]:
    try:
        return [ip_network(entry) for entry in listed("ANNOLECT_PROXIES") or default]
    except ValueError:
        raise UserError("ANNOLECT_PROXIES must list IP addresses or networks, such as 10.0.0.5,10.1.0.0/16") from None


def database(name: str, default: Path) -> dict[str, Any]:
    try:
        url = os.environ.get(name)
        config: dict[str, Any] = dict(dj_database_url.parse(url)) if url else {"ENGINE": "sqlite3", "NAME": default}
    except ValueError:
        config = {"ENGINE": ""}
    if config["ENGINE"].endswith("sqlite3") and config["NAME"] not in ("", ":memory:"):
        return {"ENGINE": "annolect.sqlite", "NAME": Path(config["NAME"]).resolve(), "CONN_MAX_AGE": None}
    if not config["ENGINE"].endswith("postgresql") or not config["NAME"]:
        raise UserError(
            f"{name} must look like postgres://user:password@host/name, with the password percent-encoded, "
            "or sqlite:////path/to/file"
        )
    _require("psycopg", name, "postgres")
    options = {"connect_timeout": CONNECT_SECONDS, **config.get("OPTIONS", {})}
    return {**config, "OPTIONS": options, "CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}


def redis_url() -> str:
    if url := os.environ.get("REDIS_URL", ""):
        if not url.startswith(("redis://", "rediss://", "unix://")):
            raise UserError("REDIS_URL must look like redis://host:6379/0")
        _require("django_tasks_rq", "REDIS_URL", "redis")
    return url


def _require(module: str, name: str, extra: str) -> None:
    if not find_spec(module):
        raise UserError(f"{name} needs the `{extra}` extra. In annolect's folder: pip install '.[{extra}]'")
