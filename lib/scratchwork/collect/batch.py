"""Answer a batch of tasks: from the journal where it can, and by live calls for the rest."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from scratchwork.collect.asked import Asked
from scratchwork.collect.conversation import Attempt, Task
from scratchwork.collect.journal import Journal, journal_path
from scratchwork.collect.lineage import Lineage
from scratchwork.collect.locks import hold
from scratchwork.collect.replay import Replay
from scratchwork.params import ModelSpec, Params, locate
from scratchwork.records import Judge, StudyError


@dataclass(frozen=True)
class Caller:
    params: Params
    params_dir: Path
    out: Path
    offline: bool = False
    history: list[tuple[ModelSpec, Attempt]] = field(default_factory=list)
    live: bool = False
    stand_in: Callable[[Sequence[Task], str], list[Attempt]] | None = None  # answers in place of the models
    asked: Asked = field(default_factory=Asked)
    lineage: Lineage = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "lineage", Lineage(self.params, self.params_dir, self.out))

    def run(self, tasks: Sequence[Task], label: str) -> list[Attempt]:
        """One attempt for each task, in the same order."""
        attempts = (self.stand_in or self._answer)(tasks, label) if tasks else []
        self.history.extend((task.model, made) for task, made in zip(tasks, attempts, strict=True))
        return attempts

    def _answer(self, tasks: Sequence[Task], label: str) -> list[Attempt]:
        with hold(self.out, "journal"):
            journal = Journal(journal_path(self.out))
            replay = self.replay(journal)
            found = replay.attempts(tasks, self.params.max_turns)
            self.lineage.check(replay.takers)
            pending = [task for task, stored in zip(tasks, found, strict=True) if stored is None]
            if pending and self.offline:
                raise StudyError(_missing(pending, len(tasks), label))
            if replay.borrowed:
                journal.append(*replay.borrowed.values())
            if not pending:
                return [stored for stored in found if stored]

            from scratchwork.collect.session import run_live  # a replay does without the SDK and its import time

            made = iter(run_live(pending, label, self.params, self.params_dir, journal, replay, self.lineage))
            return [stored or next(made) for stored in found]

    def replay(self, journal: Journal) -> Replay:
        recording = locate(self.params.recording, self.params_dir) if self.params.recording else None
        return Replay(journal, recording, keep_failures=self.offline, live=self.live, asked=self.asked)

    def judge(self, name: str, role: str = "questions") -> Judge:
        """Equal prompts are separate draws, but for a labeller or a rewriter, which must treat equal texts alike."""
        model = self.params.model_named(name)

        def ask(prompts: Sequence[str]) -> list[str | None]:
            tasks = {text: Task(model, "none", [{"role": "user", "content": text}], may_think=True) for text in prompts}
            made = {(text, 0): first for text, first in zip(tasks, self.run([*tasks.values()], role), strict=True)}
            seen: Counter[str] = Counter()
            draws = []
            for text in prompts:
                draws.append((text, seen[text]))
                seen[text] += role not in ("labeller", "rewriter") and made[text, 0].status != "refused"
            further = [draw for draw in draws if draw not in made]
            made |= zip(further, self.run([replace(tasks[text], sample=n) for text, n in further], role), strict=True)
            return [made[n].reply if made[n].status in ("complete", "thinking_leaked") else None for n in draws]

        return ask


def _missing(pending: list[Task], total: int, label: str) -> str:
    names = ", ".join(dict.fromkeys(task.model.name for task in pending))
    return (
        f"Offline, and at least {len(pending)} calls are missing from the journal: {len(pending)} of {total} {label} "
        f"({names}).\nRun without --offline to make them."
    )
