"""A file's rows, with what its layout says about them, and dotted paths into their cells."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from scratchwork.formats import Row, column_key, structured
from scratchwork.params.traces import TraceField, TraceSpec
from scratchwork.records import StudyError

MAX_BYTES = 2**30


@dataclass
class Table:
    """`columns` is what a known layout fixes, and `constants` what it says of every row. `notes` are for the user."""

    path: Path
    rows: list[Row]
    layout: str = "a table"
    columns: dict[TraceField, str] = field(default_factory=dict)
    guess_other_columns: bool = True
    constants: dict[TraceField, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def with_named_columns(table: Table, spec: TraceSpec) -> Table:
    """Every column that the layout or the entry names is a key of each row's values afterwards."""
    present = column_names(table.rows)
    for part, name in spec.columns.items():
        is_path = "." in name or "[" in name
        table.columns[part] = name if is_path and column_key(name) not in present else column_key(name)
    for part, name in table.columns.items():
        for row in table.rows:
            if name not in row.values and (value := at_path(row.values, name)) is not None:
                row.values[name] = value
        if part in spec.columns and not any(name in row.values for row in table.rows):
            inner = at_path(table.rows[0].values, name.rpartition(".")[0]) if "." in name else None
            held = list(map(str, inner)) if isinstance(inner, dict) else present
            raise StudyError(f"{table.path} has no column '{spec.columns[part]}' for {part}. It has {listing(held)}.")
    return table


def column_names(rows: list[Row]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row.values))


def listing(names: list[str]) -> str:
    return ", ".join(name[:60] for name in names[:15]) + (", ..." if len(names) > 15 else "")


def at_path(value: Any, path: str) -> Any:
    """What `a.b.0` or `a.b[0]` leads to, or None. A name that meets a list is looked up in each of its items."""
    steps = re.findall(r"[^.\[\]]+", path)
    for number, step in enumerate(steps):
        value = structured(value)
        if isinstance(value, dict):
            alike = (inner for name, inner in value.items() if column_key(str(name)) == column_key(step))
            value = value[step] if step in value else next(alike, None)
        elif not isinstance(value, list):
            return None
        elif re.fullmatch(r"-?[0-9]{1,9}", step):
            value = value[int(step)] if -len(value) <= int(step) < len(value) else None
        else:
            found = [at_path(item, ".".join(steps[number:])) for item in value]
            return found if any(item is not None for item in found) else None
    return value


def first_at(value: Any, *paths: str) -> Any:
    return next((found for path in paths if (found := at_path(value, path)) is not None), None)
