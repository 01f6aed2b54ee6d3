"""The one reader of users' files, be they problems, traces or corpora, and however they are packed."""
# ruff: noqa: F401

from scratchwork.formats.reading import MAX_ROWS, read_rows
from scratchwork.formats.rows import Row, as_text, column_key, structured
