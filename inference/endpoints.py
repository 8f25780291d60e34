"""Where calls may go. Endpoints and keys come from the environment alone, so only the operator can pair the two."""

import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from annolect.errors import UserError
from inference.settings import Limits

OPENAI_URL = "https://api.openai.com/v1"
_PREFIX = "ANNOLECT_ENDPOINT_"


@dataclass(frozen=True)
class Endpoint:
    urls: list[str]
    key_env: str
    key: str = field(repr=False)

    def scrub(self, text: str) -> str:
        """Servers echo keys in their errors. A short key, such as vLLM's "EMPTY", is no secret and could be a word."""
        return text.replace(self.key, "[key]") if len(self.key) >= 8 else text


def defined() -> dict[str, tuple[list[str], str]]:
    """The operator's endpoints: name -> (base URLs, the variable that holds the key)."""
    found = {}
    if os.environ.get("OPENAI_API_KEY") or os.environ.get("OPENAI_BASE_URL"):
        found["openai"] = ([os.environ.get("OPENAI_BASE_URL") or OPENAI_URL], "OPENAI_API_KEY")
    if azure := os.environ.get("AZURE_OPENAI_ENDPOINT"):
        found["azure"] = ([azure.rstrip("/").removesuffix("/openai/v1") + "/openai/v1"], "AZURE_OPENAI_API_KEY")
    for variable, urls in sorted(os.environ.items()):
        if variable.startswith(_PREFIX) and not variable.endswith("_KEY") and urls.strip():
            found[variable.removeprefix(_PREFIX).lower()] = ([urls], f"{variable}_KEY")
    return found


def resolve(limits: Limits) -> Endpoint:
    if limits.base_urls:
        urls, key_env = limits.base_urls, limits.key_env or "OPENAI_API_KEY"
    elif (name := limits.endpoint or "openai") in (known := defined()):
        urls, key_env = known[name]
    elif limits.endpoint:
        raise UserError(f"No endpoint is called {name!r} here. The operator has defined: {', '.join(known) or 'none'}.")
    else:
        raise UserError("Say where the model is: set OPENAI_API_KEY, or give --base-url URL or --endpoint NAME.")
    key = os.environ.get(key_env, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise UserError(f"The key in {key_env} has characters that cannot be sent.")
    return Endpoint([_checked(url.strip()) for each in urls for url in each.split(",")], key_env, key)


def _checked(url: str) -> str:
    """Base URLs are stored and shown, so one that could hold a secret is refused without being repeated."""
    try:
        parts = urlsplit(url)
        plain = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        plain = False
    if not plain or "@" in parts.netloc or parts.query or not url.isprintable():
        raise UserError(
            "A base URL looks like http://HOST:PORT/v1, with no password or query. Keys go in the environment."
        )
    return url
