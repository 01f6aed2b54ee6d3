"""Excel workbooks."""

import io
import itertools
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

from scratchwork.problems.tabular.rows import (
    HEADER_SEARCH_ROWS,
    Row,
    WrittenNumber,
    as_text,
    known_count,
    no_header,
    rows_under,
    too_large,
)
from scratchwork.records import StudyError

Grid = list[list[Any]]


def workbook_rows(data: bytes, source: str, known: Sequence[str], max_bytes: int, sheet: str | None) -> Iterator[Row]:
    try:
        grids = _grids(data, source, max_bytes, sheet)
    except StudyError:
        raise
    except Exception:  # openpyxl passes on whatever its zip and XML readers raise
        raise StudyError(f"{source} is not a readable xlsx workbook. Save it again as xlsx or CSV.") from None
    counts = {
        name: [min(known_count(cells, known), 2) for cells in grid[:HEADER_SEARCH_ROWS]] for name, grid in grids.items()
    }
    best = max(itertools.chain([0], *counts.values()))
    if not best:
        raise no_header(source, known)
    name, *others = (name for name in grids if best in counts[name])
    if others:
        raise StudyError(f"{source}: the sheets '{name}' and '{others[0]}' both hold a table. Choose with `sheet:`.")
    top = counts[name].index(best)
    body = enumerate(grids[name][top + 1 :], top + 2)
    return rows_under(grids[name][top], ((f"{source}, sheet '{name}', row {n}", cells) for n, cells in body), known)


def _grids(data: bytes, source: str, max_bytes: int, sheet: str | None) -> dict[str, Grid]:
    import openpyxl

    with zipfile.ZipFile(io.BytesIO(data)) as archive, warnings.catch_warnings(action="ignore"):
        if sum(member.file_size for member in archive.infolist()) > max_bytes:
            raise too_large(source, max_bytes)
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        if sheet and sheet not in book.sheetnames:
            raise StudyError(f"{source} has no sheet '{sheet}'. It has: {', '.join(book.sheetnames)}.")
        chosen = [book[sheet]] if sheet else [each for each in book.worksheets if each.sheet_state == "visible"]
        return {each.title: _grid(each, archive.read(each._worksheet_path)) for each in chosen}


def _grid(sheet: Any, xml: bytes) -> Grid:
    from openpyxl.utils import range_boundaries

    sheet.reset_dimensions()  # some writers state a wrong size, which would cut rows off
    grid = [[_shown(cell) for cell in cells] for cells in sheet.iter_rows()]
    # A cell merged downwards holds for every row that it spans. The streaming reader does not report merges.
    for span in re.findall(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"', xml):
        column, top, _, bottom = range_boundaries(span.decode())
        spanned = grid[top - 1 : bottom]
        for cells in spanned:
            cells += [None] * (column - len(cells))
        for cells in spanned[1:]:
            if any(cell is not None for cell in cells):
                cells[column - 1] = spanned[0][column - 1]
    return grid


def _shown(cell: Any) -> Any:
    """Excel keeps a typed 025, 25% or 1/2 as a number and a format. Formats that only round are ignored."""
    from openpyxl.utils.escape import unescape

    value = cell.value
    if isinstance(value, str):
        return unescape(value)
    if isinstance(value, bool) or not isinstance(value, int | float):
        return value
    if re.fullmatch(r"0(\.0+)?%", cell.number_format):
        return WrittenNumber(as_text(_as_typed(value * 100)) + "%", value)
    if re.fullmatch(r"00+", cell.number_format) and value == int(value):
        return WrittenNumber(str(int(value)).zfill(len(cell.number_format)), value)
    if "?/" in cell.number_format and _as_typed(near := Fraction(value).limit_denominator(9999)) == _as_typed(value):
        return WrittenNumber(str(near), value)
    return value if isinstance(value, int) else _as_typed(value)


def _as_typed(value: float | Fraction) -> float:
    """Excel works to 15 digits, and what follows them is binary noise."""
    return float(f"{float(value):.15g}")
