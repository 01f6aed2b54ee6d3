"""Does a text state an answer? This is the check on masking, so it works the other way round.

Masking reads each number in the text and compares values. Here the answer is spelt out and searched for.
"""

import re
from decimal import Decimal
from fractions import Fraction

from scratchwork.transplant.answers import ONES, SCALES, TENS, answer_value, bare_answer, plain_numbers

NEGATIVE = re.compile(r"(?i)\bnegative |(?<![\w)\]}])(?<![\d)\]}] )(?:-\$?(?=[\d.])|-(?= \d+/)\s|minus )")
MORE_WORDS = "|".join([*TENS, *SCALES])


def states_answer(text: str, answer: str) -> bool:
    value = answer_value(answer)
    if value is None:
        return _states_text(text, bare_answer(answer))
    text, size = NEGATIVE.sub("⊖", plain_numbers(text)), abs(value)
    sign = "⊖" if value < 0 else "(?<!⊖)" if value else ""
    digits = rf"{sign}(?<!\d)(?<!\d\.)(?<![^\w.)\]]\.)(?<!^\.)(?:{'|'.join(_in_digits(size))})(?!\.?\d)"
    if re.search(digits, text):
        return True
    if size.denominator > 1 or size >= 10**12:
        return False
    words = re.sub(r"[\s,-]+(?:and )?", " ", text.lower())
    words = re.sub(rf"\b({MORE_WORDS}) (?=(?:{'|'.join([*ONES[1:], *TENS])})\b)| ({'|'.join(SCALES)})\b", _tie, words)
    spelt = _in_words(int(size))
    return bool(re.search(rf"(?<!\w){sign}{spelt}(?!\w)", words))


def _tie(found: re.Match[str]) -> str:
    """Joins the words of one number, so that `twenty` is not found inside `twenty one`."""
    return found[0].replace(" ", "_")


def _in_digits(size: Fraction) -> list[str]:
    if size.denominator == 1:
        return [rf"0*{size}(?:\.0+)?"]
    spellings = [f"{size.numerator}/{size.denominator}"]
    decimal = Decimal(size.numerator) / size.denominator
    if Fraction(decimal) == size:
        whole, _, rest = f"{decimal:f}".partition(".")
        spellings.append(rf"{whole if whole != '0' else '0?'}\.{rest}0*")
    return spellings


def _in_words(number: int) -> str:
    for word, scale in SCALES.items():
        if number >= scale:
            return f"{_in_words(number // scale)}_{word}" + (f"_{_in_words(number % scale)}" if number % scale else "")
    if number < 20:
        return ONES[number]
    return TENS[number // 10 - 2] + (f"_{ONES[number % 10]}" if number % 10 else "")


def _states_text(text: str, answer: str) -> bool:
    if letter := re.fullmatch(r"\(?([A-Z])[.)]?", answer):
        return letter[1] in re.findall(r"\\?[A-Za-z]+", text)
    wanted = _symbols(answer)
    return bool(wanted.strip()) and wanted in _symbols(text)


def _symbols(text: str) -> str:
    """The text as lower-case words, numbers and signs between single spaces, with nothing of its layout."""
    text = re.sub(
        r"\\(?:left|right|text|mathrm)\b|\\[,;! ]|[{}$]", " ", text.replace("√", " sqrt ").replace("π", " pi ")
    )
    tokens = re.findall(r"[a-z]+|\d+(?:\.\d+)?|[^\s\\]", re.sub(r"\\[dt]frac", " frac", text).lower().replace("−", "-"))
    return f" {' '.join(tokens)} "
