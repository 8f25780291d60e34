"""Labels that are sets, such as food#price, which is the same as price#food."""

from collections import defaultdict
from collections.abc import Collection

from annolect.text import quoted
from annotation.tables.cells import NUMBER, SET_MARK
from annotation.tables.messages import Message, option
from annotation.tables.rows import TableError

MARKS = SET_MARK + "|;,+/"


def members_of(label: str, mark: str) -> frozenset[str]:
    return frozenset(filter(None, map(str.strip, label.split(mark))))


def spelled_as_set(label: str, mark: str) -> str:
    return mark.join(sorted(members_of(label, mark))) or label if mark else label


def find_set_mark(labels: Collection[str], given: str) -> tuple[str, list[str]]:
    """The mark between a set's members, or "" if labels count as typed; and a notice, if it was not given."""
    if given:
        return "" if given == "none" else given, []
    for mark in MARKS:
        spellings = defaultdict(list)
        for label in sorted(labels):
            if not NUMBER.fullmatch(label) and (mark != "/" or not label[0].isdigit()):
                spellings[members_of(label, mark)].append(label)
        if not (
            twins := next((found for members, found in spellings.items() if len(found) > 1 and len(members) > 1), None)
        ):
            continue
        pair = f"{quoted(twins[0])} and {quoted(twins[1])}"
        if len(set(map(len, spellings))) == 1:  # all have as many members, as rankings would
            raise TableError(
                Message(f"{pair} could be one set of labels, or two orders. Say which ", option("sets", mark, "none"))
            )
        said = f"Labels were read as sets, so {pair} are one answer, and two people agree only on the whole set. "
        return mark, [Message(said, "To take them as typed, say so ", option("sets", "none"))]
    return "", []
