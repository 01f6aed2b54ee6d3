"""Rows and cells, whatever the format they came from."""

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
LONGEST_PYTHON_LITERAL = 2**22


class Row(NamedTuple):
    """`place` names the file and row for messages. The keys of `values` have been through `column_key`."""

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
    """`1.250` or `1,250` in a file that has decimal commas."""


@functools.lru_cache(maxsize=1024)
def column_key(name: str) -> str:
    """`Problem ID`, `problem-id` and `problemId` are all `problem_id`."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", "_", unicodedata.normalize("NFKC", name))
    return re.sub(r"[\W_]+", "_", spaced.casefold()).strip("_")


def as_text(value: Any) -> str:
    """A cell as its author wrote it; an empty one gives the empty string."""
    if isinstance(value, str):
        # JSON can spell half of a surrogate pair, which no later writer could encode.
        return value if value.isascii() else value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, WrittenNumber):
        return value.text
    if isinstance(value, float):
        return format(Decimal(repr(value)), "f").removesuffix(".0")
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    if isinstance(value, list | dict):
        return as_text(json.dumps(value, ensure_ascii=False, default=as_text))
    return str(value)


def structured(value: Any) -> Any:
    """A list or an object that a CSV file holds as text, in JSON or as Python prints it. Anything else as it is."""
    if not isinstance(value, str) or not value.lstrip().startswith(("[", "{")):
        return value
    for read in (json.loads, ast.literal_eval) if len(value) < LONGEST_PYTHON_LITERAL else (json.loads,):
        try:
            found = read(value.strip())
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        # NumPy prints a list without commas, and Python would join its items.
        run_together = read is ast.literal_eval and re.search(r"""(?<!\\)['"]\s+['"]""", value)
        return found if isinstance(found, list | dict) and not (run_together and len(found) == 1) else value
    return value


def is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and (not value or value.isspace()))


def further_cells(row: Row, names: Iterable[str]) -> tuple[tuple[str, str], ...]:
    """The filled ones, as text. Lists, objects and bytes are no values to group by, and may be huge."""
    plain = (name for name in names if not isinstance(row.values.get(name), list | dict | bytes))
    return tuple((name, text) for name in plain if (text := as_text(row.values.get(name)).strip()))


def known_count(cells: Iterable[Any], known: Collection[str]) -> int:
    return len({column_key(cell) for cell in cells if isinstance(cell, str) and len(cell) < 100}.intersection(known))


def keyed_row(place: str, pairs: Iterable[tuple[Any, Any]], known: Collection[str]) -> Row:
    values: dict[str, Any] = {}
    for name, value in pairs:
        key = column_key(as_text(name))
        if key in known and key in values and values[key] != value:
            raise StudyError(f"{place}: two columns are named '{key}' and they differ. Rename or remove one.")
        if key:
            values.setdefault(key, value)
    return Row(place, values)


def rows_under(
    header: Sequence[Any], grid: Iterable[tuple[str, Sequence[Any]]], known: Collection[str]
) -> Iterator[Row]:
    """Passes over empty rows, and over the header where joined files repeat it."""
    names = [as_text(name).strip("\ufeff ") for name in header]
    for place, cells in grid:
        repeats_header = [cell.strip("\ufeff ") if isinstance(cell, str) else cell or "" for cell in cells] == names
        if not repeats_header and not all(map(is_blank, cells)):
            yield keyed_row(place, zip(names, [*cells, *[None] * len(names)], strict=False), known)


def find_header(candidates: Iterable[tuple[T, Iterable[Any]]], source: str, known: Sequence[str]) -> list[T]:
    """The places whose cells name two known columns, or failing that one."""
    counts = {place: min(known_count(cells, known), 2) for place, cells in candidates}
    if not (best := max(counts.values(), default=0)):
        raise StudyError(f"{source}: found no header row. It must name the columns, such as {', '.join(known[:3])}.")
    return [place for place, count in counts.items() if count == best]


def too_large(source: str, max_bytes: int) -> StudyError:
    limit = f"the limit of {max_bytes / 2**20:.4g} MB for such a file"
    return StudyError(f"{source} holds more than {limit}. Split it, drop columns, or unpack it if it is packed.")


def too_many(source: str, max_rows: int) -> StudyError:
    return StudyError(f"{source} holds more than the limit of {max_rows:,} rows. Split it, or keep a sample of it.")
