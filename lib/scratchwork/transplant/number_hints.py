"""Tell quickly that a text cannot spell a number, so that most of a trace need not be read."""

import re
from fractions import Fraction
from functools import lru_cache

from scratchwork.grading.number_words import ONES, SCALES, TENS

OTHER_DIGIT = re.compile(r"[^\D0-9]")  # of a script other than ours
ASCII_BYTES = bytes(range(128))
BETWEEN_DIGITS = r"[^0-9]{0,3}"  # a point, or a thousands separator such as {,}


def may_be_in_digits(text: str, value: Fraction) -> bool:
    """Return False if no decimal, percentage or power of ten in the text can have this size."""
    pattern = _significant_digits(abs(value))
    if pattern is None:
        return False
    if pattern.search(text):
        return True
    beyond_ascii = text.encode(errors="replace").translate(None, ASCII_BYTES).decode()
    return OTHER_DIGIT.search(beyond_ascii) is not None


def may_be_in_words(text: str, value: Fraction) -> bool:
    """Return False if the text lacks a word that a whole number of this size requires."""
    if value.denominator > 1:
        return False
    size = abs(value.numerator)
    folded = text.casefold()
    if size < len(ONES):
        return ONES[size] in folded
    if size < 100:
        return TENS[size // 10 - 2] in folded
    return any(scale in folded for scale in SCALES)


@lru_cache(maxsize=1024)
def _significant_digits(size: Fraction) -> re.Pattern[str] | None:
    """Return a pattern for the 1, 2 and 5 of 0.0125 or 1,250, or None if the digits never end."""
    whole = size * 10 ** size.denominator.bit_length()
    if whole.denominator > 1:
        return None
    digits = str(whole.numerator).rstrip("0") or "0"
    return re.compile(BETWEEN_DIGITS.join(digits))
