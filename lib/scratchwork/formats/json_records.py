"""JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from scratchwork.formats.rows import Row, WrittenNumber, is_blank, keyed_row, known_count, rows_under
from scratchwork.records import StudyError

GAP = re.compile(r"(?:[\s,\ufeff]+|(?://|#)[^\r\n]*)*+")


def looks_like_json(text: str) -> bool:
    return bool(re.match(r'\{\s*["}]|\[\s*[\[\]{]', text[_skip_gap(text, 0) :][:1000]))


def json_rows(text: str, source: str, known: Sequence[str]) -> Iterator[Row]:
    for line, value, alone in _documents(text, source):
        place = f"{source}, line {line}"
        if isinstance(value, dict) and not alone:
            rows = [keyed_row(place, value.items(), known)]
        else:
            rows = _table(value, source if alone else place, known)
        yield from (row for row in rows if not all(map(is_blank, row.values.values())))


def _skip_gap(text: str, start: int) -> int:
    gap = GAP.match(text, start)
    return gap.end() if gap else start


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        for key, value in pairs:
            if record[key] is not value and record[key] != value:
                raise ValueError(f"the key '{key[:50]}' is given twice")
    return record


def _documents(text: str, source: str) -> Iterator[tuple[int, Any, bool]]:
    """Each top-level value, with its line and whether it is the only one."""
    decoder = json.JSONDecoder(parse_float=WrittenNumber, object_pairs_hook=_unique_keys, strict=False)
    newline = "\n" if "\n" in text else "\r"
    first = start = _skip_gap(text, 0)
    line = text.count(newline, 0, start) + 1
    while start < len(text):
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            # In JSON Lines a record that is cut short is noticed only on the next line.
            one_line = re.match(r'\{[ \t]*"', text[start : start + 20])
            at = line if one_line else error.lineno
            hint = " Write each backslash twice." if "escape" in error.msg else ""
            raise StudyError(f"{source}, line {at}: not valid JSON ({error.msg.removesuffix(' at')}).{hint}") from None
        except (ValueError, RecursionError) as error:
            raise StudyError(f"{source}, line {line}: {error}.") from None
        following = _skip_gap(text, end)
        yield line, value, start == first and following == len(text)
        line, start = line + text.count(newline, start, following), following


def _table(value: Any, source: str, known: Sequence[str]) -> list[Row]:
    """The rows of one JSON value, in any of the layouts that pandas and hub sets use."""
    if isinstance(value, list):
        if value and all(isinstance(item, list) for item in value):
            grid = ((f"{source}, record {number}", item) for number, item in enumerate(value[1:], 1))
            return list(rows_under(value[0], grid, known))
        return [_record(item, f"{source}, record {number}", known) for number, item in enumerate(value, 1)]
    if not isinstance(value, dict) or not value:
        return [_record(value, source, known)]
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        return _table([value["columns"], *value["data"]], source, known)
    tables = [key for key, inner in value.items() if _holds_records(inner, known)]
    if known_count(value, known) > 1 and not (tables and known_count(value[tables[0]][0], known) > 1):
        return _by_column(value, source, known) or [_record(value, source, known)]
    if len(tables) > 1:
        raise StudyError(f"{source} holds several lists of records ({', '.join(tables[:5])}). Keep one in a file.")
    if tables:
        return _table(value[tables[0]], source, known)
    if all(isinstance(inner, dict) for inner in value.values()):
        rows = {key: _record(inner, f"{source}, record '{key}'", known) for key, inner in value.items()}
        return [Row(row.place, {"id": key} | row.values) for key, row in rows.items()]
    return [_record(value, source, known)]


def _holds_records(value: Any, known: Sequence[str]) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict) and known_count(value[0], known) > 0


def _by_column(columns: dict[str, Any], source: str, known: Sequence[str]) -> list[Row]:
    if not all(isinstance(cells, list | dict) for cells in columns.values()):
        return []
    indexed = {name: cells if isinstance(cells, dict) else dict(enumerate(cells)) for name, cells in columns.items()}
    index = next(iter(indexed.values()))
    if any(cells.keys() != index.keys() for cells in indexed.values()):
        raise StudyError(f"{source}: its columns differ in length.")
    return _table([{name: cells[key] for name, cells in indexed.items()} for key in index], source, known)


def _record(value: Any, place: str, known: Sequence[str]) -> Row:
    if not isinstance(value, dict | None):
        raise StudyError(f'{place}: expected an object with keys, such as {{"{known[0]}": ...}}.')
    return keyed_row(place, (value or {}).items(), known)
