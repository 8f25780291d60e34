"""How other providers' OpenAI-compatible endpoints differ from OpenAI's, as replies for `MockServer.reply`.

The shapes and wordings are those in the providers' docs, and in responses that their users have published.
"""

from aiohttp import web

from tests.inference.mock_server import error, first_option

THINKING_TOKENS = 2000


def _prompt(body):
    return body["messages"][0]["content"]


def gemini_error(status, message):
    return web.json_response([{"error": {"code": status, "message": message}}], status=status)


def gemini(body):
    """Refuses fields that it does not know, and counts thinking only in the total."""
    if "store" in body:
        return gemini_error(400, 'Invalid JSON payload received. Unknown name "store": Cannot find field.')
    if "forbidden" in _prompt(body):
        return web.json_response({"choices": [{"index": 0, "finish_reason": "content_filter: PROHIBITED_CONTENT"}]})
    return thinker(body)


def thinker(body):
    return first_option(
        body, usage={"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120 + THINKING_TOKENS}
    )


def mistral(body):
    """Lists the fields that it does not know. Its own name for the seed is `random_seed`."""
    detail = [
        {"type": "extra_forbidden", "loc": ["body", name], "msg": "Extra inputs are not permitted", "input": body[name]}
        for name in ("store", "seed", "max_completion_tokens")
        if name in body
    ]
    refusal = {"object": "error", "message": {"detail": detail}, "type": "invalid_request_error", "code": None}
    return web.json_response(refusal, status=422) if detail else first_option(body)


def anthropic(body):
    if "temperature" in body:
        return error(400, "`temperature` is deprecated for this model.", type="invalid_request_error")
    return first_option(body)


def openrouter(body):
    if "forbidden" in _prompt(body):
        message = 'm requires moderation on OpenAI. Your input was flagged for "violence".'
        return error(403, message, code=403, metadata={"reasons": ["violence"], "flagged_input": "forbidden"})
    return first_option(body)


def openai_strict(body):
    schema = body["response_format"]["json_schema"]["schema"] if "response_format" in body else {}
    if any(
        mark in option for option in schema.get("properties", {}).get("value", {}).get("enum", ()) for mark in '"\n'
    ):
        message = "Invalid schema for response_format 'answer': \" is not allowed in string literals (strict=true)."
        return error(400, message)
    return first_option(body)


def ollama(window, *, halves, fingerprint="fp_ollama"):
    """Cuts a prompt that does not fit, and says nothing: to the window in 0.24, and to half of it in later versions."""

    def reply(body):
        tokens = len(_prompt(body).split())
        if tokens >= window:
            tokens = window - (window - 4) // 2 if halves else window
        return first_option(body, usage={"prompt_tokens": tokens, "completion_tokens": 20}, fingerprint=fingerprint)

    return reply
