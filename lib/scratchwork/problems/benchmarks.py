"""Turn one entry of `benchmarks` into its problems."""

from pathlib import Path

from scratchwork.params.benchmarks import BenchmarkSpec
from scratchwork.params.reading import locate
from scratchwork.problems.files import read_problems
from scratchwork.problems.generator import generate_problems
from scratchwork.records import Benchmark, StudyError


def load_benchmark(spec: BenchmarkSpec, params_dir: Path, offline: bool = False) -> Benchmark:
    if spec.path:
        problems, origin = read_problems(locate(spec.path, params_dir))[: spec.size], spec.path
    elif (spec.source or spec.name) == "generated":
        problems, origin = generate_problems(spec.size or 60, spec.seed), f"generated with seed {spec.seed}"
    else:
        raise StudyError(f"The benchmark '{spec.name}' needs a `path` or a `source`.")
    return Benchmark(spec.name, tuple(problems), spec.grader or "math", spec.private, origin)
