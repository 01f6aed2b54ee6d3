"""The append-only record of every call: a header line, then one JSON line a call."""

import gzip
import json
import os
import re
import threading
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from scratchwork.records import StudyError
from scratchwork.storage import json_object, write_whole

Entry = dict[str, Any]
Reply = dict[str, Any]  # the part of an entry that came from the server
FORMAT = "scratchwork-journal"
VERSION = 1
HEADER = json.dumps({"format": FORMAT, "version": VERSION}).encode() + b"\n"
KEY = re.compile(rb'"key": ?"(\w+)"')


def journal_path(out: Path) -> Path:
    return out / "journal" / "calls.jsonl"


def read_entries(path: Path, damaged: list[bytes] | None = None) -> Iterator[Entry]:
    """A line that cannot be read, as after a kill or a full disk, goes to `damaged`: its call counts as not made."""
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as lines:
            if (header := json_object(lines.readline())).get("format") != FORMAT:
                raise StudyError(f"{path} is not a scratchwork journal: its first line does not say so.")
            if header.get("version") != VERSION:
                raise StudyError(f"{path} has journal version {header.get('version')}. Upgrade scratchwork to open it.")
            for line in filter(bytes.strip, lines):
                match entry := json_object(line):
                    case {"key": str(), "reply": {"message": dict()}}:
                        yield entry
                    case _ if damaged is not None:
                        damaged.append(line)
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
        self._damaged: list[bytes] = []
        if self._is_begun():
            self._remember(read_entries(path, self._damaged))

    def cautions(self) -> list[str]:
        """A damaged line whose key can still be read counts only until its call has been made again."""
        lost = sum(not any(key.decode() in self.latest for key in KEY.findall(line)[:1]) for line in self._damaged)
        said = (
            f"{self.path} has damaged lines ({lost:,}). Their calls are made and paid for again, and max_cost_usd "
            "does not count what they cost before. If you have a sound copy, interrupt the run and put it back."
        )
        return [said] if lost else []

    def append(self, *entries: Entry) -> None:
        """Returns once the entries are on disk."""
        lines = b"".join(map(_line, entries))
        try:
            with self._lock:
                if not self._is_begun():
                    write_whole(self.path, HEADER)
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

    def _is_begun(self) -> bool:
        return self.path.exists() and self.path.stat().st_size > 0

    def _remember(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            # Requests hold whole traces again and again, and only what bounds their cost is needed from here on.
            asked = entry.get("request", {})
            kept: Entry = entry | {"request": {name: asked.get(name) for name in ("max_tokens", "thinking")}}
            self.entries.append(kept)
            self.latest[kept["key"]] = kept


def _line(entry: Entry) -> bytes:
    return json.dumps(entry, separators=(",", ":")).encode() + b"\n"
