"""Figures with a named row for each model, condition or arm."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from scratchwork.publish.charts.scales import Axis, Scale, as_axis, spaced
from scratchwork.publish.charts.series import Columns, Key, listed, looks, plottable, split, title
from scratchwork.publish.charts.sheets import Panel, RowNames, Sheet, Strip, in_runs
from scratchwork.publish.style import INK, Style

DOT = 0.065  # inches between the dots of one row
BAR = 0.85  # of a row's height
OPEN: dict[str, Any] = {"linestyle": "", "marker": "o", "markersize": 5.5, "markerfacecolor": "white", "mew": 0.8}
DASHED: dict[str, Any] = {"linestyle": "--", "linewidth": 0.8, "color": INK}


class _RowPanel(NamedTuple):
    """`draw` gets the part of `frame` that lies in the panel, with each row's place in the column `_y`."""

    frame: pd.DataFrame
    draw: Callable[[Axes, pd.DataFrame], None]
    scale: Scale
    title: str = ""


def intervals(
    style: Style,
    frame: pd.DataFrame,
    value: str,
    rows: Columns,
    *,
    hue: Columns = None,
    panels: Columns = None,
    sections: Columns = None,
    axis: Axis | str | Mapping[str, Axis | str] | None = None,
    low: str | None = "low",
    high: str | None = "high",
    start: str | None = None,
    lines: str | None = None,
    colours: Mapping[str, str] | None = None,
    note: str = "",
) -> list[Figure]:
    """A dot at `value` and a line from `low` to `high`, for each `hue` in each of the `rows`.

    `panels` lie side by side and share their rows. `sections` lie one under another, each with its own rows.
    An `axis` for each panel, by name, chooses and orders the panels, and gives each its own scale.
    An open circle at `start` is joined to the dot, and a dashed line crosses each panel at its value of `lines`.
    """
    numbers = [column for column in (value, low and high, high and low, start, lines) if column]
    frame = plottable(frame, numbers, [rows, hue, panels, sections])
    if isinstance(axis, Mapping) and len(frame):
        frame = frame[frame[listed(panels)[0]].isin(list(axis))]
    if frame.empty:
        return []
    look = looks(style, list(split(style, frame, hue)), colours)
    place = [column for columns in (rows, panels, sections) for column in listed(columns)]
    # Hues that never meet in a row, such as verdicts, all stay on its middle line.
    dodged = bool(frame.duplicated(place).any())

    def draw(ax: Axes, part: pd.DataFrame) -> None:
        for key, own in split(style, part, hue).items():
            y = own["_y"] + (0.7 * ((list(look).index(key) + 0.5) / len(look) - 0.5) if dodged else 0)
            if start:
                ax.hlines(y, own[start], own[value], color=look[key]["color"], linewidth=3, alpha=0.25)
                ax.plot(own[start], y, color=look[key]["color"], **OPEN)
            if low and high:
                ax.hlines(y, own[low], own[high], color=look[key]["color"])
            ax.plot(own[value], y, linestyle="", clip_on=False, **look[key])
        for at in part[lines].dropna().unique() if lines else ():
            ax.axvline(at, **DASHED)
        for row in range(1, round(max(ax.get_ylim()) + 0.5), 2):
            ax.axhspan(row - 0.5, row + 0.5, color="black", alpha=0.045, linewidth=0)
        ax.grid(axis="x")

    parts = split(style, frame, panels)
    if isinstance(axis, Mapping):
        shown = [
            _RowPanel(part, draw, Scale(as_axis(axis[name], name), part[numbers]), title(style, key[1:]))
            for name in axis
            for key, part in parts.items()
            if key[0] == name
        ]
    else:
        scale = Scale(as_axis(axis, value), frame[numbers])
        shown = [_RowPanel(part, draw, scale, title(style, key)) for key, part in parts.items()]
    legend = {title(style, key) or spaced(value): Line2D([], [], **each) for key, each in look.items() if key or start}
    for column, mark in ((start, OPEN | {"color": INK}), (lines, DASHED)):
        if column and frame[column].notna().any():
            legend[spaced(column)] = Line2D([], [], **mark)
    least = 0.1 + DOT * (len(look) if dodged else 2)
    return _pages(style, frame, rows, sections, shown, least, legend, note)


def distributions(
    style: Style,
    frame: pd.DataFrame,
    values: Mapping[str, Axis | str],
    rows: Columns,
    *,
    hue: Columns = None,
    sections: Columns = None,
    note: str = "",
) -> list[Figure]:
    """The median and quartiles of each column in `values`, from a frame with a row for each observation."""
    keys = list(dict.fromkeys([*listed(rows), *listed(hue), *listed(sections)]))
    parts = []
    for column in values:
        if len(known := plottable(frame, [column], [keys], once=False)):
            groups = known.groupby(keys, observed=True, sort=False, dropna=False)[column]
            ends = {"_middle": groups.median(), "low": groups.quantile(0.25), "high": groups.quantile(0.75)}
            parts.append(pd.DataFrame(ends).reset_index().assign(_measure=column))
    summary = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()
    return intervals(
        style, summary, "_middle", rows, hue=hue, panels="_measure", sections=sections, axis=values, note=note
    )


def shares(
    style: Style,
    frame: pd.DataFrame,
    value: str,
    rows: Columns,
    parts: str,
    *,
    panels: Columns = None,
    sections: Columns = None,
    label: str = "share",
    profile: pd.DataFrame | None = None,
    along: str = "tenth",
    profile_label: str = "position in trace",
    colours: Mapping[str, str] | None = None,
    note: str = "",
) -> list[Figure]:
    """A bar in each row, stacked from the share of each of its `parts`.

    `profile` has the same columns and `along` too. It adds a panel that shows how the shares change from start to end.
    """
    frame = plottable(frame, [value], [rows, parts, panels, sections])
    if frame.empty:
        return []
    changing = plottable(pd.DataFrame() if profile is None else profile, [value], [rows, parts, sections, along])
    names = dict.fromkeys([*split(style, frame, parts), *(split(style, changing, parts) if len(changing) else ())])
    fill = {key[0]: look["color"] for key, look in looks(style, list(names), colours).items()}

    def grid(part: pd.DataFrame, index: str) -> pd.DataFrame:
        return part.pivot(index=index, columns=parts, values=value).reindex(columns=list(fill)).fillna(0)

    def bars(ax: Axes, part: pd.DataFrame) -> None:
        widths = grid(part, "_y")
        for name, starts in (widths.cumsum(axis=1) - widths).items():
            ax.barh(widths.index, widths[name], BAR, starts, color=fill[name])

    def bands(ax: Axes, part: pd.DataFrame) -> None:
        for _, own in part.groupby("_y"):
            heights = BAR * grid(own, along)
            edges = np.linspace(0, 1, len(heights) + 1)
            for name, ends in (own["_y"].iloc[0] - BAR / 2 + heights.cumsum(axis=1)).items():
                ax.stairs(ends, edges, baseline=ends - heights[name], fill=True, linewidth=0, color=fill[name])

    scale = Scale(Axis(label, "percent"), [])
    shown = [_RowPanel(part, bars, scale, title(style, key)) for key, part in split(style, frame, panels).items()]
    if len(changing):
        shown.append(_RowPanel(changing, bands, Scale(Axis(profile_label, ticks={0: "start", 1: "end"}), [0, 1])))
    legend = {style.name(str(name)): Patch(color=colour) for name, colour in fill.items()}
    return _pages(style, frame, rows, sections, shown, 0.3 if len(changing) else 0.2, legend, note)


def _pages(
    style: Style,
    frame: pd.DataFrame,
    rows: Columns,
    sections: Columns,
    panels: Sequence[_RowPanel],
    least_height: float,
    legend: Mapping[str, Artist],
    note: str,
) -> list[Figure]:
    order = list(split(style, frame, rows))
    names = RowNames(style, [title(style, key) for key in order])
    sheet = Sheet(style, len(panels), 0.7 if style.narrow else 0.9, names.room, legend=legend, note=note)

    def draw(ax: Axes, panel: _RowPanel, keys: Sequence[Key], first: bool) -> None:
        names.apply(ax, [title(style, key) for key in keys], first)
        own = split(style, panel.frame, rows)
        if placed := [own[key].assign(_y=y) for y, key in enumerate(keys) if key in own]:
            panel.draw(ax, pd.concat(placed))
        panel.scale.apply(ax, sheet.panel_width, level=True)

    def strip(heading: str, line: Sequence[_RowPanel], keys: Sequence[Key], row_height: float) -> Strip:
        drawn = [
            Panel(partial(draw, panel=each, keys=keys, first=each is line[0]), each.title, each.scale.axis.label)
            for each in line
        ]
        return Strip(drawn, row_height * len(keys), heading)

    strips = []
    by_section = [split(style, panel.frame, sections) for panel in panels]
    for section in split(style, frame, sections):
        present = [
            each._replace(frame=own[section]) for each, own in zip(panels, by_section, strict=True) if section in own
        ]
        for line in in_runs(present, sheet.columns):
            held = {key for each in line for key in split(style, each.frame, rows)}
            keys, heading = [key for key in order if key in held], title(style, section)
            tall = max(least_height, names.row_height([title(style, key) for key in keys]))
            fitting = int(sheet.room_for(strip(heading, line, keys, tall)) / tall)
            strips += [strip(heading, line, run, tall) for run in in_runs(keys, fitting)]
    return sheet.pages(strips)
