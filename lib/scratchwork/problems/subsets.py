"""Seeded subsets."""

from collections import Counter
from collections.abc import Callable, Sequence

from scratchwork.params.benchmarks import BenchmarkSpec
from scratchwork.records import Problem, StudyError, digest


def choose(
    problems: Sequence[Problem],
    spec: BenchmarkSpec,
    favoured: Sequence[str] = (),
    piles: Callable[[list[Problem]], list[list[Problem]]] | None = None,
) -> list[Problem]:
    """Takes from the top of a shuffled pile, so a larger subset holds every smaller one.

    `piles` shuffles in another way, into piles that are used up in turn. `favoured` categories get any odd places.
    """
    present = {problem.category.casefold(): problem.category for problem in problems}
    for category in (*spec.categories, *spec.exclude_categories):
        if category.casefold() not in present:
            known = ", ".join(sorted(filter(None, present.values())))[:300] or "none"
            raise StudyError(f"The benchmark '{spec.name}' has no category '{category}'. It has: {known}.")
    wanted = {*map(str.casefold, spec.categories or present)} - {*map(str.casefold, spec.exclude_categories)}
    eligible = [problem for problem in problems if problem.category.casefold() in wanted]
    drawn: Counter[str] = Counter()
    order = {}
    shuffled = piles(eligible) if piles else [sorted(eligible, key=lambda problem: digest([spec.seed, problem.id]))]
    for number, pile in enumerate(shuffled):
        for problem in pile:
            drawn[problem.category] += 1
            turn = (drawn[problem.category], problem.category not in favoured) if spec.balanced else ()
            order[problem.id] = (number, turn)
    if len(order) < (spec.size or 1):
        asked = f", fewer than `size: {spec.size}`" if spec.size else ""
        raise StudyError(f"The benchmark '{spec.name}' has {len(order)} problems to draw from{asked}.")
    chosen = set(sorted(order, key=order.__getitem__)[: spec.size])
    return [problem for problem in eligible if problem.id in chosen]
