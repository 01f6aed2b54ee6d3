"""Compare two answers by their structure: lists, tuples, matrices, equations and words."""

import re
from collections.abc import Callable
from fractions import Fraction

from scratchwork.grading.maths.calculator import Calculator, TooCostly
from scratchwork.grading.maths.expressions import Expression, Unreadable, number, parse, substituted, symbols_in
from scratchwork.grading.maths.notation import inside, is_word, readings, split, squeezed, tidy, words_in
from scratchwork.grading.maths.quantities import QUALIFYING, rounds_to, same_quantity
from scratchwork.grading.maths.regions import MIRRORED, SIGNS_OF_A_REGION, same_region

LONGEST_ANSWER = 2000
SEPARATOR = r"[,;¶]?\s*\b(?:and|or)\b|[,;]"
NAME = re.compile(
    r"(?:\\(?:angle|triangle|overline|vec|Delta)\s*)?(?:\\?[A-Za-z]+|\{[A-Za-z]+\})'*(?:\s*_\s*(?:\{[^=]*\}|\w))?"
    r"(?:\s*\(([^()]*)\))?|[A-Za-z]{2,}[A-Za-z ]*(?: \d+)?"
)
# Closing remarks that narrow nothing, such as "for all real x" and "k ∈ Z".
REMARK = re.compile(
    r"[,;(]?\s*(?:\b(?:for (?:all|some|any|every)|where)\b(?: (?:[A-Za-z],?|is|an?|any|arbitrary|positive|real|"
    r"integers?|numbers?|constants?|∈|\\set[RZN]))+|(?<=[,;(])\s*[kmn]\s*∈\s*\\setZ)\s*\)?$"
)
NOTHING = re.compile(r"(?i)∅|⦃\s*⦄|none|(?:the )?empty set|(?:there (?:is|are) )?no (?:real )?solutions?(?: exists?)?")
MATRIX = re.compile(r"[(\[]?\s*\\begin\{([pb]?matrix|smallmatrix|array)\}(?:\{[lcr|]+\})?(.*)\\end\{\1\}\s*[)\]]?")


def equivalent(gold: str, answer: str) -> bool:
    """Raises TooCostly where no match was found but one could not be ruled out."""
    if max(len(gold), len(answer)) > LONGEST_ANSWER:
        return gold.split() == answer.split()
    gold, answer = (
        REMARK.sub("", text).strip(" ,;(") or text if REMARK.search(text) else text
        for text in (tidy(gold), tidy(answer))
    )
    calculator = Calculator()
    try:
        if any(_same(a, b, calculator) for a in readings(gold, answer) for b in readings(answer, gold)):
            return True
    except RecursionError:
        raise TooCostly from None
    if calculator.gave_up:
        raise TooCostly
    return False


def _same(gold: str, answer: str, calculator: Calculator) -> bool:
    """The first form that fits both sides decides."""
    calculator.spend(20 + (len(gold) + len(answer)) // 4)
    if squeezed(gold) == squeezed(answer):
        return True
    forms: tuple[Callable[[str, str, Calculator], bool], ...]
    forms = (_as_words, _as_regions, _as_lists, _as_relations, _as_arrays, _as_quantities)
    for form in forms:
        try:
            return form(gold, answer, calculator)
        except Unreadable:
            continue
    return False


def _as_words(gold: str, answer: str, _: Calculator) -> bool:
    if NOTHING.fullmatch(gold) or NOTHING.fullmatch(answer):
        return bool(NOTHING.fullmatch(gold) and NOTHING.fullmatch(answer))
    plain = [re.sub(r"^(?:the|an?) |[-'’.! ]", "", text.casefold()) for text in (gold, answer)]
    if all(re.fullmatch(r"[^\W\d_](?:[^\W\d_]|[-'’.! ])*", text) for text in (gold, answer)):
        if plain[0] == plain[1] and (words_in(gold) or words_in(answer)):
            return True
        if gold.isalpha() and answer.isalpha() and any(text.isupper() or is_word(text) for text in (gold, answer)):
            return False  # a word or a name such as ABC, whose letters do not commute
    raise Unreadable


def _as_regions(gold: str, answer: str, calculator: Calculator) -> bool:
    if not SIGNS_OF_A_REGION.search(gold + answer):
        raise Unreadable
    return same_region(gold, answer, calculator)


def _items(text: str) -> list[str]:
    if (member := re.fullmatch(r"[A-Za-z]\s*[∈=]\s*(⦃.*⦄)", text)) and inside(member[1], "⦃", "⦄"):
        text = member[1]
    items = []
    for item in filter(None, split(inside(text, "⦃{", "⦄}") or text, SEPARATOR)[::2]):
        items += _both_signs(item)
    return items


def _both_signs(item: str) -> list[str]:
    """Signs are taken as independent, unless a ∓ ties them together."""
    if "∓" in item:
        return [item.translate(str.maketrans("±∓", signs)) for signs in ("+-", "-+")]
    if not 0 < item.count("±") <= 4:
        return [item]
    return [signed for sign in "+-" for signed in _both_signs(item.replace("±", sign, 1))]


def _as_lists(gold: str, answer: str, calculator: Calculator) -> bool:
    golds, answers = _items(gold), _items(answer)
    if golds == [gold] and answers == [answer]:
        raise Unreadable
    # A tuple fixes the order of a bare list on the other side, and so do names that only the key gives.
    names = [[_named(item)[0] for item in items] for items in (golds, answers)]
    ordered = len(set(names[0]) - {""}) == len(golds) and not any(names[1])
    if len(golds) == 1 < len(answers) and not re.search(r"[⦃±]|\bor\b", answer) and "[" not in gold:
        golds, ordered = _coordinates(gold) or golds, True
        if len(set(names[1]) - {""}) == len(answers) and all(len(name) == 1 for name in names[1]):
            answers = sorted(answers)
    elif len(answers) == 1 < len(golds) and not re.search(r"[⦃±]|\bor\b", gold) and "[" not in answer:
        answers, ordered = _coordinates(answer) or answers, True
    if len(golds) != len(answers):
        return False
    if ordered:
        return all(_same(a, b, calculator) for a, b in zip(golds, answers, strict=True))
    for item in golds:
        match = next((other for other in answers if _same(item, other, calculator)), None)
        if match is None:
            return False
        answers.remove(match)
    return True


def _coordinates(text: str) -> list[str]:
    """The entries of `(1, 2)`, or of `(x, y) = (1, 2)` with their names."""
    text = re.sub(r"^[ABDE-Z]\s*(?=\()", "", text)  # a named point; C(n, k) is a number
    sides = [split(inside(side, "([", ")]") or "", "[,;]")[::2] for side in split(text, "=")[::2]]
    if len(sides[-1]) < 2:
        return []
    if len(sides) == 2 and len(sides[0]) == len(sides[1]):
        return [f"{name}={value}" for name, value in zip(*sides, strict=True)]
    return sides[-1]


def _named(text: str) -> tuple[str, str]:
    """The name and the value in `x = 3`, `f(x) = 2x`, `(x, y) = (1, 2)` or `Paolo: 18`."""
    name, _, value = re.sub(r"^([A-Za-z]{3,}(?: \w+)*)\s*:", r"\1=", text).replace("≈", "=", 1).partition("=")
    if re.fullmatch(r"\s*[A-Za-z]", value) and not re.fullmatch(r"[A-Za-z](?:\(.*\)|_.*)?\s*", name):
        name, value = value, name  # 5 = x
    names = _coordinates(name.strip()) or [name.strip()]
    is_name = value and all(NAME.fullmatch(each) for each in names) and not QUALIFYING.search(name)
    computes = re.match(r"\\(?:pi|sqrt|sin|cos|tan|log|ln)|e\s*$", name)
    return (name.strip(), value.strip()) if is_name and not computes else ("", text)


def _as_relations(gold: str, answer: str, calculator: Calculator) -> bool:
    (gold_name, gold_value), (name, value) = _named(gold), _named(answer)
    gold_pieces, pieces = split(gold, "[=≈<>≤≥≠]"), split(answer, "[=≈<>≤≥≠]")
    if len(gold_pieces) == len(pieces) == 1 and not gold_name and not name:
        raise Unreadable
    if gold_name and name and (renamed := _in_terms_of(gold_name, name, value)) is not None:
        return _same(gold_value, renamed, calculator)
    if gold_name and name and words_in(f"{gold_name} {name}"):
        return False
    if len(gold_pieces) == len(pieces) > 1 and _same_relation(gold_pieces, pieces, calculator):
        return True
    if not {*gold_pieces[1::2], *pieces[1::2]} <= {"=", "≈"} or (gold_name and name):
        return False
    if gold_name or name:
        return _same(gold_value, value, calculator)
    # "a + b = 7" answers a question about a + b, where "2x = 7" and "x - y = 0" are equations still to be solved.
    if len(gold_pieces) == 1 and re.fullmatch(r"(?:\\frac|[A-Za-z+*/|{}\[\] -])+", pieces[0]) and pieces[-1] != "0":
        return not QUALIFYING.search(pieces[0]) and _same(gold, "".join(pieces[2:]), calculator)
    golds, answers = _stated_values(gold_pieces, calculator), _stated_values(pieces, calculator)
    return any(_same(a, b, calculator) for a in golds for b in answers)


def _in_terms_of(gold_name: str, name: str, value: str) -> str | None:
    """The value with the key's own letter for its argument, or None if the two names mean different things."""
    gold_name, name = squeezed(gold_name), squeezed(name)
    calls = [re.fullmatch(r"([A-Za-z])\(([a-z])\)", each) for each in (gold_name, name)]
    if calls[0] and calls[1] and calls[0][1] == calls[1][1]:
        swap = {calls[0][2]: calls[1][2], calls[1][2]: calls[0][2]}
        return re.sub(r"\\[A-Za-z]+|[a-z]", lambda token: swap.get(token[0], token[0]), value)
    same_word = len(name) > 2 and gold_name.casefold() == name.casefold()
    return value if gold_name == name or same_word or {gold_name, name} == {"y", "f(x)"} else None


def _stated_values(pieces: list[str], calculator: Calculator) -> list[str]:
    """Both sides of a true `1/3 ≈ 0.33` are the answer. Of a false `3 = 5` only the end is."""
    sides = pieces[::2]
    try:
        values = [parse(side) for side in sides]
        if len(sides) > 1 and symbols_in(("", *values)):
            return sides if all(calculator.equal(values[0], other) for other in values[1:]) else []
        places = len(sides[-1].partition(".")[2])
        reals: list[Fraction] = [calculator.real(value) for value in values[: len(sides) if len(sides) > 1 else 0]]
        return sides if all(rounds_to(real, reals[-1], places) for real in reals) else sides[-1:]
    except Unreadable:
        return sides[-1:] if len(sides) == 1 or not re.search("[A-Za-z]", re.sub(r"\\\w+", "", sides[0])) else []


def _same_relation(gold: list[str], answer: list[str], calculator: Calculator) -> bool:
    gold, answer = (
        [piece.translate(MIRRORED) for piece in reversed(pieces)] if pieces[1] in ">≥" else pieces
        for pieces in (gold, answer)
    )
    if gold[1::2] != answer[1::2]:
        return False
    if all(_same(a, b, calculator) for a, b in zip(gold[::2], answer[::2], strict=True)):
        return True
    if len(gold) > 3 or words_in(" ".join(gold + answer)):
        return False
    a, b = (("-", parse(pieces[0]), parse(pieces[2])) for pieces in (gold, answer))
    return _proportional(a, b, calculator) and (gold[1] in "=≠" or calculator.real(("/", a, b)) > 0)


def _proportional(a: Expression, b: Expression, calculator: Calculator) -> bool:
    """a / b is a constant if it stays the same when every symbol takes another value."""
    others: dict[str, Expression] = {name: ("symbol", f"other {name}") for name in symbols_in(("", a, b))}
    if not others or calculator.equal(a, number(0)) or calculator.equal(b, number(0)):
        return False
    return calculator.equal(("*", a, substituted(b, others)), ("*", b, substituted(a, others)))


def _rows(text: str) -> list[list[str]]:
    if matrix := MATRIX.fullmatch(text):
        return [[cell.strip() for cell in row.split("&")] for row in matrix[2].split("¶") if row.strip()]
    entries = _coordinates(text)
    nested = [_coordinates(entry) for entry in entries]
    return nested if text.startswith("[") and all(nested) else [[entry] for entry in entries]


def _as_arrays(gold: str, answer: str, calculator: Calculator) -> bool:
    gold_rows, rows = _rows(gold), _rows(answer)
    if not gold_rows and not rows:
        raise Unreadable
    matrices = ("\\begin" in gold) + ("\\begin" in answer)
    if matrices == 1:  # a tuple stands for a row as well as for a column
        gold_rows, rows = ([[cell] for cell in each[0]] if len(each) == 1 else each for each in (gold_rows, rows))
    brackets = {(re.sub(r"^[A-Z]\s*", "", text)[:1], text[-1:]) for text in (gold, answer)}
    if not matrices and len(rows) == 2 and len(brackets) > 1:
        return False  # the brackets of a pair may be an interval's
    if [len(row) for row in gold_rows] != [len(row) for row in rows]:
        return False
    return all(_same(a, b, calculator) for a, b in zip(sum(gold_rows, []), sum(rows, []), strict=True))


def _as_quantities(gold: str, answer: str, calculator: Calculator) -> bool:
    return same_quantity(_without_lead_in(gold), _without_lead_in(answer), calculator)


def _without_lead_in(text: str) -> str:
    """`She earns 18 dollars` states 18 dollars, and `at least 18` does not."""
    lead_in = re.match(r"(?:[A-Za-z]+(?:['’]s)? )+(?=-?\s*[\d\\.])", text)
    if lead_in and is_word(lead_in[0].split()[0]) and not QUALIFYING.search(lead_in[0]):
        return text[lead_in.end() :]
    return text
