"""Parse tidied LaTeX or plain text into a tree, whole or not at all.

The parser under math-verify is not used, since it misreads without a word: `2(3)` as 5, `x^T` as x, `5!!` as (5!)!.
"""

import functools
import re
from fractions import Fraction
from typing import Any

from scratchwork.grading.maths.notation import FUNCTIONS, GREEK

Expression = tuple[Any, ...]  # an operation's name, then its operands

TOKEN = re.compile(r"\d*\.\d+|\d+|\\[A-Za-z]+|\S")
REPEATING = re.compile(r"(\d*)\.(\d*)\s*(?:\\(?:overline|dot)\s*(?:\{(\d+)\}|(\d))|\((\d+)\)|(\d{1,6}?)\6{2,}\.\.\.)")
MIXED = re.compile(
    r"(?<![\d.^_/])(\d+)(?:\s*\\frac\s*(?:\{\s*(\d+)\s*\}|(\d))\s*(?:\{\s*(\d+)\s*\}|(\d))| (\d+)/(\d+))"
)
BRACKETS = {"(": ")", "[": "]", "{": "}", "⦃": "⦄", "⌊": "⌋", "⌈": "⌉", "|": "|"}
BRACKET_FUNCTIONS = {"⌊": "floor", "⌈": "ceil", "|": "abs", "⦃": "fractional_part"}
INFIX = {r"\over": "/", r"\choose": "binom"}
SYMBOLS = {f"\\{name}" for name in (*GREEK.values(), "ell")}


class Unreadable(Exception):
    """The text is not of the form that was tried."""


def number(value: int | str | Fraction) -> Expression:
    return ("number", Fraction(value))


@functools.lru_cache(maxsize=4096)
def parse(text: str) -> Expression:
    parser = _Parser(TOKEN.findall(MIXED.sub(_mixed_number, REPEATING.sub(_repeating_decimal, text))))
    expression = parser.fraction()
    if parser.ahead:
        raise Unreadable
    return expression


def symbols_in(expression: Expression) -> set[str]:
    return {part[1] for part in parts_of(expression) if part[0] == "symbol"} - {"e", "i", r"\pi"}


def parts_of(expression: Expression) -> list[Expression]:
    return [expression, *(part for inner in expression[1:] if isinstance(inner, tuple) for part in parts_of(inner))]


def substituted(expression: Expression, values: dict[str, Expression]) -> Expression:
    if expression[0] == "symbol":
        return values.get(expression[1], expression)
    return tuple(substituted(inner, values) if isinstance(inner, tuple) else inner for inner in expression)


def _repeating_decimal(found: re.Match[str]) -> str:
    whole, fixed, cycle = found[1] or "0", found[2], next(filter(None, found.groups()[2:]))
    return f"({whole}.{fixed}0+{cycle}/{'9' * len(cycle)}{'0' * len(fixed)})"


def _mixed_number(found: re.Match[str]) -> str:
    whole, top, bottom = filter(None, found.groups())
    before = found.string[: found.start()].rstrip()
    is_mixed = int(top) < int(bottom) and not re.search(r"\\[a-z]+$", before)
    return f"({whole}+{top}/{bottom})" if is_mixed else found[0]


class _Parser:
    """Recursive descent, with one method for each level of precedence, the loosest first."""

    def __init__(self, tokens: list[str]) -> None:
        self.tokens = tokens[::-1]
        self.open: list[str] = []

    @property
    def ahead(self) -> str:
        return self.tokens[-1] if self.tokens else ""

    def take(self, *wanted: str) -> str:
        return self.tokens.pop() if self.ahead in wanted else ""

    def expect(self, wanted: str) -> None:
        if not self.take(wanted):
            raise Unreadable

    def fraction(self) -> Expression:
        left = self.sum()
        return (INFIX[infix], left, self.sum()) if (infix := self.take(*INFIX)) else left

    def sum(self) -> Expression:
        total = self.product()
        while sign := self.take("+", "-"):
            total = (sign, total, self.product())
        return total

    def product(self) -> Expression:
        total = self.signed()
        while True:
            if operator := self.take("*", "/"):
                total = (operator, total, self.signed())
            elif self.take(r"\bmod"):
                total = ("mod", total, self.signed())
            elif self.starts_factor():
                if total[0] == "number" and self.ahead[-1].isdigit():
                    raise Unreadable
                total = ("*", total, self.power())
            else:
                return total

    def starts_factor(self) -> bool:
        if self.ahead == "|":
            return self.open[-1:] != ["|"]
        return self.ahead in BRACKETS or (self.ahead[-1:].isalnum() and self.ahead not in (*INFIX, r"\bmod"))

    def signed(self) -> Expression:
        if sign := self.take("+", "-"):
            return self.signed() if sign == "+" else ("-", number(0), self.signed())
        return self.power()

    def power(self) -> Expression:
        base = self.atom()
        while mark := self.take("^", "!", "°", "%"):
            if mark == "^":
                base = ("^", base, self.exponent())
            elif mark == "!":
                base = ("double_factorial" if self.take("!") else "factorial", base)
            else:
                base = ("*", base, parse(r"\pi/180" if mark == "°" else "1/100"))
        return base

    def exponent(self) -> Expression:
        if self.take("-"):
            return ("-", number(0), self.exponent())
        base = self.group() if self.ahead in BRACKETS else self.atom(applies=False)
        return ("^", base, self.exponent()) if self.take("^") else base

    def argument(self) -> Expression:
        """As TeX reads it: without braces, one digit."""
        if self.ahead.isdigit() and len(digits := self.ahead) > 1:
            self.tokens[-1:] = [digits[1:], digits[0]]
        return self.atom(applies=False)

    def group(self) -> Expression:
        opening, (inner, *more) = self.ahead, self.listed()
        if more:
            raise Unreadable
        return (BRACKET_FUNCTIONS[opening], inner) if opening in BRACKET_FUNCTIONS else inner

    def listed(self) -> list[Expression]:
        if not (opening := self.take(*BRACKETS)):
            raise Unreadable
        self.open.append(opening)
        items = [self.fraction()]
        while self.take(","):
            items.append(self.fraction())
        self.expect(BRACKETS[self.open.pop()])
        return items

    def atom(self, applies: bool = True) -> Expression:
        if self.ahead in BRACKETS:
            return self.group()
        token = self.take(self.ahead) if self.tokens else ""
        if re.fullmatch(r"[0-9.]*[0-9]", token):
            return number(token)
        if token == "∞":
            return ("infinity",)
        if token in (r"\frac", r"\binom"):
            name = "/" if token == r"\frac" else "binom"
            plain_call = name == "binom" and self.ahead == "("
            return (name, *self.listed()) if plain_call else (name, self.argument(), self.argument())
        if token == r"\sqrt":
            degree = self.group() if self.ahead == "[" else number(2)
            return ("root", self.atom(applies=False), degree)
        if token in (r"\sum", r"\prod"):
            return self.series(token[1:])
        if token[:1] == "\\" and token[1:] in FUNCTIONS:
            return self.function(token[1:])
        if token in SYMBOLS or re.fullmatch(r"[A-Za-z]", token):
            return self.symbol(token, applies)
        raise Unreadable

    def symbol(self, name: str, applies: bool) -> Expression:
        if self.take("_"):
            name += f"_{self.argument()}"
        while self.take("'"):
            name += "'"
        if not applies or self.ahead != "(":
            return ("symbol", name)
        if name == r"\Gamma":
            return ("factorial", ("-", self.group(), number(1)))
        if name.rstrip("'") in ("f", "g", r"\phi", r"\zeta", r"\sigma", r"\tau"):
            return ("unknown", ("symbol", name), *self.listed())
        if name == "C" and self.tokens[-3:-2] == [","]:
            return ("binom", *self.listed())
        return ("symbol", name)

    def series(self, kind: str) -> Expression:
        self.expect("_")
        self.expect("{")
        index = self.atom(applies=False)
        self.expect("=")
        first = self.sum()
        self.expect("}")
        self.expect("^")
        return (kind, index, first, self.argument(), self.product())

    def function(self, name: str) -> Expression:
        base = {"ln": ("symbol", "e"), "lg": number(10), "log": ("symbol", "base of log")}.get(name)
        if name == "log" and self.take("_"):
            base = self.atom() if self.ahead == "10" else self.argument()
        power = self.exponent() if self.take("^") else None
        if power == ("-", number(0), number(1)) and f"arc{name}" in FUNCTIONS:
            name, power = f"arc{name}", None
        arguments = self.listed() if self.ahead in ("(", "{", "[", "⦃") else [self.bare_argument()]
        call = ("log", *arguments, base) if base else (name, *arguments)
        return ("^", call, power) if power else call

    def bare_argument(self) -> Expression:
        """In `sin 2x cos x`, the first argument ends where the next function starts."""
        total = self.signed()
        while self.starts_factor() and self.ahead[1:] not in FUNCTIONS and self.ahead != "(":
            total = ("*", total, self.power())
        return total
