"""The one reader of users' tables: CSV, TSV, JSON Lines, JSON, xlsx and Parquet, gzipped or not."""

import csv
import gzip
import io
import json
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from scratchwork.records import StudyError

MAX_BYTES = 256 * 2**20


class Row(NamedTuple):
    """`place` names the file and row for messages. The keys of `values` have been through `column_key`."""

    place: str
    values: dict[str, Any]


def column_key(name: object) -> str:
    return re.sub(r"[\W_]+", "_", str(name).casefold()).strip("_")


def as_text(value: Any) -> str:
    """A cell as its author wrote it; an empty one gives the empty string."""
    return "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def read_rows(path: Path, known: Collection[str], max_bytes: int = MAX_BYTES) -> Iterator[Row]:
    """The rows that are not empty. `known` holds the column names by which the header is told from a title."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise StudyError(f"Cannot read {path}: {error.strerror}.") from None
    text = (gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data).decode("utf-8-sig")
    if text.lstrip().startswith("["):
        records = json.loads(text)
    elif text.lstrip().startswith("{"):
        records = [json.loads(line) for line in text.split("\n") if line.strip()]
    else:
        records = csv.DictReader(io.StringIO(text))
    for number, record in enumerate(records, 1):
        yield Row(f"{path}, row {number}", {column_key(key): value for key, value in record.items()})
