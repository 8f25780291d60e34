"""Finding LaTeX formulas in a text, and writing them as MathML, which browsers draw with no script."""

import html
import re
from functools import lru_cache
from typing import NamedTuple
from xml.etree.ElementTree import Element

LONGEST = 2000
_FORMULA_OR_CODE = re.compile(
    rf"""
    ```.*?(?:```|\Z) | `[^`\n]*` | \\[\\$]
    | \$\$(?P<display>[^$]{{1,{LONGEST}}})\$\$
    | \\\[(?P<bracketed>(?:[^\\]|\\[^\[\]]){{1,{LONGEST}}})\\\]
    | \\\((?P<parenthesised>(?:[^\\]|\\[^()]){{1,{LONGEST}}})\\\)
    # Prices are no formulas: no space just inside either sign, and no letter or digit just outside.
    | \$(?<!\w\$)(?P<inline>[^\s$](?:[^$\n]{{0,{LONGEST}}}[^\s$(=+*/<-])?)\$(?!\w)
    """,
    re.VERBOSE | re.DOTALL,
)
# Only what shapes a formula. The converter can also write links, colours and styles.
_ATTRIBUTES = frozenset(
    "display displaystyle mathvariant stretchy fence form accent linethickness columnalign width lspace rspace "  # noqa: SIM905
    "minsize maxsize movablelimits scriptlevel".split()
)


class Formula(NamedTuple):
    start: int
    end: int
    html: str


def formulas_in(text: str) -> list[Formula]:
    """Those that can be drawn. Any other stays as it was typed."""
    if "$" not in text and "\\" not in text:
        return []
    found = []
    for match in _FORMULA_OR_CODE.finditer(text):
        if (kind := match.lastgroup) and (drawn := _mathml(match[kind], kind in ("display", "bracketed"))):
            found.append(Formula(match.start(), match.end(), drawn))
    return found


@lru_cache(maxsize=4096)
def _mathml(latex: str, display: bool) -> str:
    from latex2mathml.converter import convert_to_element

    # A comment or a phantom would hide words from the reader, and a macro could grow without end.
    if re.search(r"(?<!\\)%|\\[hv]?phantom|\\(?:re)?new|\\def|\\Declare", latex):
        return ""
    try:
        return _written(convert_to_element(latex, display="block" if display else "inline"))
    except Exception:  # the converter has an error class for each way in which LaTeX can be broken, and no base
        return ""


def _written(element: Element) -> str:
    attributes = "".join(f' {name}="{html.escape(value)}"' for name, value in element.items() if name in _ATTRIBUTES)
    inner = html.escape(html.unescape(element.text or "")) + "".join(map(_written, element))
    return f"<{element.tag}{attributes}>{inner}</{element.tag}>"
