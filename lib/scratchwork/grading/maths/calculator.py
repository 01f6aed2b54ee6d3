"""Decide equality by calculating: exactly with fractions, else to many digits, and for formulas at many points."""

import functools
import math
import operator
import random
import threading
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from scratchwork.grading.maths.expressions import Expression, Unreadable, number, parts_of, substituted, symbols_in

WORK_LIMIT = 200_000  # operations, weighted by the size of their numbers
LARGEST_EXACT_BITS = 200_000
LARGEST_INEXACT_BITS = 4096
BASE_PRECISION = 256
ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
DISCRETE = {"floor", "ceil", "mod", "factorial", "double_factorial", "binom", "gcd", "lcm", "sum", "prod"}
ANALYTIC = {"sin", "cos", "tan", "cot", "sec", "csc", "sinh", "cosh", "tanh", "exp", "log"}
Point = dict[str, Any]

_thread = threading.local()


class TooCostly(Exception):
    """The numbers are too large to work out."""


def _inexact() -> Any:
    """mpmath's shared context has one precision for all threads, so each thread gets its own."""
    if not hasattr(_thread, "context"):
        import mpmath

        _thread.context = mpmath.MPContext()
    return _thread.context


class Calculator:
    """Serves one comparison, and counts its work so that the same input always ends the same way."""

    def __init__(self) -> None:
        self.work = 0
        self.gave_up = False
        self.precision = BASE_PRECISION
        self.span = 0  # the largest binary exponent, of either sign, that has been met

    def spend(self, work: int) -> None:
        self.work += work
        if self.work > WORK_LIMIT:
            raise TooCostly

    def equal(self, a: Expression, b: Expression) -> bool:
        if a == b:
            return True
        names = symbols_in(a) | symbols_in(b)
        if "base of log" in names:
            bases = [{"base of log": base} for base in (("symbol", "e"), number(10))]
            return any(self.equal(substituted(a, base), substituted(b, base)) for base in bases)
        try:
            return self._equal_at_points(a, b, names)
        except TooCostly:
            self.spend(1)
            self.gave_up = True
            return self._equal_in_parts(a, b)

    def real(self, expression: Expression) -> Fraction:
        """The value to many digits, with any symbols at a fixed positive point."""
        point = next(_points(symbols_in(expression), discrete=False))
        self.precision = BASE_PRECISION
        try:
            value = self._value(expression, point)
        except (ArithmeticError, ValueError, TypeError):
            raise Unreadable from None
        if isinstance(value, Fraction):
            return value
        if value.imag:
            raise Unreadable
        return Fraction(str(value.real))

    def _equal_in_parts(self, a: Expression, b: Expression) -> bool:
        if a[0] != b[0] or len(a) != len(b) or a[0] in ("number", "symbol"):
            return False
        orders = [b[1:], b[:0:-1]] if a[0] in "+*" else [b[1:]]
        return any(all(map(self.equal, a[1:], order)) for order in orders)

    def _equal_at_points(self, a: Expression, b: Expression, names: set[str]) -> bool:
        """Points where a side is not real count only if all are so: `ln(xy)` is `ln x + ln y` where both exist."""
        discrete = any(part[0] in DISCRETE for part in parts_of(("", a, b)))
        real: list[bool] = []
        unreal: list[bool] = []
        for point in _points(names, discrete):
            try:
                same, is_real = self._compare(a, b, point)
            except (ArithmeticError, ValueError, TypeError):
                continue
            except TooCostly:
                self.spend(1)
                if len(real) < 5:
                    raise
                continue
            if is_real and not same:
                return False
            (real if is_real else unreal).append(same)
        return len(real) >= 3 or (bool(real or unreal) and all(unreal))

    def _compare(self, a: Expression, b: Expression, point: Point) -> tuple[bool, bool]:
        self.precision, self.span = BASE_PRECISION, 0
        left, right = self._value(a, point), self._value(b, point)
        if isinstance(left, Fraction) and isinstance(right, Fraction):
            return left == right, True
        if self.span > LARGEST_INEXACT_BITS * (1 if point else 4):  # a constant is worked out only once
            raise TooCostly
        # The precision grows with the numbers met, so that no small term hides behind a large one.
        self.precision = BASE_PRECISION + 4 * self.span
        left, right = (self._rounded(self._value(side, point)) for side in (a, b))
        return self._negligible(left - right), self._negligible(left.imag) and self._negligible(right.imag)

    def _negligible(self, value: Any) -> bool:
        return not value or _inexact().mag(value) < -self.precision // 2

    def _rounded(self, value: Any) -> Any:
        context = _inexact()
        context.prec = self.precision
        return context.mpf(value.numerator) / value.denominator if isinstance(value, Fraction) else value

    def _value(self, expression: Expression, point: Point) -> Any:
        name, *operands = expression
        if name == "number":
            value = operands[0]
        elif name == "symbol":
            value = point[operands[0]] if operands[0] in point else self._constant(operands[0])
        elif name in ("sum", "prod"):
            value = self._series(expression, point)
        else:
            value = self._apply(name, [self._value(operand, point) for operand in operands])
        return self._counted(value)

    def _counted(self, value: Any) -> Any:
        if isinstance(value, Fraction):
            bits, largest = _bits(value), LARGEST_EXACT_BITS
            self.spend(1 + (bits // 1500) ** 2)
        elif _inexact().isfinite(value):
            bits, largest = abs(_inexact().mag(value)) if value else 0, 4 * LARGEST_INEXACT_BITS
            self.spend(10 + (self.precision // 1500) ** 2)
        else:
            raise ValueError("not finite")
        if bits > largest:
            raise TooCostly
        self.span = max(self.span, bits)
        return value

    def _constant(self, name: str) -> Any:
        one, context = self._rounded(Fraction(1)), _inexact()
        return one * {"e": context.e, "i": context.j, r"\pi": context.pi}[name]

    def _series(self, expression: Expression, point: Point) -> Any:
        kind, (_, index), first, last, term = expression
        total = Fraction(kind == "prod")
        for step in range(_whole(self._value(first, point)), _whole(self._value(last, point)) + 1):
            value = self._value(term, point | {index: Fraction(step)})
            total = self._counted(self._apply("+" if kind == "sum" else "*", [total, value]))
        return total

    def _apply(self, name: str, values: list[Any]) -> Any:
        exact = all(isinstance(value, Fraction) for value in values)
        if name in ("^", "root"):
            return self._power(values[0], values[1] if name == "^" else 1 / values[1])
        if name in ("factorial", "double_factorial", "binom", "gcd", "lcm"):
            return self._counting(name, values)
        if not exact or name in ANALYTIC or name.startswith("arc"):
            values = [self._rounded(value) for value in values]
        if name in ARITHMETIC:
            return ARITHMETIC[name](*values)
        if name in ("floor", "ceil"):
            return self._floor(*values) if name == "floor" else -self._floor(operator.neg(*values))
        if name in ("mod", "fractional_part"):
            dividend, divisor = values if name == "mod" else (*values, 1)
            return dividend - divisor * int(self._floor(dividend / divisor))
        if name in ("max", "min"):
            return max(values) if name == "max" else min(values)
        if name == "abs":
            return abs(*values)
        if name == "unknown":  # any function will do, so long as it obeys no common identity
            return functools.reduce(lambda total, value: (total + value + 7) ** 3 + value, values)
        if name == "infinity":
            raise ValueError("not finite")
        if name != "log" and abs(values[0]) > LARGEST_INEXACT_BITS and not name.startswith("arc"):
            raise TooCostly
        self.spend((self.precision // 200) ** 2)
        return getattr(_inexact(), name.replace("arc", "a"))(*values)

    def _floor(self, value: Any) -> Fraction:
        if isinstance(value, Fraction):
            return Fraction(math.floor(value))
        nearest = _inexact().nint(value)
        return Fraction(int(nearest if self._negligible(value - nearest) else _inexact().floor(value)))

    def _power(self, base: Any, exponent: Any) -> Any:
        if isinstance(base, Fraction) and isinstance(exponent, Fraction) and exponent.denominator == 1:
            if base not in (-1, 0, 1) and abs(exponent) * (_bits(base) - 1) > LARGEST_EXACT_BITS:
                raise TooCostly
            return base**exponent
        if abs(exponent) > 4 * LARGEST_INEXACT_BITS:
            raise TooCostly
        if not isinstance(exponent, Fraction) or exponent.denominator > 2:  # this takes a logarithm
            self.spend((self.precision // 200) ** 2)
        base = self._rounded(base)
        if isinstance(exponent, Fraction) and exponent.denominator % 2 and not base.imag and base.real < 0:
            return (-1) ** (exponent.numerator % 2) * (-base) ** self._rounded(exponent)  # the real odd root
        return base ** self._rounded(exponent)

    def _counting(self, name: str, values: list[Any]) -> Any:
        if name == "factorial" and isinstance(values[0], Fraction) and values[0].denominator > 1:
            if abs(values[0]) > 100 or self.precision > 2000:
                raise TooCostly
            self.spend(500)
            return _inexact().factorial(self._rounded(values[0]))
        whole = [_whole(value) for value in values]
        if name in ("gcd", "lcm"):
            return Fraction(getattr(math, name)(*whole))
        factors = min(whole[1], whole[0] - whole[1]) if name == "binom" and len(whole) == 2 else whole[0]
        if factors * whole[0].bit_length() > LARGEST_EXACT_BITS:
            raise TooCostly
        if name == "double_factorial":
            return Fraction(math.prod(range(whole[0], 0, -2)))
        return Fraction(math.comb(*whole) if name == "binom" else math.factorial(*whole))


def _bits(value: Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())


def _whole(value: Any) -> int:
    if value != int(value):
        raise ValueError("not a whole number")
    return int(value)


def _points(names: set[str], discrete: bool) -> Iterator[Point]:
    """By custom k, m and n are counts. Beside floors or factorials, so is any letter but x, y, z and t."""
    counts = {name for name in names if name in ("k", "m", "n") or (discrete and name not in ("x", "y", "z", "t"))}
    for index in range(1 if not names else 48 if discrete else 24):
        yield {name: _coordinate(name, index, name in counts) for name in names}


@functools.lru_cache(maxsize=4096)
def _coordinate(name: str, index: int, is_count: bool) -> Fraction:
    draw = random.Random(f"{name}:{index}")
    if is_count:
        return Fraction(2 + int(draw.random() * (200 if index % 8 == 7 else 30)))
    size = Fraction(1 + int(draw.random() * 1008), 1009) * (1, 3, 10, 200)[index % 4]
    return -size if index >= 12 and draw.random() < 0.6 else size
