"""Reasoning trees, after LCoT2Tree (Jiang et al. 2025).

thoughts = split_thoughts(units, labels)
steps = known_steps(thoughts, problem.steps)    # or the steps of judge_workings or estimate_working
width, depth, nodes = tree_shape(build_tree(steps))
"""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import networkx as nx

ROOT = 0
_OPENS_THOUGHT = ("Explore", "Verify", "Monitor")


class Working(NamedTuple):
    """The words of each step of a solution, and the steps, numbered from 1, that each thought works on."""

    sketch: list[str]
    steps: list[list[int]]


class Shape(NamedTuple):
    width: int
    depth: int
    nodes: int


def thought_starts(labels: Sequence[str]) -> list[int]:
    """The index of each thought's first unit. A thought starts at an Explore, Verify or Monitor unit.

    A unit that carries on the same episode, or follows a pause, stays in its thought: three doubts in a row
    are one thought, not three.
    """
    return [
        index
        for index, label in enumerate(labels)
        if index == 0 or (label in _OPENS_THOUGHT and labels[index - 1] not in (label, "Monitor"))
    ]


def split_thoughts(units: Sequence[str], labels: Sequence[str]) -> list[str]:
    """The text of each thought, one unit a line."""
    if len(units) != len(labels):
        raise ValueError(f"there are {len(units)} units but {len(labels)} labels")
    return ["\n".join(units[start:end]) for start, end in pairwise([*thought_starts(labels), len(units)])]


def build_tree(steps: Sequence[Sequence[int]]) -> nx.DiGraph:
    """The tree for thoughts that work on the given steps, which are numbered from 1.

    Nodes are numbered as they are made, from the root, 0. Each has a `level`, its step number, and
    all but the root have a `thought`, an index into `steps`. Edges run from parent to child.
    """
    tree = nx.DiGraph()
    tree.add_node(ROOT, level=0)
    path = [(ROOT, 0)]  # from the root to the cursor, as (node, level)
    for thought, worked_on in enumerate(steps):
        levels = sorted(set(worked_on))
        if not levels:
            continue
        if levels[0] < 1:
            raise ValueError(f"steps are numbered from 1, but thought {thought} has step {levels[0]}")
        while path[-1][1] >= levels[0]:
            path.pop()
        for level in levels:
            node = len(tree)
            tree.add_node(node, level=int(level), thought=thought)
            tree.add_edge(path[-1][0], node)
            path.append((node, level))
    return tree


def tree_shape(tree: nx.DiGraph) -> Shape:
    """The most nodes on one level, the highest level, and the number of nodes, all without the root."""
    return steps_shape([[level] for node, level in tree.nodes(data="level") if node != ROOT])


def steps_shape(steps: Sequence[Sequence[int]]) -> Shape:
    """`tree_shape(build_tree(steps))`, without the time that building it takes."""
    on_level = Counter(level for worked_on in steps for level in set(worked_on))
    return Shape(max(on_level.values(), default=0), max(on_level, default=0), on_level.total())
