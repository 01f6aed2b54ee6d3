"""Excel workbooks."""

import io
import re
import warnings
import zipfile
from bisect import bisect
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

from scratchwork.formats.rows import HEADER_SEARCH_ROWS, Row, WrittenNumber, as_text, find_header, rows_under, too_large
from scratchwork.records import StudyError

# The cells that hold a value, by row and column. Formatting alone can stretch a sheet to billions of empty ones.
Grid = dict[int, dict[int, Any]]


def workbook_rows(data: bytes, source: str, known: Sequence[str], max_bytes: int, sheet: str | None) -> Iterator[Row]:
    try:
        grids = _grids(data, source, max_bytes, sheet)
    except StudyError:
        raise
    except Exception:  # openpyxl passes on whatever its zip and XML readers raise
        raise StudyError(f"{source} is not a readable xlsx workbook. Save it again as xlsx or CSV.") from None
    tops = ((name, row) for name, grid in grids.items() for row in grid if row <= HEADER_SEARCH_ROWS)
    (name, top), *later = find_header((((name, row), grids[name][row].values()) for name, row in tops), source, known)
    if others := [other for other, _ in later if other != name]:
        raise StudyError(f"{source}: the sheets '{name}' and '{others[0]}' both hold a table. Choose with `sheet:`.")
    header, place = grids[name][top], f"{source}, sheet '{name}', row"
    body = ((f"{place} {row}", list(map(cells.get, header))) for row, cells in grids[name].items() if row > top)
    return rows_under(list(header.values()), body, known)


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
    """openpyxl's own rows are padded to their last formatted cell, so this goes to its parser."""
    from openpyxl.cell.read_only import ReadOnlyCell
    from openpyxl.worksheet._reader import WorkSheetParser

    book = sheet.parent
    dates = {"epoch": book.epoch, "date_formats": book._date_formats, "timedelta_formats": book._timedelta_formats}
    parser = WorkSheetParser(io.BytesIO(xml), sheet._shared_strings, data_only=True, **dates)
    grid: Grid = {}
    for row, cells in parser.parse():
        if filled := [ReadOnlyCell(sheet, **cell) for cell in cells if cell["value"] is not None]:
            grid[row] = {cell.column: _shown(cell) for cell in filled}
    # A cell merged downwards holds for every row that it spans.
    rows = sorted(grid)
    for span in parser.merged_cells.mergeCell if parser.merged_cells else ():
        for row in rows[bisect(rows, span.min_row) : bisect(rows, span.max_row)]:
            grid[row][span.min_col] = grid.get(span.min_row, {}).get(span.min_col)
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
