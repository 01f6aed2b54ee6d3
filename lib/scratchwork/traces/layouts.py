"""Open a file of traces, and tell its layout from what it holds."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

from scratchwork.formats import MAX_ROWS, Row, column_key, read_rows
from scratchwork.formats.compression import head_of
from scratchwork.formats.reading import read_bytes, text_of
from scratchwork.formats.rows import WrittenNumber, keyed_row
from scratchwork.params.traces import TraceSpec
from scratchwork.records import StudyError
from scratchwork.traces.columns import USUAL_NAMES, known_names
from scratchwork.traces.completions import read_completions
from scratchwork.traces.inspect_logs import read_inspect_log
from scratchwork.traces.lighteval_details import read_lighteval
from scratchwork.traces.lm_eval_samples import read_lm_eval
from scratchwork.traces.tables import MAX_BYTES, Table, add_named_columns
from scratchwork.traces.tau_bench_runs import read_tau_bench
from scratchwork.traces.turns import is_chat

HEAD_BYTES = 2**16
LONG_TEXT_CHARS = 1000
LARGEST_LONE_RECORD = 2**24

# Files that lie beside the traces and are easily taken for them, by a word that gives each away.
LOOKALIKES = {
    b'"group_subtasks"': (
        "the summary of an lm-evaluation-harness run.\nGive its samples_*.jsonl, from --log_samples"
    ),
    b'"config_general"': (
        "the summary of a lighteval run.\nGive its details_*.parquet, from --save-details"
    ),
    b'"scratchwork-journal"': (
        "a journal of calls.\nName it under `recording`, with the params that made it"
    ),
}


def read_table(path: Path, spec: TraceSpec, scratchpads: Collection[str]) -> Table:
    """Return a file's rows, with the columns that its layout or its entry names."""
    try:
        head = head_of(path, HEAD_BYTES)
    except OSError as error:
        raise StudyError(f"Cannot read {path}: {error.strerror}.") from None
    table = read_inspect_log(path, head, scratchpads) or _table_of_rows(path, spec, head)
    table.scratchpads = {*table.scratchpads, *scratchpads}
    add_named_columns(table, spec)
    return table


def _table_of_rows(path: Path, spec: TraceSpec, head: bytes) -> Table:
    """Read a file of rows in the first known layout that fits, or else as a plain table."""
    _refuse_lookalike(path, head)
    rows = _read_rows(path, spec, head)
    if not rows:
        raise StudyError(f"{path} holds no rows.")
    return (
        read_lm_eval(path, rows, spec)
        or read_lighteval(path, rows)
        or read_tau_bench(path, rows)
        or read_completions(path, rows)
        or Table(path, rows)
    )


def _refuse_lookalike(path: Path, head: bytes) -> None:
    for word, description in LOOKALIKES.items():
        is_a_key = head.startswith(b"{") and word + b":" in head
        is_the_format = head.startswith(b'{"format": ' + word)
        if is_a_key or is_the_format:
            raise StudyError(f"{path} looks like {description}.")


def _read_rows(path: Path, spec: TraceSpec, head: bytes) -> list[Row]:
    if record := _lone_record(path, spec, head):
        return [record]
    # An error quotes the first names as examples.
    known = ["problem", "response", *sorted(known_names(spec))]
    rows = read_rows(
        path, known, MAX_BYTES, encoding=spec.encoding, sheet=spec.sheet, max_rows=MAX_ROWS
    )
    return [_with_long_texts_stripped(row) for row in rows]


def _with_long_texts_stripped(row: Row) -> Row:
    """Strip them as they are read. Stripped later, every trace would be in memory twice."""
    for name, value in row.values.items():
        if isinstance(value, str) and len(value) > LONG_TEXT_CHARS:
            row.values[name] = value.strip() or value
    return row


def _lone_record(path: Path, spec: TraceSpec, head: bytes) -> Row | None:
    """Return the row of a file that is one object about one problem, or else None.

    Taken for a table, such an object's lists would pass for columns or for rows.
    """
    starts_as_object = head.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"{")
    if not starts_as_object or path.stat().st_size > LARGEST_LONE_RECORD:
        return None
    try:
        text = text_of(read_bytes(path, MAX_BYTES), str(path), spec.encoding)
        record = json.loads(text, parse_float=WrittenNumber)
    except (ValueError, RecursionError):
        return None

    row = keyed_row(str(path), record.items(), known_names(spec))
    names = _problem_columns(spec)
    if not any(_is_one_problem(row.values.get(name)) for name in names):
        return None
    if any(_is_list_of_problems(value, names) for value in record.values()):
        return None
    return row


def _problem_columns(spec: TraceSpec) -> set[str]:
    """Return the names of columns that identify a problem. A bare `id` could be anything's."""
    names = set(USUAL_NAMES["statement"] + USUAL_NAMES["problem_id"] + USUAL_NAMES["messages"])
    names.remove("id")
    for field, name in spec.columns.items():
        if field in ("statement", "problem_id"):
            names.add(column_key(name))
    return names


def _is_one_problem(value: Any) -> bool:
    return isinstance(value, str | int) or is_chat(value)


def _is_list_of_problems(value: Any, problem_columns: set[str]) -> bool:
    if not isinstance(value, list) or not value or not isinstance(value[0], dict):
        return False
    return any(column_key(name) in problem_columns for name in value[0])
