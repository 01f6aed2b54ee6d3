"""The one reader of users' tables: CSV, TSV, JSON Lines, JSON, xlsx and Parquet, gzipped or not."""

from scratchwork.problems.tabular.reading import MAX_BYTES, read_rows
from scratchwork.problems.tabular.rows import Row, as_text, column_key

__all__ = ["MAX_BYTES", "Row", "as_text", "column_key", "read_rows"]
