"""Which key picks which option. Where questions share a key, the one that the person is at gets it."""

from functools import lru_cache
from string import ascii_lowercase

SCREEN_KEYS = "spgF"  # skip, prompt, guidelines, and the search in the evidence
DIGITS = "0123456789"


@lru_cache(maxsize=1024)
def option_keys(names: tuple[str, ...], options: tuple[str, ...] = (), taken: str = SCREEN_KEYS) -> tuple[str, ...]:
    """Initials where those tell the options apart; else numbers, then letters. A capital means Shift.

    An option that is a digit gets that digit, and no other option then gets one: key 1 must never mean "0".
    That holds too where the `options` are digits that go by other `names`.
    """
    letters = [letter for letter in ascii_lowercase if letter not in taken]
    initials = tuple(name[:1].lower() for name in names)
    if len(set(initials)) == len(names) and all(initial in letters for initial in initials):
        return initials
    numeric = any(name.lstrip("+-−")[:1].isdigit() for name in names)
    if options and not numeric and set(options) <= set(DIGITS):
        return options
    own = {name: name.lower() for name in names if len(name) == 1 and name.lower() in [*letters, *DIGITS]}
    if len(set(own.values())) < len(own):
        own = {}
    if "10" in names and "0" not in names:
        own["10"] = "0"
    spare = (key for key in _keys_in_order(taken, digits=not numeric) if key not in own.values())
    return tuple(own.get(name) or next(spare, "") for name in names)


def numbered_keys(count: int, taken: str) -> tuple[str, ...]:
    """For a list to tick, whose initials would clash with the other questions'."""
    return tuple(_keys_in_order(taken, digits=True)[:count])


def _keys_in_order(taken: str, *, digits: bool) -> list[str]:
    keys = [*(DIGITS[1:] if digits else ""), *ascii_lowercase, *ascii_lowercase.upper()]
    return [key for key in keys if key not in taken]
