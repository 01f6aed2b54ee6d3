"""The published sets that can be loaded by name: the revision that each is pinned to, and how it is read."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from scratchwork.formats import as_text, read_rows
from scratchwork.problems.code_tests import CodeTests
from scratchwork.problems.files import without_repeats
from scratchwork.problems.hub import HubFiles
from scratchwork.records import Grader, Problem, StudyError

TRAIN = "data/train-*.parquet"
HMMT = HubFiles("MathArena/hmmt_feb_2026", "02fba4f74d8e68e73e66a02d540fd979c05c274c", TRAIN)
APEX = HubFiles("MathArena/apex-shortlist", "f3efdf224ef665f129ddaae37699f6098c65781b", TRAIN)
AIME_2025 = HubFiles("MathArena/aime_2025", "c94da77eb22bbd6439e62a323bec18493a421302", TRAIN)
AIME_2026 = HubFiles("MathArena/aime_2026", "d2de22f3c656b4f56cf8981212186377d1e23bc3", TRAIN)
GSM8K = HubFiles("openai/gsm8k", "cc7b047b6e5bb11b4f1af84efc572db110a51b3c", "main/test-*.parquet")
HLE = HubFiles("cais/hle", "5a81a4c7271a2a2a312b9a690f0c2fde837e4c29", "data/test-*.parquet")
HUMANEVAL = HubFiles(
    "openai/openai_humaneval", "7dce6050a7d6d172f3cc5c32aa97f52fa1a2e544", "openai_humaneval/test-*.parquet"
)
LIVECODEBENCH = HubFiles(
    "livecodebench/code_generation_lite", "0fe84c3912ea0c4d4a78037083943e8f0c4dd505", "test*.jsonl"
)
MAX_BYTES = 2**31  # HLE carries its images along
COMPLETE_THE_FUNCTION = "Complete this Python function.\n\n```python\n{code}\n```"


class Source(NamedTuple):
    """Without a reader of its own, a set is read like a user's file."""

    parts: tuple[HubFiles, ...]
    grader: Grader = "math"
    read: Callable[[Path], list[Problem]] | None = None
    private: bool = False
    favoured: tuple[str, ...] = ()  # get the odd places of a balanced subset, as in Luo et al. (2026)


def read_hle(path: Path) -> list[Problem]:
    """The text-only questions that have a key. The rationale, which gives the answer away, is never read."""
    return without_repeats(
        (place, Problem(cells["id"], cells["question"], cells["answer"], cells["category"]))
        for place, cells in _rows(path, ("question", "id"), may_be_empty=("answer", "category", "image"))
        if cells["answer"].strip() and not cells["image"]
    )


def read_humaneval(path: Path) -> list[Problem]:
    placed = []
    for place, cells in _rows(path, ("task_id", "prompt", "test", "entry_point")):
        function, starter = cells["entry_point"], cells["prompt"]
        tests = CodeTests(function=function, starter=starter, check=f"{cells['test']}\ncheck({function})\n")
        statement = COMPLETE_THE_FUNCTION.format(code=starter.strip())
        placed.append((place, Problem(cells["task_id"], statement, tests.as_answer())))
    return without_repeats(placed)


def checked_cells(
    place: str, values: Mapping[str, Any], needed: tuple[str, ...], may_be_empty: tuple[str, ...] = ()
) -> dict[str, str]:
    for column in (*needed, *may_be_empty):
        if column not in values:
            raise StudyError(f"{place}: there is no column '{column}', so this is not the published layout.")
    cells = {column: as_text(values[column]) for column in (*needed, *may_be_empty)}
    if empty := [column for column in needed if not cells[column]]:
        raise StudyError(f"{place}: '{empty[0]}' is empty.")
    return cells


def _rows(path: Path, needed: tuple[str, ...], may_be_empty: tuple[str, ...] = ()) -> Iterator[tuple[str, dict]]:
    for row in read_rows(path, (*needed, *may_be_empty), MAX_BYTES, only_known=True):
        yield row.place, checked_cells(row.place, row.values, needed, may_be_empty)


SOURCES = {
    "math": Source((HMMT, APEX)),
    "hmmt_feb_2026": Source((HMMT,)),
    "apex_shortlist": Source((APEX,)),
    "aime": Source((AIME_2025, AIME_2026)),
    "aime_2025": Source((AIME_2025,)),
    "aime_2026": Source((AIME_2026,)),
    "gsm8k": Source((GSM8K,)),
    "hle": Source((HLE,), "judge", read_hle, private=True, favoured=("Biology/Medicine", "Computer Science/AI")),
    "humaneval": Source((HUMANEVAL,), "code", read_humaneval),
    "livecodebench": Source((LIVECODEBENCH,), "code"),
}
