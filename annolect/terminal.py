"""Output that cannot steer a terminal, whatever users' text it holds."""

import codecs
import re
from typing import IO, Any

from annolect.text import one_line

# Control characters other than tabs and line ends, and overrides of the writing direction.
_STEERING = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]|\r(?!\n)")


def harmless(text: str) -> str:
    """With such characters spelled as JSON spells them, so that printed JSON still reads back exactly."""
    return _STEERING.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def row(*cells: object) -> str:
    """One line of a listing, in which no cell can pass for another cell or another line."""
    return "\t".join(one_line(str(cell)) for cell in cells)


class HarmlessOutput:
    """Stands in for stdout or stderr. Bytes are exports, which stay exact unless they go to a terminal."""

    def __init__(self, stream: IO[str]) -> None:
        self.stream = stream
        self._decode = codecs.getincrementaldecoder("utf-8")("backslashreplace").decode

    def write(self, content: str | bytes) -> int:
        self.stream.write(harmless(content if isinstance(content, str) else self._decode(content)))
        return len(content)

    def writelines(self, chunks: Any) -> None:
        for chunk in chunks:
            self.write(chunk)

    @property
    def buffer(self) -> Any:
        return self if self.stream.isatty() else self.stream.buffer  # type: ignore[attr-defined]

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)
