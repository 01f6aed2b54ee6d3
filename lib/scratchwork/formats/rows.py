"""Handle rows and cells, whatever format they came from."""

import ast
import datetime
import functools
import json
import math
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from decimal import Decimal
from typing import Any, NamedTuple, Self, TypeVar

from scratchwork.records import StudyError

T = TypeVar("T")

HEADER_SEARCH_ROWS = 100
LONGEST_COLUMN_NAME = 100
LONGEST_PYTHON_LITERAL = 2**22
# A byte-order mark is left before the header's first name where files were joined.
NAME_PADDING = "\ufeff "
CAMEL_CASE_BREAK = re.compile(r"(?<=[a-z]{2})(?=[A-Z])")
# Two quoted items with no comma between them, as in ['a' 'b'].
MISSING_COMMA = re.compile(r"""(?<!\\)['"]\s+['"]""")
PARSING_ERRORS = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)


class Row(NamedTuple):
    """One row of a file.

    `place` names the file and row for messages. The keys of `values` have been through
    `column_key`.
    """

    place: str
    values: dict[str, Any]


class WrittenNumber(float):
    """A number that remembers its spelling, so that 1.50 and 025 stay as they were shown."""

    text: str

    def __new__(cls, text: str, value: float | None = None) -> Self:
        number = super().__new__(cls, text if value is None else value)
        number.text = text
        return number


class DoubtfulNumber(str):
    """A cell such as `1.250` or `1,250` in a file that has decimal commas."""


@functools.lru_cache(maxsize=1024)
def column_key(name: str) -> str:
    """Return a column's name in snake case, so that its spellings compare equal.

    A name of symbols alone stays as it is.

    >>> [column_key(name) for name in ("Problem ID", "problem-id", "problemId", " #")]
    ['problem_id', 'problem_id', 'problem_id', '#']
    """
    return snake_case(name) or name.strip(NAME_PADDING).strip()


def snake_case(name: str) -> str:
    """Return the letters and digits of a name in lower case, with underscores between words."""
    name = unicodedata.normalize("NFKC", name)
    name = CAMEL_CASE_BREAK.sub("_", name).casefold()
    return re.sub(r"[\W_]+", "_", name).strip("_")


def as_text(value: Any) -> str:
    """Return a cell as its author wrote it. An empty cell gives the empty string.

    >>> [as_text(value) for value in (7.0, 1e-7, None, ["a"])]
    ['7', '0.0000001', '', '["a"]']
    """
    if isinstance(value, str):
        if value.isascii():
            return value
        # JSON can spell half of a surrogate pair, which no later writer could encode.
        whole = value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return value if whole == value else whole  # a copy would double a file's memory
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, WrittenNumber):
        return value.text
    if isinstance(value, float):
        without_exponent = format(Decimal(repr(value)), "f")
        return without_exponent.removesuffix(".0")
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    if isinstance(value, list | dict):
        return as_text(json.dumps(value, ensure_ascii=False, default=as_text))
    return str(value)


def structured(value: Any) -> Any:
    """Parse a list or an object that a cell holds as text, in JSON or as Python prints it.

    Anything else is returned as it is.

    >>> structured("['a', 'b']")
    ['a', 'b']
    >>> structured("[0, 1)")
    '[0, 1)'
    """
    if not isinstance(value, str) or not value.lstrip().startswith(("[", "{")):
        return value
    try:
        return json.loads(value.strip())
    except PARSING_ERRORS:
        return _python_literal(value)


def _python_literal(text: str) -> Any:
    """Return the list or dictionary that the text spells in Python, or else the text."""
    if len(text) >= LONGEST_PYTHON_LITERAL:
        return text
    try:
        parsed = ast.literal_eval(text.strip())
    except PARSING_ERRORS:
        return text
    if not isinstance(parsed, list | dict):
        return text
    # NumPy prints a list without commas, and Python would join its items.
    if len(parsed) == 1 and MISSING_COMMA.search(text):
        return text
    return parsed


def is_blank(value: Any) -> bool:
    """Return whether a cell is None, empty or all spaces."""
    if isinstance(value, str):
        return not value or value.isspace()
    return value is None


def further_cells(row: Row, names: Iterable[str]) -> tuple[tuple[str, str], ...]:
    """Return the name and the text of each of these columns that the row fills.

    Lists, objects and bytes are left out: they are no values to group by, and may be huge.
    """
    cells = []
    for name in names:
        value = row.values.get(name)
        if isinstance(value, list | dict | bytes):
            continue
        if text := as_text(value).strip():
            cells.append((name, text))
    return tuple(cells)


def known_count(cells: Iterable[Any], known: Collection[str]) -> int:
    """Return how many of the known columns the cells name."""
    keys = set()
    for cell in cells:
        if isinstance(cell, str) and len(cell) < LONGEST_COLUMN_NAME:
            keys.add(column_key(cell))
    return len(keys.intersection(known))


def keyed_row(place: str, pairs: Iterable[tuple[Any, Any]], known: Collection[str]) -> Row:
    """Make a row of (name, cell) pairs.

    Of two columns with one name the first counts, and those with a known name must agree.
    """
    values: dict[str, Any] = {}
    for name, value in pairs:
        key = column_key(as_text(name))
        if key in known and key in values and values[key] != value:
            raise StudyError(
                f"{place}: two columns are named '{key}' and they differ. Rename or remove one."
            )
        if key:
            values.setdefault(key, value)
    return Row(place, values)


def rows_under(
    header: Sequence[Any], grid: Iterable[tuple[str, Sequence[Any]]], known: Collection[str]
) -> Iterator[Row]:
    """Yield a row for each (place, cells) of the grid, named by the header.

    Empty rows are skipped, and so is the header where joined files repeat it.
    """
    names = [as_text(name).strip(NAME_PADDING) for name in header]
    padding = [None] * len(names)  # for rows that are shorter than the header
    for place, cells in grid:
        if _repeats_header(cells, names) or all(map(is_blank, cells)):
            continue
        pairs = zip(names, [*cells, *padding], strict=False)
        yield keyed_row(place, pairs, known)


def _repeats_header(cells: Sequence[Any], names: list[str]) -> bool:
    if len(cells) != len(names):
        return False
    for cell, name in zip(cells, names, strict=True):
        if isinstance(cell, str):
            cell = cell.strip(NAME_PADDING)
        if (cell or "") != name:
            return False
    return True


def find_header(
    candidates: Iterable[tuple[T, Iterable[Any]]], source: str, known: Sequence[str]
) -> list[T]:
    """Return the places of the (place, cells) that name two known columns, or failing that one."""
    counts = {place: min(known_count(cells, known), 2) for place, cells in candidates}
    best = max(counts.values(), default=0)
    if best == 0:
        examples = ", ".join(known[:3])
        raise StudyError(
            f"{source}: found no header row. It must name the columns, such as {examples}."
        )
    return [place for place, count in counts.items() if count == best]


def too_large(source: str, max_bytes: int) -> StudyError:
    """Return the error for a file that is over its limit of bytes."""
    megabytes = max_bytes / 2**20
    return StudyError(
        f"{source} holds more than the limit of {megabytes:.4g} MB for such a file. "
        "Split it, drop columns, or decompress it if it is compressed."
    )


def too_many(source: str, max_rows: int) -> StudyError:
    """Return the error for a file that is over its limit of rows."""
    return StudyError(
        f"{source} holds more than the limit of {max_rows:,} rows. "
        "Split it, or keep a sample of it."
    )
