"""The text that Excel shows for a number, a date or a time, given its cell's format code."""

import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache

# The formats that a workbook names by number alone. 14 and 22 are dates in the reader's own locale, so they stay ISO.
BUILT_IN = {
    1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 9: "0%", 10: "0.00%", 11: "0.00E+00", 12: "# ?/?", 13: "# ??/??",
    15: "d-mmm-yy", 16: "d-mmm", 17: "mmm-yy", 18: "h:mm AM/PM", 19: "h:mm:ss AM/PM", 20: "h:mm", 21: "h:mm:ss",
    37: "#,##0;(#,##0)", 38: "#,##0;(#,##0)", 39: "#,##0.00;(#,##0.00)", 40: "#,##0.00;(#,##0.00)", 45: "mm:ss",
    46: "[h]:mm:ss",
}  # fmt: skip
TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|AM/PM|General|E[-+]|y+|m+|d+|h+|s+|.', re.IGNORECASE | re.DOTALL)
FRACTION = re.compile(r"(?:([#0?]+) +)?[#0?]+/([#0?]{1,4}|[1-9][0-9]{0,3})")
NUMBER = re.compile(r"([#0?,]*)(?:\.([#0?]*))?(,*)(?:(E[-+])(0+))?", re.IGNORECASE)
EXACT = Context(prec=400, rounding=ROUND_HALF_UP)
MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()  # noqa: SIM905


def shown(value: object, code: str) -> str | None:
    """None where the plain value is the better text: for a timestamp, or under a code that is not understood."""
    if re.search(r"\[[<>=]", code):
        return None
    if isinstance(value, int | float) and not isinstance(value, bool):
        return _number(value, _sections(code)) if abs(value) < 1e30 else None
    if isinstance(value, date | time | timedelta):
        return _moment(value, _sections(code)[0])
    return None


@lru_cache(maxsize=256)
def _sections(code: str) -> list[list[str]]:
    """The tokens for positive numbers, and perhaps those for negative numbers and for zero."""
    sections: list[list[str]] = [[]]
    for token in TOKEN.findall(code[:255]):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return sections


def _literal(token: str) -> str:
    if token.startswith("[$"):  # a currency and its locale, as in [$€-407]
        return token[2:-1].partition("-")[0]
    if len(token) > 1 and token[0] in "[_*":  # a colour, or padding
        return ""
    return token[1:] if token[0] == "\\" else token.strip('"')


def _number(value: float, sections: list[list[str]]) -> str | None:
    place = 1 if value < 0 else 2 if value == 0 else 0
    tokens = sections[place if place < len(sections) else 0]
    if not (digits := [at for at, token in enumerate(tokens) if token in "#0?."]):
        return None
    end = digits[-1] + 1
    while end < len(tokens) and (tokens[end] == "," or tokens[end].isdecimal()):
        end += 1
    if tokens[end : end + 1] == ["/"]:  # over a fixed denominator, as in # ?/8
        end = next((at for at in range(end + 1, len(tokens)) if not tokens[at].isdecimal()), len(tokens))
    size = Decimal(f"{abs(value):.15g}") * 100 ** tokens.count("%")
    if not (body := _digits(size, "".join(map(_literal, tokens[digits[0] : end])))):
        return None
    sign = "-" if value < 0 and len(sections) < 2 and body.strip("0.,") else ""
    return sign + "".join([*map(_literal, tokens[: digits[0]]), body, *map(_literal, tokens[end:])]).strip()


def _digits(size: Decimal, pattern: str) -> str | None:
    if match := FRACTION.fullmatch(pattern):
        return _fraction(Fraction(size), bool(match[1]), match[2])
    if not (match := NUMBER.fullmatch(pattern)):
        return _interleaved(size, pattern)
    whole, decimals, exponent = match[1].rstrip(","), match[2] or "", ""
    size /= 1000 ** (len(match[1]) - len(whole) + len(match[3]))  # each closing comma divides by a thousand
    if match[4]:
        mantissa, _, power = f"{size:.{len(decimals)}E}".partition("E")
        size, exponent = Decimal(mantissa), f"E{int(power) if size else 0:+0{len(match[5]) + 1}}"
    before, _, after = f"{EXACT.quantize(size, Decimal(1).scaleb(-len(decimals))):f}".partition(".")
    before = f"{int(before):,}" if "," in whole else before.lstrip("0").zfill(whole.count("0"))
    after = after.rstrip("0").ljust(decimals.count("0"), "0")
    return (f"{before}.{after}" if after else before) + exponent


def _fraction(size: Fraction, is_mixed: bool, denominator: str) -> str:
    if denominator[0] in "#0?":
        over, under = size.limit_denominator(10 ** len(denominator) - 1).as_integer_ratio()
    else:
        over, under = round(size * int(denominator)), int(denominator)
    whole, over = divmod(over, under) if is_mixed else (0, over)
    return f"{whole or ''} {over}/{under}".strip() if over else str(whole)


def _interleaved(size: Decimal, pattern: str) -> str | None:
    """Such as 000-0000."""
    places = pattern.count("0")
    digits = list(f"{EXACT.quantize(size, Decimal(1)):f}".zfill(places))
    if len(digits) > places or not set(pattern).isdisjoint("#?.,"):
        return None
    return "".join(digits.pop(0) if character == "0" else character for character in pattern)


def _moment(value: date | time | timedelta, tokens: list[str]) -> str | None:
    codes = [token.lower() for token in tokens]
    kinds = [(at, code.strip("[")[0]) for at, code in enumerate(codes) if re.fullmatch(r"\[?[ymdhs]+\]?", code)]
    letters = "".join(kind for _, kind in kinds)
    if ("d" in letters and "h" in letters) or not letters or "0" in codes or "[$-f" in "".join(codes):
        return None
    if isinstance(value, timedelta):
        seconds, day = round(value.total_seconds()), date.min
    else:
        clock = value.time() if isinstance(value, datetime) else value if isinstance(value, time) else time()
        seconds = round(clock.hour * 3600 + clock.minute * 60 + clock.second + clock.microsecond / 1e6)
        day = value if isinstance(value, date) else date.min
    hour = seconds // 3600 % 24
    numbers = {"d": day.day, "m": day.month, "h": (hour % 12 or 12) if "am/pm" in codes else hour, "s": seconds % 60}
    names = {"mmm": MONTHS[day.month - 1], "ddd": DAYS[day.weekday()]}
    half = "AM" if hour < 12 else "PM"
    words = [half if token.lower() == "am/pm" else _literal(token) for token in tokens]
    for place, (at, kind) in enumerate(kinds):
        code = codes[at]
        if code[0] == "[":  # elapsed time
            words[at] = str(seconds // {"h": 3600, "m": 60}.get(kind, 1))
        elif kind == "y":
            words[at] = str(day.year)[-2 if len(code) < 3 else 0 :]
        elif code[:3] in names:
            words[at] = names[code[:3]][: 3 if len(code) == 3 else None]
        else:
            is_minutes = kind == "m" and (letters[place - 1 : place] == "h" or letters[place + 1 : place + 2] == "s")
            words[at] = str(seconds // 60 % 60 if is_minutes else numbers[kind]).zfill(min(len(code), 2))
    return "".join(words).strip()
