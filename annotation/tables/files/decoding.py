"""The encoding of a text file."""

import io
import re

from annolect.text import listed
from annotation.tables.messages import Message, option
from annotation.tables.sources import Account

# What Excel and Windows write -> its usual name. Given more to choose from, or left to judge which text looks more
# natural, the library takes short files for other encodings and changes their letters.
ENCODINGS = {"utf_8": "UTF-8", "utf_16": "UTF-16", "cp1252": "Windows-1252"}
CHUNK = 2**16
WORD_BEYOND_ASCII = re.compile(r"[A-Za-z]{0,20}[^\x00-\x7f][^\s,;|\"]{0,20}")


def find_encoding(file: io.BufferedReader, account: Account) -> str:
    """The library's choice, from the first part of the file that is more than ASCII."""
    if not (sample := _beyond_ascii(file)):
        return "UTF-8"
    from charset_normalizer import from_bytes

    match = from_bytes(
        sample, cp_isolation=list(ENCODINGS), steps=1, chunk_size=1, threshold=100, preemptive_behaviour=False
    ).best()
    codec = match.encoding if match else "utf_8"
    if codec == "cp1252":  # nearly any bytes can be read as this, so only the user can tell that it is right
        words = list(dict.fromkeys(WORD_BEYOND_ASCII.findall(sample.decode(codec, "replace"))))[:4]
        said = f"{account.file} was read as Windows-1252, which gives {listed(words)}. If that is wrong, say so "
        account.notices.append(Message(said, option("encoding", "NAME")))
    return ENCODINGS[codec]


def _beyond_ascii(file: io.BufferedReader) -> bytes:
    if not file.seekable():
        return b"" if file.peek().isascii() else _whole_characters(file.peek(), 0)
    while (chunk := file.read(CHUNK)) and chunk.isascii():
        pass
    chunk += file.read(CHUNK)
    file.seek(0)
    return _whole_characters(chunk, CHUNK) if len(chunk) == 2 * CHUNK else chunk


def _whole_characters(chunk: bytes, least: int) -> bytes:
    """In each of the encodings, a character ends after two ASCII bytes at an even place."""
    return chunk[: next((end for end in range(len(chunk) & ~1, least, -2) if chunk[end - 2 : end].isascii()), None)]
