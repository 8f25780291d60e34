"""The log: it hides links, escapes control characters, and gives a fault of the machine one line, not a traceback."""

import logging
import re
from typing import Any

from annolect.faults import fault_line
from annolect.terminal import harmless

LINK = re.compile(r"/join/[^\s'\"]+")


class LinklessFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return harmless(LINK.sub("/join/[hidden]", super().format(record)))

    def formatException(self, exc_info: Any) -> str:
        return fault_line(exc_info[1]) or super().formatException(exc_info)
