"""Calls answered from what is stored: the run's journal first, then a recording."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from scratchwork.collect.conversation import Attempt, Task, attempt
from scratchwork.collect.journal import Entry, Journal, read_entries
from scratchwork.collect.outcomes import FINAL, outcome_of
from scratchwork.collect.requests import Request


class Missing(Exception):
    """No stored call answers this request."""


class Replay:
    """With `keep_failures`, a call that failed stays failed; otherwise it counts as missing and is made again."""

    def __init__(self, journal: Journal, recording: Path | None, keep_failures: bool) -> None:
        self._journal, self._recording, self._keep_failures = journal, recording, keep_failures
        self.borrowed: dict[str, Entry] = {}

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
        entry = self._journal.latest.get(request.key)
        if entry is None and (entry := self._recorded.get(request.key)):
            self.borrowed[request.key] = entry | {"replayed": True}
            return entry
        # A recording is a finished study, so its failures are part of it.
        if entry and (
            self._keep_failures
            or entry.get("replayed")
            and self._recording
            or outcome_of(entry["reply"], request.model.max_tokens).kind in FINAL
        ):
            return entry
        raise Missing

    @cached_property
    def _recorded(self) -> dict[str, Entry]:
        return {entry["key"]: entry for entry in read_entries(self._recording)} if self._recording else {}
