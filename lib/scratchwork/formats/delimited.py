"""CSV and its kin."""

import csv
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any

from scratchwork.formats.rows import HEADER_SEARCH_ROWS, DoubtfulNumber, Row, find_header, is_blank, rows_under
from scratchwork.records import StudyError

SEPARATORS = ",\t;|"
LONGEST_HEADER = 100_000
LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
DECIMAL_COMMA = re.compile(r'[;\r\n] ?"?-?\d[\d.]*,(?:\d\d?|\d{4,})"?(?![^;\r\n])')
GROUPED_OR_DECIMAL = re.compile(r" ?-?[1-9]\d{0,2}[.,]\d{3} ?")
FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@])")


def inert(cell: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    runs = isinstance(cell, str) and FORMULA.match(cell) and not re.fullmatch(r"[+-]?\d+(\.\d+)?", cell)
    return f"'{cell}" if runs else cell


def delimited_rows(text: str, source: str, known: Sequence[str]) -> Iterator[Row]:
    csv.field_size_limit(2**31 - 1)
    candidates = (
        ((index, separator, line), next(csv.reader([line], delimiter=separator, skipinitialspace=True), []))
        for index, line in enumerate(_lines(text, 0, HEADER_SEARCH_ROWS))
        for separator in SEPARATORS
        if len(line) < LONGEST_HEADER
    )
    skipped, separator, header_line = find_header(candidates, source, known)[0]
    dialect: dict[str, Any] = {"delimiter": separator, "skipinitialspace": separator + " " in header_line}
    if separator == "\t" and _has_bare_quotes(text, skipped, header_line):
        dialect["quoting"] = csv.QUOTE_NONE
    header = next(csv.reader([header_line], **dialect))
    width = max(index for index, name in enumerate(header, 1) if name.strip())
    return rows_under(header, _records(text, source, skipped + 1, width, dialect), known)


def _lines(text: str, start: int, stop: int | None = None) -> Iterator[str]:
    return (line.group() for line in itertools.islice(LINE.finditer(text), start, stop))


def _has_bare_quotes(text: str, skipped: int, header_line: str) -> bool:
    """Many programs write tab-separated text without quoting, and then a quotation mark is only a character."""
    if any(line.count("\t") != header_line.count("\t") for line in _lines(text, skipped) if line.strip()):
        return False
    try:
        return any(
            len(cells) > 1 + header_line.count("\t")
            for cells in csv.reader(_lines(text, skipped), delimiter="\t", strict=True)
        )
    except csv.Error:
        return True


def _records(
    text: str, source: str, skipped: int, width: int, dialect: dict[str, Any]
) -> Iterator[tuple[str, list[str]]]:
    reader = csv.reader(_lines(text, skipped), strict=True, **dialect)
    has_decimal_commas = dialect["delimiter"] == ";" and DECIMAL_COMMA.search(text)
    for row in itertools.count(skipped + 1):
        line = skipped + reader.line_num + 1
        place = f"{source}, row {row}" + (f" (line {line})" if line != row else "")
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            raise StudyError(f'{place}: a quoted cell is not closed, or a " within it is not doubled.') from None
        if not all(map(is_blank, cells[width:])):
            raise StudyError(
                f"{place}: {len(cells)} cells under {width} column names. "
                f"Put double quotes around a cell that holds {dialect['delimiter']!r}."
            )
        if has_decimal_commas:
            cells = [DoubtfulNumber(cell) if GROUPED_OR_DECIMAL.fullmatch(cell) else cell for cell in cells]
        yield place, cells
