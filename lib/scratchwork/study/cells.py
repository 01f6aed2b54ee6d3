"""Which cell made which result, so that running a cell again replaces what it made before."""

import ast
import itertools
import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from IPython import get_ipython

from scratchwork.params import Params
from scratchwork.records import StudyError

SETTINGS = (*Params.model_fields, "params_file", "params_dir", "out", "start_from", "offline", "live")


class NothingToDo(Exception):
    """Ends a notebook early and well."""

    def _render_traceback_(self) -> list[str]:
        return []


# Papermill counts an error of this name, and no other, as success. The real SystemExit makes IPython print a warning.
NothingToDo.__name__ = "SystemExit"


class Entry(NamedTuple):
    kind: str
    key: Hashable
    value: Any
    serial: int


class Ledger:
    """Outside a kernel, everything belongs to one cell."""

    def __init__(self) -> None:
        self._cells: dict[str, list[Entry]] = {"": []}
        self._current, self._serial, self._had_entries = "", itertools.count(), False
        self._replaced: list[Entry] = []
        self._refused = False  # the running cell failed only because another had
        self.broken: set[str] = set()  # cells that once gave results, and failed when they last ran
        self.failed: set[str] = set()  # any others that failed, where an editor can tell that they are mended
        self.changed = False

    def add(self, kind: str, key: Hashable, value: Any = None) -> None:
        self._cells.setdefault(self._current, []).append(Entry(kind, key, value, next(self._serial)))
        self.changed = True

    def of(self, kind: str) -> dict[Any, Any]:
        """In the order of the cells. Where two entries share a key, the later one gives the value."""
        entries = [entry for cell in self._cells.values() for entry in cell if entry.kind == kind]
        latest = {entry.key: entry.value for entry in sorted(entries, key=lambda entry: entry.serial)}
        return {entry.key: latest[entry.key] for entry in entries}

    def drop(self, unwanted: Callable[[Entry], bool]) -> None:
        self._cells = {name: [entry for entry in cell if not unwanted(entry)] for name, cell in self._cells.items()}

    def drop_later_cells(self) -> None:
        """For when this cell has changed what they were worked out from."""
        for name in list(itertools.dropwhile(lambda name: name != self._current, self._cells))[1:]:
            self._cells[name] = []

    def begin(self, cell: str, deleted: list[str]) -> None:
        self._current, self._had_entries = cell, bool(self._cells.get(cell)) or cell in self.broken
        self._replaced, self._refused = self._cells.get(cell, []), False
        for name in (cell, *deleted):
            self.changed |= bool(self._cells.get(name)) or name in self.broken
            self._cells[name] = []
            self.broken.discard(name)
            self.failed.discard(name)

    def refuse_if_failed(self) -> None:
        self._refused = bool((self.failed | self.broken) - {self._current})
        if self._refused:
            raise StudyError(
                "A cell has failed, so the results are not whole. Mend or delete it, and run on from there."
            )

    def undo(self) -> None:
        """As if the running cell had not begun."""
        self._cells[self._current], self._had_entries, self.changed = self._replaced, False, False
        self._refused = True

    def end(self, cell: str, failed: bool) -> None:
        if not self._current:  # the cell that opened the study began before there was a ledger
            self._cells = {cell: self._cells.pop("")} | self._cells
        if failed and self._had_entries:
            self.broken.add(cell)
        elif failed and not cell.startswith("text ") and not self._refused:
            self.failed.add(cell)


class Kernel:
    """Tells the open study when a cell begins and ends, and tells settings from working variables."""

    def __init__(self, shell: Any) -> None:
        self.shell = shell
        self.study: Any = None  # a Study, which is built on this module
        self.once_through = False  # papermill runs each cell once, and two of its cells may read alike
        self._set: dict[str, Any] = {}  # as the `parameters` cells left them
        self._in_force: dict[str, Any] = {}
        self._cells_run = 0
        shell.events.register("pre_run_cell", self._begin)
        shell.events.register("post_run_cell", self._end)

    def settings(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Those that a `parameters` cell set, whatever other cells have since put under their names."""
        named = set().union(*map(settings_in, self.shell.user_ns.get("_ih", ())))
        self._in_force = {key: self._set.setdefault(key, value) for key, value in values.items() if key in named}
        return self._in_force

    def hide_the_ending(self) -> None:
        """In an editor, `NothingToDo` halts "Run All" with no red box. Papermill needs the box, to see a success."""
        asked = self.shell.get_parent() if hasattr(self.shell, "get_parent") else {}
        if asked.get("metadata", {}).get("cellId") and not self.shell.custom_exceptions:
            self.shell.set_custom_exc((NothingToDo,), lambda *_, **__: [])

    def _begin(self, info: Any) -> None:
        if self.shell.custom_exceptions == (NothingToDo,):
            self.shell.custom_exceptions = ()
        self._cells_run += 1
        self._set = {key: value for key, value in self._set.items() if key not in settings_in(info.raw_cell)}
        if self.study:
            deleted = (getattr(info, "cell_meta", None) or {}).get("deletedCells", [])
            self.study.keeper.ledger.begin(self._name(info), deleted)

    def _end(self, result: Any) -> None:
        if result is None or result.info is None:
            return
        assigned = {key: self.shell.user_ns.get(key) for key in settings_in(result.info.raw_cell) & {*SETTINGS}}
        self._set |= assigned
        if any(repr(value) != repr(self._in_force.get(key)) for key, value in assigned.items()):
            print("This takes effect when the cell with open_study runs again, and then the cells below it.")
        if self.study:
            error = result.error_before_exec or result.error_in_exec
            self.study.keeper.end_cell(self._name(result.info), result.info.raw_cell, error)

    def _name(self, info: Any) -> str:
        """JupyterLab and VS Code name the cell that they run. Elsewhere it is known by its text."""
        return info.cell_id or (f"cell {self._cells_run}" if self.once_through else f"text {info.raw_cell}")


_kernel_of = cache(Kernel)


def running_kernel() -> Kernel | None:
    return _kernel_of(shell) if (shell := get_ipython()) else None


def parameter_names(history: Sequence[str]) -> set[str]:
    """What the `parameters` cell assigned when it last ran, and papermill's cell after it."""
    names: set[str] = set()
    for source in reversed(history):
        if source.startswith("# Parameters\n"):
            names |= settings_in(source)
        elif "offline" in (assigned := settings_in(source)):
            return names | assigned
    return names


def settings_in(source: str) -> set[str]:
    """The names that a cell assigns, if it is a `parameters` cell. Any other cell's variables are the user's own."""
    injected = source.startswith("# Parameters\n")
    try:
        statements = ast.parse(source).body if injected or re.search("params_file|offline", source) else []
    except (SyntaxError, ValueError):
        return set()
    targets = [target for each in statements if isinstance(each, ast.Assign) for target in each.targets]
    names = {target.id for target in targets if isinstance(target, ast.Name)}
    return names if injected or names & {"params_file", "offline"} else set()
