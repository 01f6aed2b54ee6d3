"""A sample of units for a person to label, and their labels read back beside the labeller's."""

import csv
import random
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from scratchwork.cache import text_key
from scratchwork.formats import as_text, read_rows
from scratchwork.formats.delimited import inert
from scratchwork.measures.mix import LABELS
from scratchwork.records import StudyError

SAMPLE_SIZE = 200
CONTEXT_UNITS = 2
LONGEST_CELL = 2000
_LABEL_OF = {spelling: label for label in LABELS for spelling in (label.lower(), label[0].lower())}


def export_units(traces: pd.DataFrame, path: str | Path, size: int = SAMPLE_SIZE, seed: int = 0) -> int:
    """Writes a new CSV of units with an empty `label` column, and returns their number.

    `traces` has `units` and `labels`. The traces take turns, since each counts once in a mix. The file shows neither
    the labeller's label nor the model, and an existing file is never overwritten.
    """
    by_name = _by_name(traces)
    if not by_name:
        raise StudyError("There is no labelled trace to draw units from.")
    rows = [
        (f"{name}-{index}", " ".join(units[max(index - CONTEXT_UNITS, 0) : index])[-LONGEST_CELL:], units[index], "")
        for name, index in islice(_in_turns(by_name, random.Random(seed)), size)
        if (units := [unit[:LONGEST_CELL] for unit in by_name[name].units])
    ]
    try:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        with open(path, "x", encoding="utf-8-sig", errors="replace", newline="") as file:
            csv.writer(file).writerows([("id", "before", "unit", "label"), *([*map(inert, row)] for row in rows)])
    except FileExistsError:
        raise StudyError(f"{path} exists, and may hold your labels. Choose another name.") from None
    except OSError as error:
        raise StudyError(f"Cannot write {path}: {error.strerror}.") from None
    return len(rows)


def read_unit_labels(traces: pd.DataFrame, path: str | Path) -> pd.DataFrame:
    """A row for each in the file: the `trace`, the label that is `yours` and the `labeller`'s.

    A label is an episode or its first letter. `yours` is missing where none is filled in, and `labeller` where the
    unit is in none of these `traces`.
    """
    by_name, rows = _by_name(traces), {}
    for place, values in read_rows(Path(path), {"id", "label"}, encoding="latin-1"):  # both columns are ASCII
        unit, written = (as_text(values.get(column)).strip() for column in ("id", "label"))
        name, _, index = unit.rpartition("-")
        if not (name and index.isdecimal()):
            raise StudyError(f"{place} has no `id` from the exported sample. Leave that column as it was.")
        if written and written.lower() not in _LABEL_OF:
            raise StudyError(f"{place}: '{written[:40]}' is no episode. Write one of {', '.join(LABELS)}.")
        if unit in rows:
            raise StudyError(f"{place} repeats the unit {unit}, which would count twice.")
        given = by_name[name].labels if name in by_name else []
        rows[unit] = name, _LABEL_OF.get(written.lower()), given[int(index)] if int(index) < len(given) else None
    return pd.DataFrame(list(rows.values()), columns=["trace", "yours", "labeller"])


def _by_name(traces: pd.DataFrame) -> dict[str, Any]:
    """A name comes from the units alone, so labels outlast a change of labeller, model names or run folder."""
    labelled = traces[traces.labels.notna()] if len(traces) else traces
    return {"t" + text_key("\n".join(row.units))[:12]: row for row in labelled.itertuples()}


def _in_turns(by_name: dict[str, Any], draw: random.Random) -> Iterator[tuple[str, int]]:
    left = {name: list(range(len(by_name[name].units))) for name in sorted(by_name)}
    while names := [name for name, indices in left.items() if indices]:
        for name in draw.sample(names, len(names)):
            yield name, left[name].pop(draw.randrange(len(left[name])))
