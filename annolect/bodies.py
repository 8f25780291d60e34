"""A request's body arrives whole, or the request fails.

Django takes a connection that closes early for the end of the body, and would store a comment cut in half.
"""

from typing import IO, Any

from annolect.errors import UserError


class CutShort(UserError):
    """Not an OSError, which Django would swallow and go on with an empty form."""

    status = 408  # tells a client that the same request may be sent again

    def __init__(self) -> None:
        super().__init__("Only part of the request arrived, so nothing was stored. Send it again.")


def stated_length(environ: dict[str, Any]) -> int:
    length = environ.get("CONTENT_LENGTH") or ""
    return int(length) if length.isdecimal() else 0


class WholeBody:
    """A `wsgi.input` that raises `CutShort` where the body ends before its stated length."""

    def __init__(self, stream: IO[bytes], length: int) -> None:
        self.stream, self.left = stream, length

    def read(self, size: int) -> bytes:
        """Django asks for no more than is left."""
        try:
            content = self.stream.read(size)
        except OSError:
            raise CutShort from None
        if len(content) < min(size, self.left):
            raise CutShort
        self.left -= len(content)
        return content

    def readline(self, size: int) -> bytes:
        raise NotImplementedError("Django looks this up, but forms, uploads and JSON are all taken with `read`.")
