"""Derived values kept on disk by the hash of their input, so that a second run computes only what is new."""

import hashlib
import io
import json
import sys
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO, Self, TypeVar

T = TypeVar("T")
PACKAGE = Path(__file__).parent
MEASURED_BY = ("measures/*.*", "transplant/*.py", "grading/number_words.py")


class Cache:
    """One append-only file of `key<tab>JSON` lines, used in a `with`. Only the keys are held in memory.

    A value is on disk as soon as it is put, so a killed run keeps it. With no folder, nothing is kept.
    """

    def __init__(self, folder: Path | None, name: str, version: str) -> None:
        self.path = folder / f"{name}-{version[:16]}.cache" if folder else None
        self._places: dict[bytes, tuple[int, int]] = {}

    def __enter__(self) -> Self:
        self._file: BinaryIO = io.BytesIO()
        if self.path:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._file = self.path.open("a+b")
            self._file.seek(0)
        start = 0
        for line in self._file:
            self._places[line[: line.find(b"\t")]] = start, len(line)
            start += len(line)
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def get(self, key: str, default: Any = None) -> Any:
        """A line torn by a crash counts as missing."""
        if (place := self._places.get(key.encode())) is None:
            return default
        self._file.seek(place[0])
        try:
            (value,) = json.loads(self._file.read(place[1]).partition(b"\t")[2])
        except (ValueError, TypeError):
            return default
        return value

    def put(self, key: str, value: Any) -> None:
        # The break comes first, so that a torn line spoils no other; in brackets, half a number is no number.
        line = f"{key}\t{json.dumps([value], separators=(',', ':'))}".encode()
        self._file.seek(0, io.SEEK_END)
        self._file.write(b"\n" + line)
        self._file.flush()
        self._places[key.encode()] = self._file.tell() - len(line), len(line)


def remember(folder: Path | None, name: str, jobs: Iterable[tuple[str, T]], compute: Callable[[T], Any]) -> list[Any]:
    """`compute(job)` for each (key, job), unless that key is stored. JSON must give the result back unchanged."""
    missing, results = object(), []
    with Cache(folder, name, code_version(*MEASURED_BY)) as kept:
        for key, job in jobs:
            if (found := kept.get(key, missing)) is missing:
                kept.put(key, found := compute(job))
            results.append(found)
    return results


def text_key(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:24]


@cache
def code_version(*patterns: str) -> str:
    """A hash of the package's files that fit the globs, and of the Python, so that a change to either recomputes."""
    files = sorted({file for pattern in patterns for file in PACKAGE.glob(pattern)})
    return hashlib.sha256(b"".join(file.read_bytes() for file in files) + bytes(sys.version_info[:2])).hexdigest()
