"""Figures with two numeric axes: curves and scatter plots."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import cycle
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from scratchwork.publish.charts.scales import Axis, Scale, as_axis
from scratchwork.publish.charts.series import Columns, looks, plottable, split, title
from scratchwork.publish.charts.sheets import GAP, Panel, Sheet, Strip, in_runs, label_side
from scratchwork.publish.lettering import USUAL, height, width, wrap
from scratchwork.publish.style import INK, Style, nth_marker
from scratchwork.records import StudyError

DASHES: tuple[Any, ...] = ("-", "--", ":", "-.", (0, (5, 1, 1, 1, 1, 1)), (0, (7, 3)))
MOST_VECTOR_DOTS = 2000  # more make a PDF slow to open


class Plane(NamedTuple):
    draw: Callable[[Axes], None]
    x: Scale | None
    y: Scale
    title: str


def curves(
    style: Style,
    frame: pd.DataFrame,
    x: str,
    y: str,
    *,
    hue: Columns = None,
    dashes: Columns = None,
    panels: Columns = None,
    x_axis: Axis | str | None = None,
    y_axis: Axis | str | None = None,
    low: str | None = "low",
    high: str | None = "high",
    colours: Mapping[str, str] | None = None,
    note: str = "",
) -> list[Figure]:
    """A line for each `hue` and kind of `dashes`, in a band from `low` to `high`. All panels share their scales."""
    numbers = [y, low, high] if low and high else [y]
    frame = plottable(frame, [*numbers, x], [x, hue, dashes, panels])
    if frame.empty:
        return []
    look = looks(style, list(split(style, frame, hue)), colours)
    dash = dict(zip(split(style, frame, dashes), cycle(DASHES), strict=False))

    def draw(ax: Axes, part: pd.DataFrame) -> None:
        for key, own in split(style, part, hue).items():
            for kind, curve in split(style, own.sort_values(x, kind="stable"), dashes).items():
                every = 1 + len(curve) // 13
                ax.plot(curve[x], curve[y], linestyle=dash[kind], markersize=3, markevery=every, **look[key])
                if len(numbers) > 1 and len(curve) > 1:
                    ax.fill_between(
                        curve[x], curve[low], curve[high], color=look[key]["color"], alpha=0.15, linewidth=0
                    )
                elif len(numbers) > 1:
                    ax.vlines(curve[x], curve[low], curve[high], color=look[key]["color"])
        ax.grid(axis="y")

    across, up = Scale(as_axis(x_axis, x), frame[x]), Scale(as_axis(y_axis, y), frame[numbers])
    shown = [
        Plane(partial(draw, part=part), across, up, title(style, key))
        for key, part in split(style, frame, panels).items()
    ]
    legend = {title(style, key): Line2D([], [], **each) for key, each in look.items() if key}
    legend |= {title(style, key): Line2D([], [], color=INK, linestyle=each) for key, each in dash.items() if key}
    return plane_pages(style, shown, legend, note)


def scatter(
    style: Style,
    frame: pd.DataFrame,
    x: str,
    y: Mapping[str, Axis | str],
    *,
    hue: Columns = None,
    shapes: Columns = None,
    panels: Columns = None,
    x_axis: Axis | str | None = None,
    ends: Sequence[str] = (),
    guides: Mapping[str, tuple[ArrayLike, ArrayLike]] | None = None,
    colours: Mapping[str, str] | None = None,
    note: str = "",
) -> list[Figure]:
    """A dot for each row, in a panel for each column that `y` names. `guides` are named lines, as (xs, ys).

    `shapes` picks each dot's marker. `ends` names the columns of its error bars: x low, x high, y low and y high.
    """
    if ends and (len(ends), len(y)) != (4, 1):
        raise StudyError("Error bars take one column in `y`, and four in `ends`: x low, x high, y low and y high.")
    frame = plottable(frame, [x, *y, *ends], [hue, shapes, panels], once=False)
    if frame.empty or not len(frame := frame.dropna(subset=list(y), how="all")):
        return []
    look = looks(style, list(split(style, frame, hue)), colours)
    look = {key: each | nth_marker(0) if shapes else each for key, each in look.items()}
    shape = {key: nth_marker(place) if key else {} for place, key in enumerate(split(style, frame, shapes))}
    dash = dict(zip(guides or {}, cycle(DASHES), strict=False))

    def draw(ax: Axes, part: pd.DataFrame, column: str) -> None:
        cloud = {"markersize": 2.5, "alpha": 0.6, "mew": 0.4, "rasterized": len(part) > MOST_VECTOR_DOTS}
        for key, own in split(style, part, hue).items():
            if ends:
                ax.hlines(own[column], own[ends[0]], own[ends[1]], color=look[key]["color"], linewidth=0.6)
                ax.vlines(own[x], own[ends[2]], own[ends[3]], color=look[key]["color"], linewidth=0.6)
            for kind, dots in split(style, own, shapes).items():
                ax.plot(
                    dots[x], dots[column], linestyle="", **look[key] | shape[kind] | ({} if ends or shapes else cloud)
                )
        for name, line in (guides or {}).items():
            ax.plot(*line, color=INK, linewidth=0.8, linestyle=dash[name])

    across = Scale(as_axis(x_axis, x), frame[[x, *ends[:2]]])
    ups = {column: Scale(as_axis(axis, column), frame[[column, *ends[2:]]]) for column, axis in y.items()}
    shown = [
        Plane(partial(draw, part=part, column=column), across, ups[column], title(style, key))
        for key, part in split(style, frame, panels).items()
        for column in y
        if part[column].notna().any()
    ]
    legend = {title(style, key): Line2D([], [], linestyle="", **each) for key, each in look.items() if key}
    legend |= {title(style, key): Line2D([], [], linestyle="", color=INK, **each) for key, each in shape.items() if key}
    legend |= {name: Line2D([], [], color=INK, linewidth=0.8, linestyle=each) for name, each in dash.items()}
    return plane_pages(style, shown, legend, note)


def plane_pages(
    style: Style, planes: Sequence[Plane], legend: Mapping[str, Artist], note: str, tall: float = 0
) -> list[Figure]:
    tall = tall or (1.7 if len(planes) < 3 else 1.4)
    ticks = max(width(label) for plane in planes for label in ["0", *plane.y.ticks(tall, level=False).values()]) + 0.13
    left = ticks + 1.1 * max(height(wrap(plane.y.axis.label, tall + 0.2, USUAL)) for plane in planes)
    shared = all(plane.y.axis == planes[0].y.axis and plane.y.high == planes[0].y.high for plane in planes)
    gap = GAP if shared else left + 0.15
    sheet = Sheet(style, len(planes), 1.0 if style.narrow else 1.3, left, gap, legend, note, most_width=4.2)

    def draw(ax: Axes, plane: Plane, named: bool) -> None:
        plane.draw(ax)
        plane.y.apply(ax, tall, level=False)
        if plane.x:
            plane.x.apply(ax, sheet.panel_width, level=True)
        else:
            ax.invert_yaxis()  # a tree grows down
        ax.tick_params(labelleft=named)
        label_side(ax, plane.y.axis.label if named else "", ticks)

    strips = []
    for line in in_runs(planes, sheet.columns):
        drawn = [
            Panel(
                partial(draw, plane=each, named=each is line[0] or not shared),
                each.title,
                each.x.axis.label if each.x else "",
            )
            for each in line
        ]
        strips.append(Strip(drawn, tall) if line[0].x else Strip(drawn, tall, below=0.05))
    return sheet.pages(strips)
