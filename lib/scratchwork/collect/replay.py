"""Calls answered from what is stored: the run's journal first, then a recording."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from scratchwork.collect.asked import Asked
from scratchwork.collect.context import has_room_now
from scratchwork.collect.conversation import Attempt, Task, attempt
from scratchwork.collect.delivery import lost_text
from scratchwork.collect.journal import Entry, Journal, read_entries
from scratchwork.collect.lineage import Taking
from scratchwork.collect.outcomes import FINAL, outcome_of
from scratchwork.collect.rendering import spoiled
from scratchwork.collect.requests import Request
from scratchwork.params import ModelSpec


class Missing(Exception):
    """No stored call answers this request."""


class Replay:
    """With `keep_failures`, a call that failed stays failed; otherwise it counts as missing and is made again.

    With `live`, so is a call that an earlier run took from a recording.
    """

    def __init__(self, journal: Journal, recording: Path | None, keep_failures: bool, live: bool, asked: Asked) -> None:
        self._live, self._asked = live, asked
        self._journal, self._recording, self._keep_failures = journal, recording, keep_failures
        self.borrowed: dict[str, Entry] = {}
        self.takers: dict[Taking, ModelSpec] = {}

    def attempts(self, tasks: Sequence[Task], max_turns: int) -> list[Attempt | None]:
        """None for each task that needs a live call."""
        found: list[Attempt | None] = []
        for task in tasks:
            try:
                found.append(attempt(task, self.call, max_turns))
            except Missing:
                found.append(None)
        return found

    def call(self, request: Request) -> Entry:
        self._asked.note(request.key)
        entry = self._stored(request)
        if not entry["reply"].get("http_status"):
            self.takers[Taking(request.model.name, entry["model"], entry.get("source"))] = request.model
        return entry

    def _stored(self, request: Request) -> Entry:
        entry = self._journal.latest.get(request.key)
        if self._live and entry and entry.get("replayed"):
            raise Missing
        if entry is None and (entry := self._recorded.get(request.key)):
            return self.borrowed.setdefault(request.key, entry | {"replayed": True})
        # A recording is a finished study, so its failures are part of it.
        if entry and (
            self._keep_failures
            or entry.get("replayed")
            and self._recording
            or outcome_of(entry["reply"], request.model.max_tokens).kind in FINAL
            and not lost_text(request, entry["reply"])  # the server may have been mended since
            and not has_room_now(request, entry)
            and not spoiled(request, entry)
        ):
            return entry
        raise Missing

    @cached_property
    def _recorded(self) -> dict[str, Entry]:
        return {entry["key"]: entry for entry in read_entries(self._recording)} if self._recording else {}
