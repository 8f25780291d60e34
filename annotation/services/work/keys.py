"""Which key picks which option."""

from functools import lru_cache
from string import ascii_lowercase

# Confidence, skip, prompt and guidelines.
RESERVED = "lmhspg"
LETTERS = [letter for letter in ascii_lowercase if letter not in RESERVED]
DIGITS = "0123456789"


@lru_cache(maxsize=1024)
def option_keys(names: tuple[str, ...], options: tuple[str, ...] = ()) -> tuple[str, ...]:
    """Initials where those tell the options apart; else numbers, then letters. A capital means Shift.

    An option that is a digit gets that digit, and no other option then gets one: key 1 must never mean "0".
    That holds too where the `options` are digits that go by other `names`.
    """
    initials = tuple(name[:1].lower() for name in names)
    if len(set(initials)) == len(names) and all(initial in LETTERS for initial in initials):
        return initials
    numeric = any(name.lstrip("+-−")[:1].isdigit() for name in names)
    if options and not numeric and set(options) <= set(DIGITS):
        return options
    own = {name: name.lower() for name in names if len(name) == 1 and name.lower() in [*LETTERS, *DIGITS]}
    if len(set(own.values())) < len(own):
        own = {}
    digits = "" if numeric else DIGITS[1:]
    spare = (key for key in (*digits, *LETTERS, *map(str.upper, ascii_lowercase)) if key not in own.values())
    return tuple(own.get(name) or next(spare, "") for name in names)
