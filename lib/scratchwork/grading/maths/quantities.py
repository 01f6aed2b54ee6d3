"""Single values, with their units, percent signs, clock times and rounding."""

import math
import re
from fractions import Fraction
from typing import NamedTuple

from scratchwork.grading.maths.calculator import Calculator
from scratchwork.grading.maths.expressions import Expression, Unreadable, number, parse, symbols_in
from scratchwork.grading.maths.notation import LETTER_UNITS, is_word, split, words_in
from scratchwork.grading.number_words import SCALES, TENS, WORD_VALUES, word_value

# For each dimension: the names of a unit, and its size.
UNITS = {
    "metric length": {
        "mm millimeter millimetre": 1,
        "cm centimeter centimetre": 10,
        "dm decimeter decimetre": 100,
        "m meter metre": 1000,
        "km kilometer kilometre": 10**6,
    },
    "imperial length": {"in inch inche": 1, "ft foot feet": 12, "yd yard": 36, "mi mile": 63360},
    "mass": {"mg milligram": 1, "g gram": 1000, "kg kilogram": 10**6},
    "weight": {"oz ounce": 1, "lb pound": 16},
    "volume": {"ml milliliter millilitre": 1, "l liter litre": 1000},
    "time": {"s sec second": 1, "min minute": 60, "h hr hour": 3600, "day": 86400, "week": 604800},
    "money": {"cent": 1, "dollar usd": 100},
    "degree": {"° deg degree": 1},
    "radian": {"rad radian": 1},
    "percent": {"% percent pct": 1},
    "miles an hour": {"mph": 1},
    "frequency": {"hz hertz": 1, "khz": 1000},
    "energy": {"j joule": 1, "kj kilojoule": 1000, "kwh": 3_600_000},
    "power": {"w watt": 1, "kw kilowatt": 1000},
    "force": {"n newton": 1, "kn": 1000},
    "data": {"kb kilobyte": 1, "mb megabyte": 1000, "gb gigabyte": 10**6},
}
SIZES = {name: (kind, size) for kind, units in UNITS.items() for names, size in units.items() for name in names.split()}
MULTIPLES = SCALES | {"dozen": 12, "trillion": 10**12, "百": 100, "千": 1000, "万": 10**4, "亿": 10**8}
SPELT = re.compile(rf"(?i)(?:(?:{'|'.join(TENS)})[- ])?(?:{'|'.join(WORD_VALUES)})\b")
# With one of these beside it, a number is no longer the value that is claimed.
QUALIFYING = re.compile(
    r"(?i)\b(?:not|no|never|cannot|or|least|most|than|over|under|above|below|except|unless|if|maybe|between|"
    r"plus|minus|negative|twice|half|halves|thirds?|fourths?|fifths?|tenths?|factorial|root|mod|modulo|multiples?|"
    r"wrong|incorrect|odd|even|when|otherwise|squared|cubed|one|two|three|four|five|six|seven|eight|nine|ten)\b|n't|[或不]|以[上下]"
    r"|では[なあ]|아[니닙]|नहीं|নয়|\b(?:nicht|oder|pas|ou|não|non|не|или)\b"
)
CLOCK = re.compile(r"(?i)(\d{1,2})(?:\s*:\s*([0-5]\d))?\s*(?:([ap])\.?\s?m\.?)?")
ROUNDED_ANSWER_DIGITS = 6


class Quantity(NamedTuple):
    text: str
    value: Expression
    unit: tuple[str, ...]


def same_quantity(gold: str, answer: str, calculator: Calculator) -> bool:
    gold_clock, clock = CLOCK.fullmatch(gold), CLOCK.fullmatch(answer)
    if gold_clock and clock and (gold_clock[3] or clock[3] or (gold_clock[2] and clock[2])):
        return _same_time(gold_clock, clock)
    if ":" in gold + answer:
        return _same_ratio(gold, answer, calculator)
    return any(_same(a, b, calculator) for a in _quantities(gold, answer) for b in _quantities(answer, gold))


def _quantities(text: str, other: str) -> list[Quantity]:
    """Each way to read the text as a value and then a unit."""
    if spelt := SPELT.match(text):
        text = f"{word_value(spelt[0])}{text[spelt.end() :]}"
    text = re.sub(r"(?<=[\d ])\\sec$", " sec", text)
    if based := re.fullmatch(r"([0-9][0-9A-F.]*)\s*_\s*\{?\s*\(?(\d+)\)?\s*\}?", text):
        digits = number(based[1]) if re.fullmatch(r"\d+(?:\.\d+)?", based[1]) else ("symbol", based[1])
        return [Quantity(based[1], digits, (f"base {based[2]}",))]
    cuts = [len(text), *(found.start() for found in re.finditer(r"(?<![\\A-Za-z])[^\W\d_]|[%°]", text))]
    found = []
    for cut in cuts[:12]:
        value, rest = text[:cut].strip(), text[cut:]
        unit = _unit(rest)
        is_angle = bool(re.search(r"\\(?:sin|cos|tan|cot|sec|csc)", value))  # then a degree sign is the argument's
        if unit is None or words_in(value) or ("°" in rest if is_angle else value.endswith(("%", "°"))):
            continue
        if re.match(r"[A-Za-z]\b", rest):  # `2m` is a product, unless the other side speaks of units too
            spaced = text[cut - 1] == " " or "/" in rest or words_in(other) or re.search(r"\d ?[cdkm][mgl]\b", other)
            if not (spaced and re.fullmatch(r"-?[\d.]+", value)):
                continue
        try:
            expression = parse(value)
        except Unreadable:
            continue
        if unit and symbols_in(expression) and unit[0] not in SIZES:
            continue
        while unit and unit[0] in MULTIPLES:
            value, expression, unit = "", ("*", expression, number(MULTIPLES[unit[0]])), unit[1:]
        found.append(Quantity(value, expression, unit))
    return found


def _unit(text: str) -> tuple[str, ...] | None:
    """The words of a unit in one spelling, or None if the text is more than a unit."""
    text = re.sub(r"\b(?:square|sq)\.? (\w+)|(\w+) squared", r"\1\2^2", text)
    text = re.sub(r"\b(?:cubic|cu)\.? (\w+)|(\w+) cubed", r"\1\2^3", text)
    text = re.sub(r"(?<=[A-Za-z])\s*\^\s*(?:\{\s*(-?\d)\s*\}|(\d))", r" ^\1\2 ", text).replace("/", " per ")
    tokens = re.findall(r"\^-?\d|[百千万亿]|[^\W\d_]+|[^\s.*'()]", text)
    if QUALIFYING.search(text) or tokens[-1:] == ["per"]:
        return None
    unit = []
    for position, token in enumerate(tokens):
        name = token.lower()
        name = name.removesuffix("s") if len(name) > 2 else name
        known = token in LETTER_UNITS or (name in SIZES and (len(name) > 1 or not name.isalpha()))
        if not (known or is_word(token) or (position and (token.isalpha() or re.fullmatch(r"\^-?\d", token)))):
            return None
        unit.append({"celsiu": "c", "fahrenheit": "f"}.get(name, name if known else LETTER_UNITS.get(token, name)))
    return ("mph",) if [SIZES.get(name) for name in unit] == [SIZES["mi"], None, SIZES["h"]] else tuple(unit)


def _measure(unit: tuple[str, ...]) -> tuple[list[str], Fraction]:
    """The dimensions of a unit and its size: `cm ^2` is metric length twice, of size 100."""
    dimensions: list[str] = []
    size, sign = Fraction(1), 1
    for name, following in zip(unit, (*unit[1:], ""), strict=False):
        if name == "per":
            sign = -1
        elif not name.startswith("^"):
            kind, factor = SIZES.get(name, (LETTER_UNITS.get(name.upper(), name), 1))
            power = sign * (int(following[1:]) if following.startswith("^") else 1)
            dimensions.append(f"{kind} {power}")
            size *= Fraction(factor) ** power
    return dimensions, size


def _same(gold: Quantity, answer: Quantity, calculator: Calculator) -> bool:
    (gold_kinds, gold_size), (kinds, size) = _measure(gold.unit), _measure(answer.unit)
    if gold_kinds and kinds and (gold_kinds[: len(kinds)] == kinds or kinds[: len(gold_kinds)] == gold_kinds):
        shared = min(len(gold.unit), len(answer.unit)) if len(kinds) != len(gold_kinds) else None
        if shared:  # "5 km north" and "5 dollars per day" only add words, but "5 km per hour" is another quantity
            if kinds[0] != "money 1" and {*gold.unit[shared:], *answer.unit[shared:]} & (SIZES.keys() - {"in"}):
                return False
            gold_size, size = _measure(gold.unit[:shared])[1], _measure(answer.unit[:shared])[1]
        return _same_value(gold, answer, number(size / gold_size), calculator)
    counted = not {*gold.unit, *answer.unit} & SIZES.keys()
    same_things = counted and ({*gold_kinds} <= {*kinds} or {*kinds} <= {*gold_kinds})
    if (same_things or not gold_kinds or not kinds) and _same_value(gold, answer, number(1), calculator):
        return True
    for kind, plain, factor in (("percent 1", [], "1/100"), ("degree 1", ["radian 1"], r"\pi/180")):
        if kinds == [kind] and gold_kinds in ([], plain):
            return _same_value(gold, answer, parse(factor), calculator)
        if gold_kinds == [kind] and kinds in ([], plain):
            return _same_value(gold, answer, ("/", number(1), parse(factor)), calculator)
    return False


def _same_value(gold: Quantity, answer: Quantity, factor: Expression, calculator: Calculator) -> bool:
    value = answer.value if factor == number(1) else ("*", answer.value, factor)
    if calculator.equal(gold.value, value):
        return True
    gold_places, places = _decimal_places(gold.text), _decimal_places(answer.text)
    if symbols_in(("", gold.value, value)) or bool(gold_places) == bool(places) or calculator.gave_up:
        return False
    try:
        expected, given = calculator.real(gold.value), calculator.real(value)
        unscaled = calculator.real(answer.value)
    except Unreadable:
        return False
    if gold_places:  # 6.67 was rounded by whoever wrote the key, but 6.25 was probably not
        looks_rounded = gold_places >= 2 and _digits(gold.text) >= 3 and expected.denominator > 16
        return looks_rounded and not _terminates(given) and rounds_to(given, expected, gold_places)
    precise = _digits(answer.text) >= ROUNDED_ANSWER_DIGITS and places >= 4 and given != 0
    return precise and not _terminates(expected) and rounds_to(expected * unscaled / given, unscaled, places)


def rounds_to(exact: Fraction, rounded: Fraction, places: int) -> bool:
    return abs(exact - rounded) * 2 * 10**places <= 1


def _decimal_places(text: str) -> int:
    found = re.fullmatch(r"[-+]?\s*\d*\.(\d+)", text)
    return len(found[1]) if found else 0


def _digits(text: str) -> int:
    return len(re.sub(r"\D", "", text).lstrip("0"))


def _terminates(value: Fraction) -> bool:
    return 10**40 % value.denominator == 0


def _same_time(gold: re.Match[str], answer: re.Match[str]) -> bool:
    hours = {int(each[1]) % 12 + 12 * (each[3] in "pP") if each[3] else int(each[1]) for each in (gold, answer)}
    one_is_bare = bool(gold[3]) != bool(answer[3]) and int(gold[1]) == int(answer[1])  # it leaves out a.m. or p.m.
    return (len(hours) == 1 or one_is_bare) and int(gold[2] or 0) == int(answer[2] or 0)


def _same_ratio(gold: str, answer: str, calculator: Calculator) -> bool:
    """`2:30` may be a time, so it is not reduced. `12:25` is in lowest terms, so it may be a ratio as well."""
    clock = CLOCK.fullmatch(gold)
    if clock and clock[2] and int(clock[1]) < 24 and math.gcd(int(clock[1]), int(clock[2])) > 1:
        return False
    if (gold + answer).count(":") == 1:
        gold, answer = (re.sub("(.*):(.*)", r"(\1)/(\2)", text) for text in (gold, answer))
        return same_quantity(gold, answer, calculator)
    gold_terms, terms = ([parse(term) for term in split(text, ":")[::2]] for text in (gold, answer))
    return len(gold_terms) == len(terms) > 1 and all(
        calculator.equal(("/", a, gold_terms[-1]), ("/", b, terms[-1])) for a, b in zip(gold_terms, terms, strict=True)
    )
