"""An answer with its dressing taken off: a number where it is one, and otherwise bare text."""

import re
import unicodedata
from fractions import Fraction

WRAPPER = re.compile(
    r"\\(?:boxed|fbox|text|textbf|mathrm|mathbf)\s*\{(.*)\}|\$+(.*?)\$+|\\\((.*)\\\)|\*\*(.*)\*\*", re.S
)
DRESSED_NUMBER = re.compile(
    r"(?:[A-Za-z]\s*=\s*)?(?P<sign>[-+]?)\s*(?:\\?[$€£¥])?\s*(?P<number>(?:\d+(?:\.\d*)?|\.\d+)(?:/[1-9]\d*)?)"
    r"(?:\s*(?:\\?%|°|\^\{?\\circ\}?|\\(?:text|mathrm)\{[^{}]*\}(?:\^\d)?)|\s+[A-Za-z]{2,}[A-Za-z ]*)?"
)
LONGEST_NUMBER = 200
PARTS = {
    "half": 2, "halves": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "sixth": 6, "seventh": 7, "eighth": 8,
    "ninth": 9, "tenth": 10, "eleventh": 11, "twelfth": 12,
}  # fmt: skip


def bare_answer(answer: str) -> str:
    text = answer.strip().removesuffix(".").strip()
    while (wrapped := WRAPPER.fullmatch(text)) and _is_whole(inner := wrapped[wrapped.lastindex or 1]):
        text = inner.strip()
    return text


def plain_numbers(text: str) -> str:
    """Writes fractions as a/b and drops thousands separators."""
    text = unicodedata.normalize("NFKC", text).replace("−", "-").replace("⁄", "/")
    text = re.sub(r"\\[dtc]?frac\s*(?:\{\s*(-?\d+)\s*\}|(\d))\s*(?:\{\s*(\d+)\s*\}|(\d))", r" \1\2/\3\4 ", text)
    text = re.sub(r"(?<![\w)])\( ?(-?\d+) ?\)(?= ?/ ?\(? ?-?\d)", r" \1", text)
    text = re.sub(r"(?<=\d) ?/ ?\( ?(-?\d+) ?\)", r"/\1 ", text)
    text = re.sub(r"(?<=\d)\s*/\s*(?=\d)", "/", text)
    text = re.sub(r"(?<=\d)(?:\{,\}|,\\!|\\,)(?=\d)", ",", text)
    return re.sub(r"(?<![\d.])[1-9]\d{0,2}(?:,\d{3})+(?!\d)", lambda found: found[0].replace(",", ""), text)


def answer_value(answer: str) -> Fraction | None:
    number = DRESSED_NUMBER.fullmatch(plain_numbers(bare_answer(answer)).strip())
    if not number or len(number["number"]) > LONGEST_NUMBER:
        return None
    above, _, below = number["number"].partition("/")
    return Fraction(number["sign"] + above) / int(below or 1)


def _is_whole(inner: str) -> bool:
    """False where the wrapper only seemed to go all the way round, as in `$a$ or $b$`."""
    depth = 0
    for char in inner:
        depth += (char == "{") - (char == "}")
        if depth < 0:
            return False
    return "$" not in inner.replace("\\$", "")
