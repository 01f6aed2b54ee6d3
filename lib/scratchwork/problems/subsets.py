"""Seeded subsets."""

from collections import Counter
from collections.abc import Mapping, Sequence

from scratchwork.params.benchmarks import BenchmarkSpec
from scratchwork.records import Problem, StudyError, digest


def choose(problems: Sequence[Problem], spec: BenchmarkSpec, turn: Mapping[str, int] | None = None) -> list[Problem]:
    """The draw depends on the seed and the ids alone, so a larger subset holds every smaller one.

    `turn` gives each id a rank, and all of a lower rank are taken before any of a higher one.
    """
    present = {problem.category.casefold(): problem.category for problem in problems}
    for category in (*spec.categories, *spec.exclude_categories):
        if category.casefold() not in present:
            known = ", ".join(sorted(filter(None, present.values())))[:300] or "none"
            raise StudyError(f"The benchmark '{spec.name}' has no category '{category}'. It has: {known}.")
    wanted = {*map(str.casefold, spec.categories or present)} - {*map(str.casefold, spec.exclude_categories)}
    eligible = [problem for problem in problems if problem.category.casefold() in wanted]
    if len(eligible) < (spec.size or 1):
        asked = f", fewer than `size: {spec.size}`" if spec.size else ""
        raise StudyError(f"The benchmark '{spec.name}' has {len(eligible)} problems to draw from{asked}.")
    drawn: Counter[str] = Counter()
    order = {}
    for problem in sorted(eligible, key=lambda problem: digest([spec.seed, problem.id])):
        drawn[problem.category] += 1
        order[problem.id] = (turn[problem.id] if turn else 0, drawn[problem.category] if spec.balanced else 0)
    chosen = set(sorted(order, key=order.__getitem__)[: spec.size])
    return [problem for problem in eligible if problem.id in chosen]
