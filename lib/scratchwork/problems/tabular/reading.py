"""Open a file, tell its format by its content, and keep to a size limit."""

import gzip
import io
import zlib
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from scratchwork.problems.tabular.decoding import decode
from scratchwork.problems.tabular.delimited import delimited_rows
from scratchwork.problems.tabular.json_records import json_rows, looks_like_json
from scratchwork.problems.tabular.rows import Row, as_text, column_key, is_blank, keyed_row, too_large
from scratchwork.problems.tabular.workbook import workbook_rows
from scratchwork.records import StudyError

MAX_BYTES = 256 * 2**20
OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file. Save it as xlsx or CSV",
    b"version https://git-lfs": "a Git LFS pointer. Fetch the real file with `git lfs pull`",
    b"%PDF": "a PDF, not a table",
    b"\x28\xb5\x2f\xfd": "compressed with zstd. Unpack it, or use gzip",
    b"\xfd7zXZ": "compressed with xz. Unpack it, or use gzip",
}


def read_rows(
    path: Path,
    known: Collection[str],
    max_bytes: int = MAX_BYTES,
    *,
    encoding: str | None = None,
    sheet: str | None = None,
    only_known: bool = False,
) -> Iterator[Row]:
    """The rows that are not empty. `known` holds the column names by which the header is told from a title.

    Cells of text formats are text; those of other formats keep their types, and `as_text` spells any of them.
    With `only_known`, the other columns of a Parquet file are never decoded.
    """
    names, source = [column_key(name) for name in known], str(path)
    data = _read_bytes(path, max_bytes)
    for start, what in OTHER_FORMATS.items():
        if data.startswith(start):
            raise StudyError(f"{path} is {what}.")
    if data.startswith(b"PAR1"):
        return _parquet_rows(data, source, names, max_bytes, only_known)
    if data.startswith(b"PK\x03\x04"):
        return workbook_rows(data, source, names, max_bytes, sheet)
    text = _without_fence(decode(data, source, encoding))
    if is_blank(text):
        raise StudyError(f"{path} is empty.")
    if looks_like_json(text) or {".json", ".jsonl", ".ndjson"}.intersection(path.suffixes[-1:]):
        return json_rows(text, source, names)
    return delimited_rows(text, source, names)


def _read_bytes(path: Path, max_bytes: int) -> bytes:
    try:
        if path.stat().st_size > max_bytes:
            raise too_large(str(path), max_bytes)
        with path.open("rb") as file:
            data = (gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file).read(max_bytes + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise StudyError(f"{path} is a damaged or unfinished gzip file.") from None
    except OSError as error:
        raise StudyError(f"Cannot read {path}: {error.strerror}.") from None
    if len(data) > max_bytes:
        raise too_large(str(path), max_bytes)
    return data


def _without_fence(text: str) -> str:
    """Text that was copied from a chat comes within a Markdown fence. Its lines keep their numbers."""
    if text.startswith("```") and text.rstrip().endswith("\n```"):
        return text[text.index("\n") :].rstrip().removesuffix("```")
    return text


def _parquet_rows(data: bytes, source: str, known: Sequence[str], max_bytes: int, only_known: bool) -> Iterator[Row]:
    import pyarrow
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(io.BytesIO(data))
        columns = [name for name in file.schema_arrow.names if not only_known or column_key(name) in known]
        number = unpacked = 0
        for batch in file.iter_batches(256, columns=columns, use_threads=False):
            if (unpacked := unpacked + batch.nbytes) > max_bytes:
                raise too_large(source, max_bytes)
            # Widened as it stands, a 32-bit 0.1 would become 0.10000000149.
            cells = [
                (column.cast("string").cast("float64") if column.type == "float32" else column).to_pylist()
                for column in batch.columns
            ]
            for values in zip(*cells, strict=True):
                number += 1
                if any(as_text(value).strip() for value in values):
                    yield keyed_row(f"{source}, row {number}", zip(batch.schema.names, values, strict=True), known)
    except (pyarrow.ArrowException, OSError, ValueError):
        raise StudyError(f"{source} is a damaged or unfinished Parquet file.") from None
