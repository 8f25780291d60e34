"""JSON as models write it. What is untidy but complete is read; what is cut short is never completed.

Beyond the standard, this takes single quotes, bare keys, trailing commas, Python's constants, line breaks and
unescaped quotation marks inside strings, and LaTeX whose backslashes were not doubled. Numbers stay as they were
written, and an object is a tuple of pairs, so that a key given twice with different values can be noticed.
"""

import re
from typing import Any

Pairs = tuple[tuple[str, Any], ...]

_MAX_DEPTH = 50
_SPACE = re.compile(r"\s*")
# A string ends at the first unescaped quotation mark that the JSON could go on from.
_STRING = re.compile(r"""(["'])((?:[^\\]|\\.)*?)\1(?=\s*[,:}\]])""", re.DOTALL)
_BARE = re.compile(r"[\w.+-]+")
_NUMBER = re.compile(r"-?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_CONSTANTS = {"true": True, "false": False, "null": None, "none": None}
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", '"': '"', "'": "'", "\\": "\\", "/": "/"}
# LaTeX commands that JSON would read as a control character and some letters. Nobody means a backspace, form feed or
# carriage return before a letter. Tabs and line breaks are common there, so those commands are listed.
_LATEX = re.compile(
    r"\\([bfr][a-zA-Z]|text|(times|theta|tau|tanh?|top?|tilde|t?frac|triangle\w*|therefore|tag|tbinom"
    r"|nabla|neq|neg|not|notin|n[lg]eq|nmid|newline|nexists|nonumber|nrightarrow)(?![a-zA-Z]))"
)
_LATEX_IN_MATHEMATICS = re.compile(r"\\n[eiu](?![a-zA-Z.)])")  # elsewhere, likelier a new line that starts "e = 2"


class Broken(ValueError):
    def __init__(self, position: int) -> None:
        self.position = position  # how far the text could be read


def read_object(text: str, start: int) -> tuple[Pairs, int]:
    """The object whose opening brace is at `start`, and where it ends."""
    reader = _Reader(text, start)
    return reader.value(0), reader.at


class _Reader:
    def __init__(self, text: str, at: int) -> None:
        self.text, self.at = text, at

    def value(self, depth: int) -> Any:
        if depth > _MAX_DEPTH:
            raise Broken(len(self.text))
        if self._skip("{"):
            return tuple(self._members("}", depth))
        if self._skip("["):
            return self._members("]", depth)
        if string := self._match(_STRING):
            return _unescaped(string[2])
        word = self._word()
        if _NUMBER.fullmatch(word):
            return word
        if word.lower() not in _CONSTANTS:
            raise Broken(self.at)
        return _CONSTANTS[word.lower()]

    def _members(self, closer: str, depth: int) -> list[Any]:
        members = []
        while not self._skip(closer):
            members.append((self._key(), self.value(depth + 1)) if closer == "}" else self.value(depth + 1))
            if not self._skip(",") and not self.text.startswith(closer, self.at):
                raise Broken(self.at)
        return members

    def _key(self) -> str:
        string = self._match(_STRING)
        key = string[2] if string else self._word()
        if not self._skip(":"):
            raise Broken(self.at)
        return key

    def _word(self) -> str:
        if not (word := self._match(_BARE)):
            raise Broken(self.at)
        return word[0]

    def _skip(self, mark: str) -> bool:
        """Move past any white space, and past the mark if it comes next."""
        self._match(_SPACE)
        if found := self.text.startswith(mark, self.at):
            self.at += 1
        return found

    def _match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self.text, self.at):
            self.at = match.end()
        return match


def _unescaped(string: str) -> str:
    mathematics = "$" in string or "\\(" in string

    def meaning(escape: re.Match[str]) -> str:
        at = escape.start()
        if _LATEX.match(string, at) or (mathematics and _LATEX_IN_MATHEMATICS.match(string, at)):
            return escape[0]
        return chr(int(escape[1][1:], 16)) if len(escape[1]) > 1 else _ESCAPED.get(escape[1], escape[0])

    # JSON writes a character beyond the first 65,536 as two escapes, which UTF-16 puts together again.
    return _ESCAPE.sub(meaning, string).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
