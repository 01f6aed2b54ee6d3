"""Sets of real numbers, whether written as intervals, inequalities or in set notation."""

import re
from typing import Any

from scratchwork.grading.maths.calculator import Calculator
from scratchwork.grading.maths.expressions import Expression, Unreadable, parse, parts_of, symbols_in
from scratchwork.grading.maths.notation import inside, split, words_in

Region = tuple[Any, ...]  # ("interval", low, high, has low, has high), or a set operation and its operands

BELOW, ABOVE = parse("-∞"), parse("∞")
LINE = ("interval", BELOW, ABOVE, False, False)
SIGNS_OF_A_REGION = re.compile(r"[<>≤≥≠∪∩∖∞∈]|\\setR|real numbers|[)\]]\s*-\s*⦃")
VARIABLE = re.compile(r"(?!e$)[A-Za-z](?:_\{?\w\}?)?|\\(?!pi)[a-z]+")
MIRRORED = str.maketrans("<>≤≥", "><≥≤")


def same_region(gold: str, answer: str, calculator: Calculator) -> bool:
    variables: set[str] = set()
    regions = [_region(text, variables) for text in (gold, answer)]
    if len(variables) > 1:
        raise Unreadable
    # Number the ends from left to right, and the gaps between them too. A region is then a set of these numbers.
    intervals = [part for region in regions for part in parts_of(region) if part[0] == "interval"]
    ends = dict.fromkeys(end for interval in intervals for end in interval[1:3] if end not in (BELOW, ABOVE))
    if any(symbols_in(end) & variables for end in ends):
        raise Unreadable
    rank, last = {BELOW: 0}, BELOW
    for end in (*sorted(ends, key=calculator.real), ABOVE):
        rank[end], last = rank[last] + (0 if calculator.equal(last, end) else 2), end
    return _members(regions[0], rank) == _members(regions[1], rank)


def _members(region: Region, rank: dict[Expression, int]) -> set[int]:
    if region[0] == "interval":
        _, low, high, has_low, has_high = region
        if rank[low] > rank[high]:
            raise Unreadable
        return set(range(rank[low] + (not has_low or low == BELOW), rank[high] + (has_high and high != ABOVE)))
    first, *others = (_members(part, rank) for part in region[1:])
    if region[0] == "without":
        return first.difference(*others)
    common = first.intersection(*others)
    # People write "x < 1 and x > 3" for a union; conditions that can hold together are meant to.
    return common if region[0] == "∩" or (region[0] == "and" and common) else first.union(*others)


def _region(text: str, variables: set[str]) -> Region:
    for operation, separator in (("∪", r",?\s*\bor\b"), ("and", r",?\s*\band\b|[,;]")):
        if len(parts := split(text, separator)[::2]) > 1:
            return (operation, *(_region(part, variables) for part in parts))
    if len(parts := split(text, "∈")[::2]) == 2 and VARIABLE.fullmatch(parts[0]):
        variables.add(parts[0])
        return _region(parts[1], variables)
    for operation, separator in (("∪", "∪"), ("without", r"∖|-(?=\s*⦃)"), ("∩", "∩")):
        if len(parts := split(text, separator)[::2]) > 1:
            return (operation, *(_region(part, variables) for part in parts))
    if re.fullmatch(r"(?i:all )?(?:\\setR|R|(?i:real numbers))", text):
        return LINE
    if (members := inside(text, "⦃{", "⦄}")) is not None:
        if builder := re.fullmatch(r"([A-Za-z])\s*(?:∈\s*\\setR\s*)?[|:](.+)", members):
            bound: set[str] = set()
            region = _region(builder[2].strip(), bound)
            if bound != {builder[1]}:
                raise Unreadable
            return region
        return ("∪", *(_between(member, member, True, True) for member in split(members, ",")[::2]))
    if (ends := inside(text, "([", ")]")) and len(parts := split(ends, "[,;]")[::2]) == 2:
        return _between(parts[0], parts[1], text[0] == "[", text[-1] == "]")
    return _condition(split(text, "[<>≤≥≠=]"), variables)


def _condition(pieces: list[str], variables: set[str]) -> Region:
    if len(pieces) == 3 and not VARIABLE.fullmatch(pieces[0]) or len(pieces) == 5 and pieces[1] in ">≥":
        pieces = [piece.translate(MIRRORED) for piece in reversed(pieces)]
    if len(pieces) == 5 and VARIABLE.fullmatch(pieces[2]) and {pieces[1], pieces[3]} <= {"<", "≤"}:
        variables.add(pieces[2])
        return _between(pieces[0], pieces[4], pieces[1] == "≤", pieces[3] == "≤")
    if len(pieces) != 3 or not VARIABLE.fullmatch(pieces[0]):
        raise Unreadable
    variable, relation, bound = pieces
    variables.add(variable)
    if relation in "=≠":
        points = ("∪", *(_between(end, end, True, True) for end in (bound.replace("±", sign) for sign in "+-")))
        return points if relation == "=" else ("without", LINE, points)
    closed = relation in "≤≥"
    return _between("-∞", bound, False, closed) if relation in "<≤" else _between(bound, "∞", closed, False)


def _between(low: str, high: str, has_low: bool, has_high: bool) -> Region:
    if words_in(f"{low} {high}"):
        raise Unreadable
    return ("interval", parse(low), parse(high), has_low, has_high)
