"""Where calls may go, and with which key. A server gets only a key that was named for it."""

import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from annolect.errors import UserError
from inference.settings import Limits, same_servers, split_urls

OPENAI_URL = "https://api.openai.com/v1"
_PREFIX = "ANNOLECT_ENDPOINT_"


@dataclass(frozen=True)
class Endpoint:
    urls: list[str]
    key_env: str  # empty where no key was named for these addresses
    key: str = field(repr=False)
    is_openai: bool = False  # the endpoint that all the OPENAI_ variables are meant for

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
    known = defined()
    if limits.base_urls:
        urls = _each_checked(limits.base_urls)
        owners = (variable for own, variable in known.values() if same_servers(urls, own))
        own_variable = next(owners, "")
        key_env = limits.key_env or own_variable
    elif (name := limits.endpoint or "openai") in known:
        urls, key_env = _each_checked(known[name][0]), known[name][1]
        own_variable = key_env
    elif limits.endpoint:
        raise UserError(f"No endpoint is called {name!r} here. The operator has defined: {', '.join(known) or 'none'}.")
    else:
        raise UserError("Say where the model is: set OPENAI_API_KEY, or give --base-url URL or --endpoint NAME.")
    key = os.environ.get(key_env, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise UserError(f"The key in {key_env} has characters that cannot be sent.")
    return Endpoint(urls, key_env, key, is_openai=own_variable == "OPENAI_API_KEY")


def _each_checked(urls: list[str]) -> list[str]:
    return [_checked(url) for url in split_urls(urls)]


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
