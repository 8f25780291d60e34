"""The manual's tables of fields follow from their declarations.

`python -m tests.tables.test_formats_page` updates them.
"""

import re
from pathlib import Path

from annotation.tables.schema.fields import Schema
from annotation.tables.schema.standard import ASKED, OF_A_PERSON, OF_AN_ANSWER, STANDARD, judgement_fields

PAGE = Path(__file__).parents[2] / "docs" / "formats.md"
TABLE = re.compile(r"(<!-- fields: (\w+) -->\n\n)(?:\|.*\n)*")
SHARED = [*OF_AN_ANSWER, *OF_A_PERSON, ASKED]
OF_JUDGES = Schema({"judgement": judgement_fields([])})


def table(name):
    schema = OF_JUDGES if name == "judgement" else STANDARD
    fields = SHARED if name == "shared" else [field for field in schema.parts[name] if field not in SHARED]
    lines = ["| Field | Also known as | Holds |", "|---|---|---|"]
    for field in fields:
        others = [other for other in schema.names[field.name] if other != field.header]
        is_listed_above = (field.role == "id" and name != "item") or (
            field.name in ("run", "rater") and name in ("review", "judgement")
        )
        aliases = "" if is_listed_above else ", ".join(f"`{other}`" for other in others)
        if field.role != "context":
            lines.append(f"| `{field.header}` | {aliases} | " + field.about.replace("|", r"\|") + " |")
    return "\n".join(lines) + "\n"


def updated(page):
    return TABLE.sub(lambda match: match[1] + table(match[2]), page)


def test_the_page_lists_every_field_as_it_is_declared():
    page = PAGE.read_text(encoding="utf-8")
    assert {name for _, name in TABLE.findall(page)} == {*STANDARD.parts, "shared"}
    assert all(field.about for field in STANDARD.fields.values())
    assert page == updated(page)


if __name__ == "__main__":
    PAGE.write_text(updated(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
