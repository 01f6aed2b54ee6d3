"""What each stage has asked for, and what was ever private in a run folder, as lists of call keys and hashes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from scratchwork.params import Params
from scratchwork.records import Benchmark, digest
from scratchwork.stages import fingerprint
from scratchwork.storage import write_whole

ASKED, PRIVATE = "journal/asked", "journal/private"


def list_name(stage: str, params: Params) -> str:
    return f"{stage}-{fingerprint(params, stage)[:16]}"


def read_marks(path: Path) -> set[str]:
    return set(path.read_text(errors="replace").split()) if path.exists() else set()


def add_marks(path: Path, marks: Iterable[str]) -> None:
    if lines := "".join(f"\n{mark}" for mark in marks):  # a torn line then spoils no other
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a") as file:
            file.write(lines)


@dataclass
class Asked:
    """One stage's list. It grows before each call, so that a run can be exported at any time."""

    path: Path | None = None
    marks: set[str] = field(default_factory=set)

    def note(self, *marks: str) -> None:
        if self.path:
            add_marks(self.path, set(marks) - self.marks)
            self.marks.update(marks)

    def note_problems(self, out: Path, benchmarks: Sequence[Benchmark]) -> None:
        private = {digest(problem.statement) for each in benchmarks if each.private for problem in each.problems}
        add_marks(out / PRIVATE, private - read_marks(out / PRIVATE))
        self.note(*(digest(problem.statement) for each in benchmarks for problem in each.problems))

    def settle(self) -> None:
        """Drops what an earlier run of the stage asked for, as before an edit of a notebook or an input file."""
        if self.path:
            write_whole(self.path, "\n".join(sorted(self.marks)).encode())
