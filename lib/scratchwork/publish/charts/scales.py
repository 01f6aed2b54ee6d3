"""Numeric axes, with as many ticks as their length has room for."""

import math
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullLocator
from numpy.typing import ArrayLike

from scratchwork.publish import lettering

PAD = 0.04  # of the range, so that a marker at either end is whole
OVERHANG = 0.13  # inches by which a tick's label may pass the end of a level axis


class Axis(NamedTuple):
    """`percent` prints a share as 0% to 100%, and `points` a difference of shares. `count` has whole ticks."""

    label: str = ""
    unit: Literal["", "percent", "points", "count"] = ""
    limits: tuple[float, ...] = ()  # values that the axis must reach; it always holds all the data too
    log: bool = False
    line: float | None = None  # a rule across the panel, as at zero
    band: tuple[float, float] | None = None  # a shaded range, as of a margin
    ticks: Mapping[float, str] | None = None


def as_axis(axis: Axis | str | None, column: object) -> Axis:
    return axis if isinstance(axis, Axis) else Axis(spaced(column) if axis is None else axis)


def spaced(column: object) -> str:
    return str(column).replace("_", " ")


class Scale:
    """An axis fitted to its values."""

    def __init__(self, axis: Axis, values: ArrayLike) -> None:
        limits = axis.limits or ((0, 1) if axis.unit == "percent" else ())
        marks = [*limits, *(axis.band or ()), *([] if axis.line is None else [axis.line])]
        held = np.concatenate([np.asarray(values, dtype=float).ravel(), marks])
        held = held[np.isfinite(held)]
        low, high = (held.min(), held.max()) if len(held) else (0, 1)
        self.axis, self.log = axis, axis.log and low > 0
        if self.log:
            low, high = math.log10(low), math.log10(high)
        least = 0.7 if self.log else 1 if axis.unit == "count" else 0 if high > low else abs(low) / 5 or 0.2
        spare = max(least - (high - low), 0) / 2
        pad = spare + PAD * (high - low + 2 * spare)
        self.low, self.high = low - pad, high + pad

    def ticks(self, length: float, level: bool) -> dict[float, str]:
        """The fullest set of round values whose labels keep apart."""
        sets = []
        for candidate in [self.axis.ticks] if self.axis.ticks else self._candidates():
            placed = []
            for value, label in sorted(candidate.items()):
                at = length * ((math.log10(value) if self.log else value) - self.low) / (self.high - self.low)
                half = (lettering.width(label) if level else lettering.LINE) / 2
                if 0 <= at <= length and half - OVERHANG <= at <= length - half + OVERHANG:
                    placed.append((at - half, at + half, value, label))
            sets.append(placed)
        thinned = [placed[::step] for step in (1, 2, 3, 4, 6, 12) for placed in sets]
        apart = (ticks for ticks in thinned if all(right[0] - left[1] >= 0.09 for left, right in pairwise(ticks)))
        return {value: label for *_, value, label in next((ticks for ticks in apart if len(ticks) > 1), sets[0][:1])}

    def apply(self, ax: Axes, length: float, level: bool) -> None:
        side, ticks = "x" if level else "y", self.ticks(length, level)
        if self.log:
            ax.set(**{f"{side}scale": "log"})
        along = ax.xaxis if level else ax.yaxis
        along.set_ticks(list(ticks), list(ticks.values()))
        along.set_minor_locator(NullLocator())
        ax.set(**{f"{side}lim": (10**self.low, 10**self.high) if self.log else (self.low, self.high)})
        if self.axis.band:
            (ax.axvspan if level else ax.axhspan)(*self.axis.band, color="#009E73", alpha=0.12, linewidth=0)
        if self.axis.line is not None:
            (ax.axvline if level else ax.axhline)(self.axis.line, color="#777777", linewidth=0.6, zorder=1)

    def _candidates(self) -> Iterator[dict[float, str]]:
        if self.log:
            decades = range(math.floor(self.low), math.ceil(self.high) + 1)
            sets = [[lead * 10.0**power for power in decades for lead in leads] for leads in ((1, 2, 5), (1, 3))]
            sets += [[10.0**power for power in decades if power % step == 0] for step in (1, 2, 3, 6)]
        else:
            locators = (MaxNLocator(n, steps=[1, 2, 5, 10], integer=self.axis.unit == "count") for n in (6, 4, 3, 2, 1))
            sets = [list(locator.tick_values(self.low, self.high)) for locator in locators]
        for values in sets:
            yield {value: spell(value, self.axis.unit) for value in values}


def spell(value: float, unit: str) -> str:
    value = round(value, 12)
    if unit == "percent":
        return f"{100 * value:zg}%"
    if unit == "points":
        return f"{100 * value:+g}".replace("-", "−") if value else "0"
    size, prefix = next((step for step in ((1e9, "G"), (1e6, "M"), (1e3, "k")) if abs(value) >= step[0]), (1, ""))
    return f"{value / size:zg}{prefix}".replace("-", "−")
