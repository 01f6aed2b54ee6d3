"""The published sets that can be loaded by name, each pinned to one revision."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from scratchwork.problems.hub import HubFiles
from scratchwork.problems.published import read_hle, read_humaneval
from scratchwork.records import Grader, Problem


class Source(NamedTuple):
    """Without a reader of its own, a set is read like a user's file."""

    parts: tuple[HubFiles, ...]
    grader: Grader = "math"
    read: Callable[[Path], list[Problem]] | None = None
    private: bool = False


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

SOURCES = {
    "math": Source((HMMT, APEX)),
    "hmmt_feb_2026": Source((HMMT,)),
    "apex_shortlist": Source((APEX,)),
    "aime": Source((AIME_2025, AIME_2026)),
    "aime_2025": Source((AIME_2025,)),
    "aime_2026": Source((AIME_2026,)),
    "gsm8k": Source((GSM8K,)),
    "hle": Source((HLE,), "judge", read_hle, private=True),
    "humaneval": Source((HUMANEVAL,), "code", read_humaneval),
    "livecodebench": Source((LIVECODEBENCH,), "code"),
}
