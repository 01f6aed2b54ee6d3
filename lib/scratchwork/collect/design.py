"""The attempts that a study's params ask for."""

from collections.abc import Sequence
from typing import NamedTuple

from scratchwork.collect.conversation import Task
from scratchwork.collect.prompts import solver_messages
from scratchwork.params import ModelSpec, Params
from scratchwork.records import Benchmark, Condition, Problem


class Cell(NamedTuple):
    benchmark: Benchmark
    problem: Problem
    task: Task


def cells(params: Params, benchmarks: Sequence[Benchmark]) -> list[Cell]:
    """Neighbours share the opening of their prompts, which a server can then keep cached."""
    return [
        Cell(benchmark, problem, Task(model, condition, messages, sample))
        for spec, benchmark in zip(params.benchmarks, benchmarks, strict=True)
        for model in params.models
        for condition in _asked_of(model, params)
        if (spec.conditions is None or condition in spec.conditions) and (condition != "forced" or model.may_be_forced)
        for problem in benchmark.problems
        for messages in [solver_messages(model, condition, problem.statement, benchmark.grader)]
        for sample in range(spec.samples or params.samples)
    ]


def withheld(params: Params) -> list[str]:
    """One message for each closed model whose `forced` runs are skipped."""
    return [
        f"Skipping `forced` for '{model.name}': its weights are closed"
        + ("" if model.weights else " unless you say `weights: open`")
        + ", and it has no `permission:` note."
        for model in params.models
        if "forced" in _asked_of(model, params) and not model.may_be_forced
    ]


def _asked_of(model: ModelSpec, params: Params) -> list[Condition]:
    return [condition for condition in params.conditions if model.conditions is None or condition in model.conditions]
