"""Turn a tidy frame into a table for a reader, in which each cell knows the attempts behind it."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from scratchwork.publish.latex import Table
from scratchwork.publish.style import Style
from scratchwork.records import STATUSES, StudyError

LAYOUT_KEYS = ("rows", "across", "value", "low", "high", "n", "unit", "form", "columns", "only", "where", "links")
UNITS = {"": (1, ""), "percent": (100, ".1f"), "points": (100, "+.1f")}
# A table's column of one of these names says which attempts or readings its row rests on.
LEADS = (
    "benchmark", "problem_id", "model", "condition", "status", "donor", "donor_condition", "recipient", "arm",
    "intervention", "outcome",
)  # fmt: skip
# The other side of a comparison.
COUNTERPARTS = {"baseline": "condition", "baseline_model": "model", "other_model": "model"}


def check_layout(frame: pd.DataFrame, layout: Mapping[str, Any]) -> None:
    """Raises StudyError in the notebook that saves a table, where it can be mended, and not in the last one."""
    if unknown := sorted(set(layout) - {"caption", *LAYOUT_KEYS}):
        raise StudyError(f"A table's layout has no '{unknown[0]}'. It takes {', '.join(LAYOUT_KEYS)}.")
    if layout.get("unit", "") not in UNITS:
        raise StudyError(f"A table's unit is 'percent' or 'points', not '{layout['unit']}'.")
    if layout.get("across") and not layout.get("value"):
        raise StudyError("A table with `across` needs a `value` for its cells.")
    try:
        format(0.5, layout.get("form", ""))
    except ValueError:
        raise StudyError(f"A table's form is a format such as '.2f', not '{layout['form']}'.") from None
    if frame.empty:
        return
    frame = _flat(frame)
    named = [
        name for key in ("rows", "across", "value", "low", "high", "n", "columns") for name in _all(layout.get(key))
    ]
    if missing := [name for name in (*named, *layout.get("only", {})) if name not in frame]:
        raise StudyError(f"The table has no column '{missing[0]}'. It has: {', '.join(map(str, frame.columns))}.")
    keys = [*_label_columns(frame, layout), *_all(layout.get("across"))]
    if layout.get("across") and _only(frame, layout.get("only", {})).duplicated(keys).any():
        raise StudyError(f"The table has two values for one {', '.join(keys)}. Add a column to `rows` or to `only`.")


def lay_out(style: Style, name: str, frame: pd.DataFrame, caption: str, **layout: Any) -> Table:
    """A cell is `value` with its interval and `n`, for each of the `rows` and each name `across`.

    Without a `value`, the table shows its `columns`, or all, as they are. `only` picks rows by their values.
    """
    check_layout(frame, layout)
    if "private" in frame:
        frame = frame[~frame.private.isin([True])]
    if frame.empty or (frame := _only(_flat(frame), layout.get("only", {}))).empty:
        return Table(name, pd.DataFrame(), caption, 0)
    labels, across, value = _label_columns(frame, layout), layout.get("across"), layout.get("value")
    others = [column for column in _all(layout.get("columns")) or ([] if value else frame) if column not in labels]
    frame = _in_order(style, frame, labels)
    heads = list(_in_order(style, frame, [across])[across].unique()) if across else [value] * bool(value)
    fixed = {**{key: names for key, names in layout.get("only", {}).items() if key in LEADS}, **layout.get("where", {})}

    lines: dict[Any, list[str]] = {}
    links: dict[tuple[int, int], dict[str, Any]] = {}
    places: dict[Any, int] = {}
    for number, row in enumerate(frame.to_dict("records")):
        key = tuple(_plain(row[label]) for label in labels) if across else number
        if key not in lines:
            names = [style.name(_plain(row[label])) for label in labels]
            places[key], lines[key] = len(lines), [*names, *["–"] * len(heads), *(_plain(row[each]) for each in others)]
        where = _where(row, [*labels, *_all(across)], fixed)
        if value:
            column = len(labels) + (heads.index(row[across]) if across else 0)
            lines[key][column], links[places[key], column] = _cell(row, layout), where
        for column, other in enumerate(others, len(labels) + len(heads)):
            if other in STATUSES and row[other]:
                links[places[key], column] = where | {"status": other}
            elif not value and column == len(labels) and other not in STATUSES:
                links[places[key], column] = where
    heading = [
        style.name(_plain(each)) if across and each in heads else _heading(each) for each in (*labels, *heads, *others)
    ]
    shown = pd.DataFrame(list(lines.values()), columns=heading)
    links = {cell: where for cell, where in links.items() if where and layout.get("links", True)}
    return Table(name, shown, caption, len(labels), links)


def _cell(row: Mapping[Any, Any], layout: Mapping[str, Any]) -> str:
    scale, usual = UNITS[layout.get("unit", "")]
    form = layout.get("form") or usual

    def spelt(number: Any) -> str:
        text = format(number * scale, form) if form else _plain(number)
        return text if any(digit in text for digit in "123456789") else text.lstrip("+-")

    estimate, low, high = row[layout["value"]], *(row.get(layout.get(end, end)) for end in ("low", "high"))
    if pd.isna(estimate):
        return "n/a"
    interval = "" if pd.isna(low) or pd.isna(high) else f" [{spelt(low)}, {spelt(high)}]"
    return spelt(estimate) + interval + (f" ({_plain(row[layout['n']])})" if layout.get("n") else "")


def _plain(cell: Any) -> str:
    if not pd.api.types.is_scalar(cell) or isinstance(cell, str):
        return str(cell)
    if pd.isna(cell):
        return "–"
    if pd.api.types.is_bool(cell):
        return "yes" if cell else "no"
    if not pd.api.types.is_number(cell):
        return str(cell)
    if abs(cell) >= 1000 or float(cell).is_integer():
        return f"{cell:z,.0f}"
    return f"{cell:z.4g}" if abs(cell) >= 100 else f"{cell:z.3g}"


def _where(row: Mapping[Any, Any], shown: Sequence[str], fixed: Mapping[str, Any]) -> dict[str, Any]:
    where = {**fixed, **{key: row[key] for key in LEADS if key in shown and isinstance(row[key], str)}}
    for column, lead in COUNTERPARTS.items():
        if column in shown and isinstance(row[column], str) and isinstance(where.get(lead), str):
            where[lead] = [where[lead], row[column]]
    if {"pair", "reference"} <= set(shown):  # a pair is named for its first trace, as in forced-reference
        first = re.fullmatch("(.+)-(?:reference|other-problem)", str(row["pair"]))
        if plain := re.fullmatch("(.+)-plain", str(row["pair"])):
            return where | {"condition": [plain[1]]}
        where["condition"] = [*([first[1]] if first and first[1] != "reference" else []), row["reference"]]
    return where if set(where) - {"benchmark"} else {}  # a count of a benchmark's items rests on no attempt


def _label_columns(frame: pd.DataFrame, layout: Mapping[str, Any]) -> list[str]:
    """Unless `rows` names them, they are the columns of text with which the frame begins."""
    if "rows" in layout:
        return _all(layout["rows"])
    numeric = [place for place, kind in enumerate(frame.dtypes) if pd.api.types.is_numeric_dtype(kind)]
    return [column for column in frame.columns[: min(numeric, default=1)] if column != layout.get("across")]


def _in_order(style: Style, frame: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    def places(column: pd.Series) -> pd.Series:
        if pd.api.types.is_numeric_dtype(column):
            return column
        names = column.astype(str).fillna("")
        return names.map({name: place for place, name in enumerate(sorted(names.unique(), key=style.rank))})

    return frame.sort_values(list(columns), key=places, kind="stable") if columns else frame


def _only(frame: pd.DataFrame, wanted: Mapping[str, Any]) -> pd.DataFrame:
    for column, values in wanted.items():
        frame = frame[frame[column].isin(_all(values))]
    return frame


def _flat(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.reset_index() if any(frame.index.names) else frame


def _all(names: Any) -> list[Any]:
    return list(names) if isinstance(names, list | tuple) else [] if names is None else [names]


def _heading(column: object) -> str:
    return str(column).replace("_", " ")
