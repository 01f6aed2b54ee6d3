"""Keep frames in Parquet files, with no more than one copy of their long texts in memory."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow
from pyarrow import parquet

from scratchwork.storage import replacing
from scratchwork.text_pieces import Pieces

LONG_TEXTS = ("trace", "summary", "reply", "conversation")
# The usual `str` column is copied by every filter and join. One of this type is `str` too, but the
# frames that are made from it share its texts.
SHARED_TEXT = pd.StringDtype("python", na_value=np.nan)
ROWS_AT_ONCE = 100
BUFFER_BYTES = 2**20


def write_frame(frame: pd.DataFrame, path: Path) -> None:
    """Write a frame without its index, a few rows at a time."""
    # A column's type must suit all its rows. One piece of a text is enough to tell it.
    schema = pyarrow.Schema.from_pandas(_with_lists(frame, most=1), preserve_index=False)
    with replacing(path) as temporary, parquet.ParquetWriter(temporary, schema) as writer:
        for start in range(0, len(frame), ROWS_AT_ONCE):
            rows = _with_lists(frame.iloc[start : start + ROWS_AT_ONCE])
            table = pyarrow.Table.from_pandas(rows, preserve_index=False, nthreads=1)
            writer.write_table(table.cast(schema))


def read_frame(path: Path, without: Collection[str] = ()) -> pd.DataFrame:
    """Return the frame in a file, without the columns that are named."""
    schema = parquet.read_schema(path)
    names = [name for name in schema.names if name not in without]
    long_texts = [name for name in names if _is_long_text(schema.field(name))]
    others = [name for name in names if name not in long_texts]
    frame = pd.read_parquet(path, columns=others)
    for name in long_texts:
        texts = pd.Series(list(read_cells(path, name)), dtype=SHARED_TEXT)
        frame.insert(names.index(name), name, texts)
    return frame


def read_cells(path: Path, column: str) -> Iterator[Any]:
    """Yield the values in one column of a file, without holding them all."""
    with parquet.ParquetFile(path, buffer_size=BUFFER_BYTES, pre_buffer=False) as file:
        for batch in file.iter_batches(ROWS_AT_ONCE, columns=[column], use_threads=False):
            yield from batch.column(0).to_pylist()


def _is_long_text(field: pyarrow.Field) -> bool:
    return field.name in LONG_TEXTS and field.type in (pyarrow.string(), pyarrow.large_string())


def _with_lists(frame: pd.DataFrame, most: int | None = None) -> pd.DataFrame:
    """Return the frame with a list in place of each `Pieces`, which Parquet does not know."""

    def as_list(cell: Any) -> Any:
        return cell[:most] if isinstance(cell, Pieces) else cell

    plain = frame.copy(deep=False)
    for name, column in frame.items():
        if column.dtype == object and any(isinstance(cell, Pieces) for cell in column):
            plain[name] = column.map(as_list)
    return plain
