"""Figures with two numeric axes: curves, scatter plots and trees."""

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
from scratchwork.publish.charts.series import Columns, listed, looks, plottable, split, title
from scratchwork.publish.charts.sheets import GAP, Panel, Sheet, Strip, in_runs, label_side
from scratchwork.publish.lettering import USUAL, height, width, wrap
from scratchwork.publish.style import Style

DASHES: tuple[Any, ...] = ("-", "--", ":", "-.", (0, (5, 1, 1, 1, 1, 1)), (0, (7, 3)))
MOST_VECTOR_DOTS = 2000  # more make a PDF slow to open


class _Plane(NamedTuple):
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
        _Plane(partial(draw, part=part), across, up, title(style, key))
        for key, part in split(style, frame, panels).items()
    ]
    legend = {title(style, key): Line2D([], [], **each) for key, each in look.items() if key}
    legend |= {title(style, key): Line2D([], [], color="#333333", linestyle=each) for key, each in dash.items() if key}
    return _pages(style, shown, legend, note)


def scatter(
    style: Style,
    frame: pd.DataFrame,
    x: str,
    y: Mapping[str, Axis | str],
    *,
    hue: Columns = None,
    panels: Columns = None,
    x_axis: Axis | str | None = None,
    guides: Mapping[str, tuple[ArrayLike, ArrayLike]] | None = None,
    colours: Mapping[str, str] | None = None,
    note: str = "",
) -> list[Figure]:
    """A dot for each row, in a panel for each column that `y` names. `guides` are named lines, as (xs, ys)."""
    frame = plottable(frame, [x, *y], [hue, panels], once=False)
    if frame.empty or not len(frame := frame.dropna(subset=list(y), how="all")):
        return []
    look = looks(style, list(split(style, frame, hue)), colours)
    rules: dict[str, dict[str, Any]] = {
        name: {"color": "#222222", "linewidth": 0.8, "linestyle": dash}
        for name, dash in zip(guides or {}, cycle(DASHES), strict=False)
    }

    def draw(ax: Axes, part: pd.DataFrame, column: str) -> None:
        dots: dict[str, Any] = {"markersize": 2.5, "alpha": 0.6, "mew": 0.4, "rasterized": len(part) > MOST_VECTOR_DOTS}
        for key, own in split(style, part, hue).items():
            ax.plot(own[x], own[column], linestyle="", **(look[key] | dots))
        for name, line in (guides or {}).items():
            ax.plot(*line, **rules[name])

    across = Scale(as_axis(x_axis, x), frame[x])
    ups = {column: Scale(as_axis(axis, column), frame[column]) for column, axis in y.items()}
    shown = [
        _Plane(partial(draw, part=part, column=column), across, ups[column], title(style, key))
        for key, part in split(style, frame, panels).items()
        for column in y
        if part[column].notna().any()
    ]
    legend = {title(style, key): Line2D([], [], linestyle="", **each) for key, each in look.items() if key}
    return _pages(style, shown, legend | {name: Line2D([], [], **rule) for name, rule in rules.items()}, note)


def trees(
    style: Style,
    frame: pd.DataFrame,
    tree: str,
    panels: Columns,
    *,
    detail: str | None = None,
    sketch: str | None = None,
    note: str = "",
) -> list[Figure]:
    """A panel for each row, whose column `tree` holds what `build_tree` returns.

    The column `detail` is a second line of title, and `sketch` holds a list of the words of each step.
    """
    from scratchwork.measures.trees import tree_shape  # these bring networkx, which only trees need
    from scratchwork.publish.trace_views import draw_tree, step_names

    if frame.empty:
        return []
    frame = plottable(frame.assign(_depth=[tree_shape(each).depth for each in frame[tree]]), ["_depth"], [panels])
    scales: dict[tuple[str, ...], Scale] = {}  # trees with the same steps share an axis
    shown = []
    for key, row in split(style, frame, panels).items():
        words = tuple(row[sketch].iloc[0]) if sketch and isinstance(row[sketch].iloc[0], list | tuple) else ()
        axis = Axis("step", "count", (0, 1, len(words)), ticks=step_names(words, 0.25 * style.width))
        steps = scales.setdefault(words, Scale(axis, frame["_depth"]))
        name = title(style, key) + (f"\n{row[detail].iloc[0]}" if detail else "")
        colour = style.colour(row[listed(panels)[0]].iloc[0])
        shown.append(_Plane(partial(draw_tree, row[tree].iloc[0], colour=colour), None, steps, name))
    return _pages(style, shown, {}, note, min(max(1.2, 0.24 * max(each.high for each in scales.values())), 4))


def _pages(
    style: Style, planes: Sequence[_Plane], legend: Mapping[str, Artist], note: str, tall: float = 0
) -> list[Figure]:
    tall = tall or (1.7 if len(planes) < 3 else 1.4)
    ticks = max(width(label) for plane in planes for label in ["0", *plane.y.ticks(tall, level=False).values()]) + 0.13
    left = ticks + 1.1 * max(height(wrap(plane.y.axis.label, tall + 0.2, USUAL)) for plane in planes)
    shared = all(plane.y is planes[0].y for plane in planes)
    gap = GAP if shared else left + 0.15
    sheet = Sheet(style, len(planes), 1.0 if style.narrow else 1.3, left, gap, legend, note, most_width=4.2)

    def draw(ax: Axes, plane: _Plane, named: bool) -> None:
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
