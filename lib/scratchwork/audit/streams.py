"""Open a corpus file as plain bytes, whatever it is packed in, and tell its format."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import sys
import zlib
from pathlib import Path
from typing import Any

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

BUFFER_BYTES = 1 << 18
PACKED_SUFFIXES = (".gz", ".gzip", ".zst", ".zstd", ".bz2", ".xz")
FORMAT_OF_SUFFIX = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
    ".wet": "wet",
    ".warc": "wet",
    ".csv": "table",
    ".tsv": "table",
    ".xlsx": "table",
    ".html": "html",
    ".htm": "html",
    ".xhtml": "html",
}
WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


class Unpacked(io.RawIOBase):
    """Gives all that comes before a fault in an archive, then ends, and keeps the fault as `damage`.

    An exception would lose what is buffered, and warcio takes an EOFError for a proper end.
    """

    def __init__(self, path: Path) -> None:
        self.damage: str | None = None
        self.source: Any = io.BytesIO()  # for `close`, should opening fail
        self.source = _unpack(path)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return 0 if self.damage else self.source.readinto1(buffer)
        except EOFError:
            self.damage = "the archive is cut off"
        except (OSError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
            if getattr(error, "errno", None):
                raise  # the disk's fault may pass, so it must not be stored as a result
            self.damage = "the archive is damaged"
        return 0

    def close(self) -> None:
        self.source.close()
        super().close()


def _packing(path: Path) -> str | None:
    with path.open("rb") as file:
        head = file.read(10)
    marks = {
        "gzip": rb"\x1f\x8b",
        "zstd": rb"\x28\xb5\x2f\xfd|[P-_]\x2a\x4d\x18",
        "bz2": rb"BZh\d1AY",
        "xz": rb"\xfd7zXZ",
    }
    return next((packing for packing, mark in marks.items() if re.match(mark, head)), None)


def _unpack(path: Path) -> Any:
    match _packing(path):
        case "gzip":
            return gzip.open(path)
        case "zstd":
            # Corpora are often packed with --long=31, which a decoder refuses unless told otherwise.
            return zstd.open(path, options={zstd.DecompressionParameter.window_log_max: 31})
        case "bz2":
            return bz2.open(path)
        case "xz":
            return lzma.open(path)
    return path.open("rb")


def head_of(path: Path) -> bytes:
    with io.BufferedReader(Unpacked(path)) as stream:
        return stream.read(4096)


def format_of(path: Path, head: bytes) -> str | None:
    """None for a binary file of no known kind."""
    name = path.with_suffix("") if path.suffix.lower() in PACKED_SUFFIXES else path
    suffix = name.suffix.lower()
    if head.startswith(b"PAR1"):
        return "parquet"
    if head.startswith(b"WARC/"):
        return "wet"
    text = head.decode("utf-16" if head.startswith(WIDE_MARKS) else "utf-8-sig", "ignore").lstrip()
    # Either ending is used for both a row a line and one JSON value spread over the file.
    if suffix in (".json", ".jsonl"):
        return "table" if re.match(r'\[\s*(\{|$)|\{\s*\n\s*"', text) else "jsonl"
    if suffix in FORMAT_OF_SUFFIX:
        return FORMAT_OF_SUFFIX[suffix]
    if ("\0" in text and suffix not in (".txt", ".md")) or text.startswith("%PDF-"):
        return None
    if re.match(r'\{\s*"[^"\n]*"\s*:', text):
        return "jsonl"
    return "html" if re.match(r"(?i)<!doctype html|<html", text) else "text"


def can_be_split(path: Path, given_format: str | None) -> bool:
    """Whether a reader can start in the middle of the file."""
    if _packing(path):
        return False
    head = head_of(path)
    return (given_format or format_of(path, head)) in ("jsonl", "lines", "parquet") and not head.startswith(WIDE_MARKS)
