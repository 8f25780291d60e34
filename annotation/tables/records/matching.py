"""Spelling gold, labels and predictions as the item's options are spelled."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from annolect.text import plural, quoted
from annotation.tables.messages import Message, option
from annotation.tables.records.items import POSITION_HINT
from annotation.tables.records.label_sets import members_of
from annotation.tables.records.recorder import Record, Recorder
from annotation.tables.schema.options import lettered_option, no_option, same_option

Column = tuple[str, str]  # a file, and a field


class Matcher:
    """A value is an option, or else an option's letter.

    Among the options O, A, B and AB, the value B could be either. It is a letter if its column has other letters.
    """

    def __init__(self, recorder: Recorder, set_mark: str) -> None:
        self.recorder, self.set_mark = recorder, set_mark
        self._lettered: dict[Column, tuple[str, str]] = {}  # with a letter, and what it meant
        self._taken_as_options: set[Column] = set()  # where a value could have been either
        self._letters: Counter[Column] = Counter()

    def start(self) -> None:
        self._taken_as_options.clear()
        self._letters.clear()

    @property
    def must_repeat(self) -> bool:
        """Whether a column turned out to hold letters only after one of its values was taken for an option."""
        return not self._taken_as_options.isdisjoint(self._lettered)

    def notices(self) -> list[str]:
        return [
            f"Read {plural(self._letters[column], 'letter')} in {column[0]} as options, "
            f"such as {quoted(letter)} as {quoted(meant)}."
            for column, (letter, meant) in self._lettered.items()
        ]

    def match(
        self, part: dict[str, Any], name: str, record: Record, options: Sequence[str], letters: Mapping[str, str] | None
    ) -> None:
        value = part[name]
        if value in options and not letters and (len(value) > 1 or value.isdigit()):
            return
        header = self.recorder.header_of(record)
        column, same = (header.file, name), same_option(value, options) or self._same_set(value, options)
        is_position = name == "gold" and header.reading.gold_as.startswith("from")
        meant = (
            None
            if is_position or (record["at"][0] in self.recorder.of_replies and same)
            else lettered_option(value, options, letters)
        )
        if meant and meant in options and meant != same:
            if same is None or column in self._lettered:
                self._lettered.setdefault(column, (value, meant))
                self._letters[column] += 1
                same = meant
            else:
                self._taken_as_options.add(column)
        if same is not None:
            part[name] = same
        elif name == "value" and header.reading.invalid_as_failed:
            part.setdefault("raw", part.pop("value"))
            part["status"] = "invalid"
        else:
            self.recorder.fault(record, name, Message(no_option(value, options), _advice(name, value)))

    def _same_set(self, value: str, options: Sequence[str]) -> str | None:
        if not (mark := self.set_mark):
            return None
        return next((one for one in options if members_of(one, mark) == members_of(value, mark)), None)


def _advice(name: str, value: str) -> str:
    if name == "value":
        return Message(" Record such replies as failed predictions ", option("invalid_as_failed"))
    return Message(" Is it a position? ", POSITION_HINT) if name == "gold" and value.isdecimal() else ""
