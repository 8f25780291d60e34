"""Keeps links out of the log."""

import logging
import re

LINK = re.compile(r"/join/[^\s'\"]+")


class LinklessFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return LINK.sub("/join/[hidden]", super().format(record))
