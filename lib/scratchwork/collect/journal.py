"""The append-only record of every call: a header line, then one JSON line a call."""

import gzip
import json
import os
import threading
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from scratchwork.records import StudyError
from scratchwork.storage import write_whole

Entry = dict[str, Any]
FORMAT = "scratchwork-journal"
VERSION = 1
HEADER = json.dumps({"format": FORMAT, "version": VERSION}).encode() + b"\n"


def journal_path(out: Path) -> Path:
    return out / "journal" / "calls.jsonl"


def read_entries(path: Path) -> Iterator[Entry]:
    """A line torn by a kill or a full disk is passed over: its call counts as not made."""
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as lines:
            _check_header(path, lines.readline())
            for line in lines:
                entry = _parse(line)
                if isinstance(entry.get("reply"), dict) and "key" in entry:
                    yield entry
    except (OSError, EOFError, zlib.error) as error:
        raise StudyError(f"Cannot read the journal {path}: {getattr(error, 'strerror', None) or error}.") from None


def write_recording(entries: Iterable[Entry], path: Path) -> None:
    """The same entries always give the same bytes."""
    write_whole(path, gzip.compress(HEADER + b"".join(map(_line, entries)), mtime=0))


class Journal:
    """Of several entries with one key the last one counts; the earlier ones are tries that failed."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.entries: list[Entry] = []
        self.latest: dict[str, Entry] = {}
        self._lock = threading.Lock()
        if path.exists() and path.stat().st_size:
            self._remember(read_entries(path))

    def append(self, *entries: Entry) -> None:
        """Returns once the entries are on disk."""
        lines = b"".join(map(_line, entries))
        try:
            self._start()
            with self.path.open("a+b") as file:
                with self._lock:
                    file.seek(-1, os.SEEK_END)
                    file.write(lines if file.read(1) == b"\n" else b"\n" + lines)
                    file.flush()
                    self._remember(entries)
                os.fsync(file.fileno())
        except OSError as error:
            raise StudyError(
                f"Cannot write the journal {self.path}: {error.strerror}.\nMend that and run again to resume."
            ) from None

    def _start(self) -> None:
        with self._lock:
            if not self.entries and not (self.path.exists() and self.path.stat().st_size):
                write_whole(self.path, HEADER)

    def _remember(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            # Requests hold whole traces again and again, and only their key is needed from here on.
            kept = {name: value for name, value in entry.items() if name != "request"}
            self.entries.append(kept)
            self.latest[kept["key"]] = kept


def _line(entry: Entry) -> bytes:
    return json.dumps(entry, separators=(",", ":")).encode() + b"\n"


def _parse(line: bytes) -> Entry:
    try:
        value = json.loads(line)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


def _check_header(path: Path, line: bytes) -> None:
    header = _parse(line)
    if header.get("format") != FORMAT:
        raise StudyError(f"{path} is not a scratchwork journal: its first line does not say so.")
    if header.get("version") != VERSION:
        raise StudyError(f"{path} has journal version {header.get('version')}. Upgrade scratchwork to open it.")
