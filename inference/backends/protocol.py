"""The Chat Completions wire format, shared by live calls and the Batch API: requests, replies and errors."""

import re
import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz
from typing import Any

from inference.calls import Call, reply_schema
from inference.parsing import Reply, storable
from inference.settings import Settings

# What an error means, beside the failures that belong to one item (`filtered`, `too-long`, `rejected`).
STOP, PACE, TRANSIENT = "stop", "pace", "transient"

_BILLING = re.compile(r"insufficient_quota|credit_balance|usage_limit_exceeded|spend_limit_exceeded|billing")
_FILTERED = re.compile(r"content_filter|content_policy|invalid_prompt")
_TOO_LONG = re.compile(r"context[ _](length|size|window)|maximum model length|request too large|prompt is too long")
_SETTING = re.compile(r"unsupported_(parameter|value)|model_not_found|does not support thinking")
ABOUT_SCHEMA = re.compile(r"schema|response_format|grammar|invalid format", re.IGNORECASE)
_MAX_WAIT = 86_400


def request_body(call: Call, settings: Settings, *, schema: bool, token_field: str) -> dict[str, Any]:
    body = {"model": settings.model, "messages": [{"role": "user", "content": call.prompt}], "store": False}
    body.update(settings.sampling())
    if settings.max_tokens:
        body[token_field if settings.token_field == "auto" else settings.token_field] = settings.max_tokens
    if settings.reasoning_effort:
        body["reasoning_effort"] = settings.reasoning_effort
    if schema:
        described = {"name": "answer", "strict": True, "schema": reply_schema(call.item, settings)}
        body["response_format"] = {"type": "json_schema", "json_schema": described}
    # An extra field set to null removes ours, for a server that refuses it.
    return {name: value for name, value in {**body, **settings.extra}.items() if value is not None}


def read_completion(body: Any) -> Reply | None:
    """None where the body is no chat completion, as when a proxy answers in the server's place."""
    choice = _dig(body, "choices", 0)
    if not isinstance(_dig(choice, "message"), dict) and not _dig(choice, "finish_reason"):
        return None
    content, refusal = _dig(choice, "message", "content"), _text(_dig(choice, "message", "refusal"))
    if isinstance(content, list):
        content = "".join(_text(_dig(part, "text")) for part in content)
    details = {
        "model": storable(_text(body.get("model"))),
        "fingerprint": storable(_text(body.get("system_fingerprint"))),
        "cached_tokens": _count(_dig(body, "usage", "prompt_tokens_details", "cached_tokens")),
        "reasoning_tokens": _count(_dig(body, "usage", "completion_tokens_details", "reasoning_tokens")),
    }
    return Reply(
        text=refusal or _text(content),
        stop_reason=_text(_dig(choice, "finish_reason")),
        failure="refused" if refusal else "",
        input_tokens=_count(_dig(body, "usage", "prompt_tokens")),
        output_tokens=_count(_dig(body, "usage", "completion_tokens")),
        details={name: value for name, value in details.items() if value},
    )


def read_error(status: int, body: Any) -> tuple[str, str]:
    """What an error response means, and the server's own words for it."""
    error = _dig(body, "error") or body
    codes = " ".join(str(_dig(error, name) or "") for name in ("type", "code")).lower()
    message = " ".join((_text(_dig(error, "message")) or str(error or "")).split())
    return _meaning(status, codes, message.lower()), f"HTTP {status}: {message or 'no message'}"


def _meaning(status: int, codes: str, message: str) -> str:
    if status == 402 or _BILLING.search(codes):
        return STOP
    if _FILTERED.search(codes):
        return "filtered"
    if status == 413 or (status in (400, 422, 429) and _TOO_LONG.search(f"{codes} {message}")):
        return "too-long"
    if status == 429:
        return PACE
    if status in (408, 409) or status >= 500:
        return TRANSIENT
    if status in (400, 422) and (ABOUT_SCHEMA.search(message) or not _SETTING.search(f"{codes} {message}")):
        return "rejected"
    return STOP


def stop_cause(status: int, words: str, key_env: str) -> str:
    advice = {
        401: f"The key in {key_env} is missing or was refused.",
        403: f"The key in {key_env} may not do this.",
        400: "The server does not take one of the settings.",
        402: "The account has no credit left, or has reached its spending limit.",
        404: "The server does not know this model or address (a base URL usually ends in /v1).",
    }
    known = advice.get({429: 402, 422: 400}.get(status, status), "The server gave an unexpected answer.")
    return f"{known} {words}"


def retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"[0-9]+(\.[0-9]*)?", value := headers.get(name, "").strip()):
            return min(float(value) * unit, _MAX_WAIT)
    if date := parsedate_tz(headers.get("retry-after", "")):
        return min(max(mktime_tz(date) - time.time(), 0), _MAX_WAIT)
    return None


def _dig(value: Any, *path: str | int) -> Any:
    for step in path:
        try:
            value = value[step]
        except (LookupError, TypeError):
            return None
    return value


def _text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def _count(value: Any) -> int | None:
    return value if isinstance(value, int) and 0 <= value < 10**9 else None
