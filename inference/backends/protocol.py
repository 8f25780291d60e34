"""The Chat Completions wire format, shared by live calls and the Batch API."""

from collections.abc import Collection
from typing import Any

from inference.calls import Call
from inference.parsing import Reply, storable
from inference.settings import Settings


def request_body(
    call: Call, settings: Settings, *, schema: dict[str, Any] | None, token_field: str, left_out: Collection[str] = ()
) -> dict[str, Any]:
    body = {"model": settings.model, "messages": call.messages, "store": False}
    body.update(settings.sampling())
    if settings.max_tokens:
        body[token_field if settings.token_field == "auto" else settings.token_field] = settings.max_tokens
    if settings.reasoning_effort:
        body["reasoning_effort"] = settings.reasoning_effort
    if schema:
        described = {"name": "answer", "strict": True, "schema": schema}
        body["response_format"] = {"type": "json_schema", "json_schema": described}
    # An extra field set to null removes ours.
    fields = {**body, **settings.extra}
    return {name: value for name, value in fields.items() if value is not None and name not in left_out}


def unasked_fields(settings: Settings) -> set[str]:
    """The fields that are sent without the user having set them, and so may be left out if a server refuses them."""
    ours = {"store", "temperature"} if settings.temperature is None else {"store"}
    return ours - settings.extra.keys()


def read_completion(body: Any) -> Reply | None:
    """None where the body is no chat completion: an error, or a proxy's answer in the server's place."""
    choice = dig(body, "choices", 0)
    message = dig(choice, "message")
    if error_in(body) or (not isinstance(message, dict) and not dig(choice, "finish_reason")):
        return None
    content, refusal = dig(message, "content"), text_of(dig(message, "refusal"))
    if isinstance(content, list):
        content = "".join(text_of(dig(part, "text")) for part in content)
    usage = body.get("usage")
    input_tokens, output_tokens = _count(dig(usage, "prompt_tokens")), _count(dig(usage, "completion_tokens"))
    # Gemini and xAI charge for thinking as output, but count it only in the total.
    uncounted = 0
    if input_tokens is not None:
        uncounted = max((_count(dig(usage, "total_tokens")) or 0) - input_tokens - (output_tokens or 0), 0)
    details = {
        "model": storable(text_of(body.get("model"))),
        "fingerprint": storable(text_of(body.get("system_fingerprint"))),
        "cached_tokens": _count(dig(usage, "prompt_tokens_details", "cached_tokens")),
        "reasoning_tokens": _count(dig(usage, "completion_tokens_details", "reasoning_tokens")) or uncounted,
    }
    return Reply(
        text=refusal or text_of(content),
        thinking=text_of(dig(message, "reasoning_content")) or text_of(dig(message, "reasoning")),
        stop_reason=text_of(dig(choice, "finish_reason")),
        failure="refused" if refusal else "",
        input_tokens=input_tokens,
        output_tokens=(output_tokens or 0) + uncounted,
        details={name: value for name, value in details.items() if value},
    )


def error_in(body: Any) -> Any:
    """The error that a response with status 200 carries, if any."""
    return dig(body, "error") or dig(body, "choices", 0, "error")


def dig(value: Any, *path: str | int) -> Any:
    """What lies at that path in a server's JSON, or None."""
    for step in path:
        try:
            value = value[step]
        except (LookupError, TypeError):
            return None
    return value


def text_of(value: Any) -> str:
    return value if isinstance(value, str) else ""


def _count(value: Any) -> int | None:
    return value if isinstance(value, int) and 0 <= value < 10**9 else None
