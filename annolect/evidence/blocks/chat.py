"""A conversation. Its parts are the sentences of its messages, cited as MESSAGE/START-END."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from markupsafe import Markup

from annolect.evidence import limits
from annolect.evidence.base import Block, Content, EvidenceError, Part, Readers, check_count, index_in, required, within
from annolect.evidence.blocks.text import citable_text, sentence_parts, stretch_of
from annolect.text import listed

_MESSAGE_KEYS = ("role", "content", "from", "value")  # the last two are ShareGPT's names for the first two


class ChatBlock(Block):
    type = "chat"
    keys = ("messages",)

    @classmethod
    def checked(cls, given: Content, read: Readers) -> Content:
        given = {key: within(key, read.structure, value) for key, value in given.items()}
        messages = required(given, "messages", list, 'a list such as [{"role": "user", "content": "..."}]')
        check_count(len(messages), limits.MESSAGES, "messages")
        checked = partial(_message_checked, read=read)
        return {"messages": [within(f"message {index}", checked, one) for index, one in enumerate(messages)]}

    @property
    def messages(self) -> list[dict[str, str]]:
        return self.content["messages"]

    def prompt_text(self) -> str:
        return "\n\n".join(f"{speaker(message['role'])}: {message['content']}" for message in self.messages)

    def conversation(self) -> list[dict[str, str]]:
        return self.messages

    def parts(self) -> Iterator[Part]:
        for index, message in enumerate(self.messages):
            yield from sentence_parts(message["content"], self.cite(f"{index}/"))

    def text_of(self, locator: str) -> str | None:
        written, _, stretch = locator.partition("/")
        index = index_in(self.messages, written)
        return None if index is None else stretch_of(self.messages[index]["content"], stretch)

    def turns(self) -> Iterator[tuple[str, Markup]]:
        for index, message in enumerate(self.messages):
            yield speaker(message["role"]), citable_text(message["content"], self.cite(f"{index}/"))


def speaker(role: str) -> str:
    return role.title()


def _message_checked(given: Any, read: Readers) -> dict[str, str]:
    if not isinstance(given, dict):
        raise EvidenceError('must be an object such as {"role": "user", "content": "..."}.')
    given = {key: value for key, value in given.items() if value is not None}
    if unknown := [key for key in given if key not in _MESSAGE_KEYS]:
        raise EvidenceError(f"has {listed(unknown)}, but only a message's role and content can be shown.")
    role, content = read.turn(given)
    if not role:
        raise EvidenceError('has no "role".')
    if "content" not in given and "value" not in given:
        raise EvidenceError('has no "content".')
    check_count(len(role), limits.TITLE_CHARS, "characters in its role")
    # Text is not even trimmed, so that offsets from elsewhere stay true.
    return {"role": role, "content": given["content"] if isinstance(given.get("content"), str) else content}


BLOCK = ChatBlock
