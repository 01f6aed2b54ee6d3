"""The append-only record of every call: a header line, then one JSON line a call."""

import gzip
import json
import os
import re
import threading
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

from scratchwork.records import StudyError
from scratchwork.storage import file_state, json_object, write_whole

Entry = dict[str, Any]  # one line of the journal
Reply = dict[str, Any]  # the part of an entry that came from the server

FORMAT = "scratchwork-journal"
VERSION = 1
HEADER = json.dumps({"format": FORMAT, "version": VERSION}).encode() + b"\n"
KEY = re.compile(rb'"key": ?"(\w+)"')


def journal_path(out: Path) -> Path:
    """Return the path of a run folder's journal."""
    return out / "journal" / "calls.jsonl"


def read_entries(path: Path, damaged: list[bytes] | None = None) -> Iterator[Entry]:
    """Yield the entries of a journal or a recording.

    A line that cannot be read, as after a kill or a full disk, is added to `damaged`. Its call
    counts as not made.
    """
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            _check_header(path, file.readline())
            for line in file:
                if not line.strip():
                    continue
                entry = json_object(line)
                if _is_entry(entry):
                    yield entry
                elif damaged is not None:
                    damaged.append(line)
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise StudyError(f"Cannot read the journal {path}: {reason}.") from None


def write_recording(entries: Iterable[Entry], path: Path) -> None:
    """Write entries as a gzipped journal. The same entries always give the same bytes."""
    write_whole(path, gzip.compress(HEADER + _as_lines(entries), mtime=0))


@dataclass
class _Contents:
    """What a journal held when its file was in this `state`. None is no file's state."""

    state: tuple[int, ...] | None = None
    entries: list[Entry] = field(default_factory=list)
    latest: dict[str, Entry] = field(default_factory=dict)
    models: set[str] = field(default_factory=set)
    pins: dict[str, str | None] = field(default_factory=dict)
    tallies: dict[str, Any] = field(default_factory=dict)
    damaged: list[bytes] = field(default_factory=list)
    lock: threading.Lock = field(default_factory=threading.Lock)


# The journal that was opened last, so that a loop over `study.ask` reads it once.
_last_opened: dict[Path, _Contents] = {}


class Journal:
    """A run folder's calls, which several threads may add to.

    Of several entries with one key the last one counts; the earlier ones are tries that failed.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        state = file_state(path)
        known = _last_opened.pop(path, None)
        _last_opened.clear()
        self._contents = known if known and known.state == state else _Contents()
        self.entries = self._contents.entries
        self.latest = self._contents.latest
        self.models = self._contents.models  # the names of those that have been called
        self.pins = self._contents.pins  # the pinned provider that last answered, by model id
        self.tallies = self._contents.tallies  # what other modules have counted of the entries
        self._lock = self._contents.lock
        self._damaged = self._contents.damaged
        self._last_left: tuple[int, ...] | None = None  # the file's state after the last append
        if self._contents is not known and self._is_started():
            self._remember(read_entries(path, self._damaged))
        self._contents.state = state
        _last_opened[path] = self._contents

    def cautions(self) -> list[str]:
        """Return a warning about the damaged lines whose calls have not been made again."""
        lost = [line for line in self._damaged if not self._was_made_again(line)]
        if not lost:
            return []
        return [
            f"{self.path} has damaged lines ({len(lost):,}). Their calls are made and paid for "
            "again, and max_cost_usd does not count what they cost before. If you have an "
            "undamaged copy, interrupt the run and restore it."
        ]

    def append(self, *entries: Entry) -> None:
        """Add entries, and return once they are on disk."""
        lines = _as_lines(entries)
        try:
            self._start()
            with self.path.open("a+b") as file:
                # Every system call under the lock holds up all the other threads.
                with self._lock:
                    state = file_state(self.path)
                    was_current = self._contents.state == state
                    self._contents.state = None  # if the write fails, the file is read again
                    if state != self._last_left and _last_line_is_torn(file):
                        lines = b"\n" + lines
                    file.write(lines)
                    file.flush()
                    self._remember(entries)
                    self._last_left = file_state(self.path)
                    if was_current:
                        self._contents.state = self._last_left
                os.fsync(file.fileno())
        except OSError as error:
            raise StudyError(
                f"Cannot write the journal {self.path}: {error.strerror}.\n"
                "Fix that, and run again to resume."
            ) from None

    def _start(self) -> None:
        """Write the header, unless the file has one."""
        if self._is_started():
            return
        with self._lock:
            if not self._is_started():  # another thread may have come first
                write_whole(self.path, HEADER)

    def _is_started(self) -> bool:
        try:
            return self.path.stat().st_size > 0
        except (FileNotFoundError, NotADirectoryError):
            return False

    def _was_made_again(self, damaged_line: bytes) -> bool:
        """Return whether a damaged line's key can still be read, and has a whole entry."""
        key = KEY.search(damaged_line)
        return key is not None and key[1].decode() in self.latest

    def _remember(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            # Requests hold whole traces again and again.
            # Only what bounds their cost is needed from here on.
            request = entry.get("request", {})
            bounds = {"max_tokens": request.get("max_tokens"), "thinking": request.get("thinking")}
            kept: Entry = entry | {"request": bounds}
            self.entries.append(kept)
            self.latest[kept["key"]] = kept
            self.models.add(kept.get("model", ""))
            if "pin_for" in kept and kept["reply"]["message"]:
                self.pins[kept["pin_for"]] = kept.get("pin")


def _check_header(path: Path, first_line: bytes) -> None:
    header = json_object(first_line)
    if header.get("format") != FORMAT:
        raise StudyError(f"{path} is not a scratchwork journal: its first line does not say so.")
    version = header.get("version")
    if version != VERSION:
        raise StudyError(f"{path} has journal version {version}. Upgrade scratchwork to open it.")


def _is_entry(line: dict[str, Any]) -> bool:
    reply = line.get("reply")
    has_message = isinstance(reply, dict) and isinstance(reply.get("message"), dict)
    return has_message and isinstance(line.get("key"), str)


def _as_lines(entries: Iterable[Entry]) -> bytes:
    lines = [json.dumps(entry, separators=(",", ":")).encode() + b"\n" for entry in entries]
    return b"".join(lines)


def _last_line_is_torn(file: BinaryIO) -> bool:
    file.seek(-1, os.SEEK_END)
    return file.read(1) != b"\n"
