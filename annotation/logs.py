"""Keeps links out of the log, and the tracebacks of what is no fault of the program."""

import logging
import re
from typing import Any

from annolect.faults import fault_line

LINK = re.compile(r"/join/[^\s'\"]+")


class LinklessFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return LINK.sub("/join/[hidden]", super().format(record))

    def formatException(self, exc_info: Any) -> str:
        return fault_line(exc_info[1]) or super().formatException(exc_info)
