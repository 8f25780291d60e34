"""The encoding of a text file."""

import codecs
import io
import re

from annolect.text import listed
from annotation.tables.messages import Message, option
from annotation.tables.sources import Account

# What Excel and Windows write. Given more single-byte encodings to choose from, the library takes short Windows-1252
# files for one of those, and changes their letters.
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
CHUNK = 2**16
NAMES = {"utf-8-sig": "UTF-8", "cp1252": "Windows-1252"}
WORD_BEYOND_ASCII = re.compile(r"[A-Za-z]{0,20}[^\x00-\x7f][^\s,;|\"]{0,20}")


def find_encoding(file: io.BufferedReader, account: Account) -> str:
    """The library's choice, from the first part of the file that is more than ASCII."""
    if not (sample := _beyond_ascii(file)):
        return "UTF-8"
    import chardet

    codec = codecs.lookup(chardet.detect(sample, include_encodings=ENCODINGS)["encoding"] or "utf-8").name
    if codec == "cp1252":  # any bytes can be read as this, so only the user can tell that it is right
        words = list(dict.fromkeys(WORD_BEYOND_ASCII.findall(sample.decode(codec, "replace"))))[:4]
        said = f"{account.file} was read as Windows-1252, which gives {listed(words)}. If that is wrong, say so "
        account.notices.append(Message(said, option("encoding", "NAME")))
    return NAMES.get(codec, codec.upper())


def _beyond_ascii(file: io.BufferedReader) -> bytes:
    if not file.seekable():
        return b"" if file.peek().isascii() else file.peek()
    while (chunk := file.read(CHUNK)) and chunk.isascii():
        pass
    chunk += file.read(4)  # the rest of a character that the chunk cut in two
    file.seek(0)
    return chunk
