"""Noticing a prompt that a server has cut short without saying so.

Ollama cuts a prompt that does not fit: older versions to the window, newer ones to half of it and a few tokens. The
count of prompt tokens gives only a suspicion. It is settled by sending the prompt again with more text added, since
the count grows unless the server cuts both to the same length.
"""

from typing import Any

from inference.calls import Call
from inference.parsing import Reply

WHY = "The server cut the prompt to {:,} tokens. Raise its context window (for Ollama, OLLAMA_CONTEXT_LENGTH)."
_OLLAMA = "fp_ollama"  # its system fingerprint
_WINDOW_STEP = 128  # usual windows, and their halves, are multiples of this
_KEPT = 8  # at most, of the prompt's first tokens, beyond half the window


def is_suspect(call: Call, reply: Reply, window: int | None) -> bool:
    counted = reply.input_tokens or 0
    if window and abs(counted - window / 2) <= _KEPT + window / 20 and call.input_tokens > 1.2 * counted:
        return True
    if reply.details.get("fingerprint") != _OLLAMA or counted < _WINDOW_STEP - 1:
        return False
    return (counted + 1) % _WINDOW_STEP <= _KEPT or call.input_tokens > 1.3 * counted


def longer_request(body: dict[str, Any]) -> dict[str, Any]:
    """The request with more text in its prompt, asking for a reply of one token."""
    *earlier, message = body["messages"]
    longer = {**message, "content": f"{message['content']}\n\nReply with one word."}
    token_field = "max_completion_tokens" if "max_completion_tokens" in body else "max_tokens"
    return {**body, "messages": [*earlier, longer], token_field: 1}
