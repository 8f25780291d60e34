"""What a server's error means: for this one item, for the pace of the run, or for the whole run."""

import re
import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from typing import Any

from inference.backends.protocol import dig, text_of

# Beside these, a meaning may be the failure of one item: `filtered`, `too-long` or `rejected`.
STOP, PACE, TRANSIENT, DOWN = "stop", "pace", "transient", "down"

_BILLING_CODES = re.compile(r"insufficient_quota|credit_balance|usage_limit_exceeded|spend_limit_exceeded|billing")
# Anthropic's, which have no code. "Billing" alone would not do, as Gemini's passing rate limit mentions it.
_BILLING_WORDS = re.compile(r"credit balance is too low|reached your specified (workspace )?api usage limits")
_BAD_KEY = re.compile(r"api key (not valid|expired)|pass a valid api key")  # Gemini's come as a 400
_UNKNOWN_MODEL = re.compile(r"model_not_found|invalid[_ ]model|not a valid model")
_FILTERED = re.compile(r"content_filter|content_policy|invalid_prompt")
_FLAGGED = re.compile(r"input was flagged|requires moderation")  # OpenRouter's 403, which is about one prompt
_TOO_LONG = re.compile(
    r"context[ _](length|size|window)|maximum model length|request too large|prompt is too long|input token count"
)
_SETTING = re.compile(r"unsupported_(parameter|value)|does not support thinking")
_REFUSING = re.compile(r"unknown name|extra_forbidden|deprecated|unsupported|unrecognized|not support")
_ABOUT_SCHEMA = re.compile(r"schema|response_format|grammar|invalid format")
_NO_SETTINGS = {"model", "messages", "response_format"}
_MAX_WAIT = 86_400


@dataclass
class Trouble:
    meaning: str
    words: str  # the server's own
    status: int = 0
    wait: float | None = None  # seconds, where the server names them
    refused: frozenset[str] = frozenset()  # the request's fields that the server says it does not take
    about_schema: bool = False
    advice: str = ""  # for a STOP


def read_error(status: int, body: Any, key_env: str, sent: Collection[str] = ()) -> Trouble:
    """`sent` names the fields of the request, and `key_env` the variable that its key came from."""
    body = dig(body, 0) if isinstance(body, list) else body  # Gemini sends a list of one error
    error = dig(body, "error") or body
    # OpenRouter answers 200 once a model has the request, and then gives the real status in the body.
    if status == 200:
        status = code if isinstance(code := dig(error, "code"), int) and code >= 400 else 500
    message = " ".join((text_of(dig(error, "message")) or str(error or "")).split())
    codes = " ".join(str(dig(error, name) or "") for name in ("type", "code")).lower()
    said = f"{codes} {message.lower()}"
    trouble = Trouble(STOP, f"HTTP {status}: {message or 'no message'}", status)
    trouble.about_schema = bool(_ABOUT_SCHEMA.search(said))
    if status == 402 or _BILLING_CODES.search(codes) or _BILLING_WORDS.search(said):
        trouble.advice = "The account has no credit left, or has reached its spending limit."
    elif _FILTERED.search(codes) or (status == 403 and (_FLAGGED.search(said) or dig(error, "metadata", "reasons"))):
        trouble.meaning = "filtered"
    elif status == 413 or (status in (400, 422, 429) and _TOO_LONG.search(said)):
        trouble.meaning = "too-long"
    elif status == 429:
        trouble.meaning = PACE
    elif status in (408, 409) or status >= 500:
        trouble.meaning = TRANSIENT
    elif status in (401, 403) or _BAD_KEY.search(said):
        trouble.advice = _key_advice(status, key_env)
    elif status == 404 or _UNKNOWN_MODEL.search(said):
        trouble.advice = "The server does not know this model or address (a base URL usually ends in /v1)."
    elif status not in (400, 422):
        trouble.advice = "The server gave an unexpected answer."
    elif refused := _refused_fields(said, sent):
        trouble.refused, trouble.advice = refused, f"The server does not take {' or '.join(sorted(refused))}."
    elif _SETTING.search(said) and not trouble.about_schema:
        trouble.advice = "The server does not take one of the settings."
    else:
        trouble.meaning = "rejected"
    return trouble


def _key_advice(status: int, key_env: str) -> str:
    if not key_env:
        return "No key was named for this server. If it needs one, give the key's variable with --key-env."
    return f"The key in {key_env} {'may not do this' if status == 403 else 'is missing or was refused'}."


def _refused_fields(said: str, sent: Collection[str]) -> frozenset[str]:
    if not _REFUSING.search(said):
        return frozenset()
    # Servers put the field's name in quotation marks, or after a colon.
    named = re.findall(r"""(?:["'`]|: )(\w+)(?=["'`\\,]|$)""", said)
    return frozenset(named).intersection(sent) - _NO_SETTINGS


def retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"[0-9]+(\.[0-9]*)?", value := headers.get(name, "").strip()):
            return min(float(value) * unit, _MAX_WAIT)
    if date := parsedate_tz(headers.get("retry-after", "")):
        return min(max(mktime_tz(date) - time.time(), 0), _MAX_WAIT)
    return None
