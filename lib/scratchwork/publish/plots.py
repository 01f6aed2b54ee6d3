"""The one plot that seaborn lacks: estimates with intervals that were computed beforehand."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from scratchwork.publish.style import Style

MARKERS = "osD^vP<>Xph*"


def interval_plot(
    ax: Axes, frame: pd.DataFrame, x: str, y: str, hue: str, style: Style, rows: Sequence[str] | None = None
) -> None:
    """A row for each `y`, and in it a dot at `x` with a line from `low` to `high` for each `hue`."""
    rows, hues = list(rows or style.ordered(frame[y])), style.ordered(frame[hue])
    for place, name in enumerate(hues):
        part = frame[frame[hue] == name]
        heights = part[y].map(rows.index).astype(float) + (place - (len(hues) - 1) / 2) * 0.75 / len(hues)
        ax.hlines(heights, part["low"], part["high"], color=style.colour(name))
        marker = MARKERS[style.place(name) % len(MARKERS)]
        ax.plot(part[x], heights, marker, color=style.colour(name), label=style.label(name), clip_on=False)
    for boundary in range(len(rows) - 1):
        ax.axhline(boundary + 0.5, color="#E4E4E4", linewidth=0.5)
    ax.set_yticks(range(len(rows)), [style.label(row) for row in rows])
    ax.set_ylim(len(rows) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.grid(axis="x")


def shared_legend(figure: Figure, style: Style, title: str | None = None) -> None:
    """One legend above all panels, with each name once."""
    found = {label: mark for ax in figure.axes for mark, label in zip(*ax.get_legend_handles_labels(), strict=True)}
    if found:
        longest = max(len(line) for label in found for line in label.splitlines())
        columns = max(1, min(len(found), int(style.width / (0.45 + 0.06 * longest))))
        figure.legend(found.values(), found, loc="outside upper center", ncols=columns, title=title, columnspacing=1.2)
