"""One entry of `benchmarks`."""

from pydantic import PositiveInt

from scratchwork.params.base import Name, Spec
from scratchwork.records import Condition, Grader


class BenchmarkSpec(Spec):
    name: Name
    source: str | None = None  # a built-in set; `name` serves when it names one
    path: str | None = None
    grader: Grader | None = None
    size: PositiveInt | None = None
    seed: int = 2026
    private: bool = False
    # These narrow the study's own `conditions` and `samples` for this benchmark alone.
    conditions: tuple[Condition, ...] | None = None
    samples: PositiveInt | None = None
    fresh_of: str | None = None  # the benchmark of which this one is a new draw
