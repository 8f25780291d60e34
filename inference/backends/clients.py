"""The OpenAI SDK's clients, set up so that a server gets only what was named for it."""

from typing import Any

import httpx2
import openai

from inference.endpoints import Endpoint


class _PlainHeaders:
    """The SDK would send OPENAI_ORG_ID, OPENAI_PROJECT_ID and OPENAI_CUSTOM_HEADERS to any address."""

    @property
    def default_headers(self) -> dict[str, Any]:
        return {"Accept": "application/json", "Content-Type": "application/json", "User-Agent": "annolect"}


class _PlainClient(_PlainHeaders, openai.OpenAI):
    pass


class _PlainAsyncClient(_PlainHeaders, openai.AsyncOpenAI):
    pass


def _key(endpoint: Endpoint) -> str:
    return endpoint.key or "none"  # given no key, the SDK would take OPENAI_API_KEY


def batch_client(endpoint: Endpoint) -> openai.OpenAI:
    kind = openai.OpenAI if endpoint.is_openai else _PlainClient
    return kind(base_url=endpoint.urls[0], api_key=_key(endpoint))


def chat_client(endpoint: Endpoint, url: str, timeout: float) -> openai.AsyncOpenAI:
    """The SDK's own retries are off, as they repeat billing errors and give up on a long Retry-After."""
    kind = openai.AsyncOpenAI if endpoint.is_openai else _PlainAsyncClient
    return kind(
        base_url=url,
        api_key=_key(endpoint),
        max_retries=0,
        timeout=httpx2.Timeout(timeout, connect=10),
        http_client=openai.DefaultAioHttpClient(follow_redirects=False),
    )
