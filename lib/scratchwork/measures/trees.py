"""Reasoning trees, after LCoT2Tree (Jiang et al. 2025), with the short checks of Luo et al. (2026)."""

import json
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, zip_longest
from typing import Any, NamedTuple

import networkx as nx

ROOT = 0


class Working(NamedTuple):
    """The words of each step of a solution. For each thought, the steps that it works on, and those it refers to."""

    sketch: list[str]
    steps: list[list[int]]
    referred: list[list[int]]


class Shape(NamedTuple):
    width: int
    depth: int
    nodes: int


class SavedTree(NamedTuple):
    tree: nx.DiGraph
    sketch: list[str]
    starts: list[int]  # each thought's first unit
    thoughts: list[str]


def thoughts_from(units: Sequence[str], starts: Sequence[int]) -> list[str]:
    """The text of each thought, one unit a line."""
    return ["\n".join(units[start:end]) for start, end in pairwise([*starts, len(units)])]


def build_tree(
    steps: Sequence[Sequence[int]], short_checks: Sequence[Sequence[int]] = (), as_given: bool = False
) -> nx.DiGraph:
    """The tree for thoughts that work on the given steps, which are numbered from 1, and sorted unless `as_given`.

    Nodes are numbered as they are made, from the root, 0. Each has a `level`, its step number, and
    all but the root have a `thought`, an index into `steps`. Edges run from parent to child.
    `short_checks` has the steps that each thought only checks. The highest of them that is in the tree gets a leaf,
    marked `check`, beside its latest node.
    """
    tree = nx.DiGraph()
    tree.add_node(ROOT, level=0)
    path = [(ROOT, 0)]  # from the root to the cursor, as (node, level)
    latest_parent: dict[int, int] = {}

    def add(level: int, **about: Any) -> int:
        tree.add_node(node := len(tree), level=int(level), **about)
        tree.add_edge(latest_parent[level], node)
        return node

    for thought, (worked_on, checked) in enumerate(zip_longest(steps, short_checks, fillvalue=())):
        levels = list(dict.fromkeys(worked_on)) if as_given else sorted(set(worked_on))
        if min(levels, default=1) < 1:
            raise ValueError(f"steps are numbered from 1, but thought {thought} has step {min(levels)}")
        while levels and path[-1][1] >= levels[0]:
            path.pop()
        for level in levels:
            latest_parent[level] = path[-1][0]
            path.append((add(level, thought=thought), level))
        if present := latest_parent.keys() & checked:
            add(max(present), thought=thought, check=True)
    return tree


def tree_shape(tree: nx.DiGraph) -> Shape:
    """The most nodes on one level, the highest level, and the number of nodes, all without the root."""
    on_level = Counter(level for node, level in tree.nodes(data="level") if node != ROOT)
    return Shape(max(on_level.values(), default=0), max(on_level, default=0), on_level.total())


def saved_tree(row: Any) -> SavedTree:
    """From a row of the frame `episodes` that has `steps`. The frames of earlier releases lack the other columns."""
    columns = "steps", "short_checks", "sketch", "thought_starts"
    steps, short_checks, sketch, starts = (json.loads(row.get(column, "[]")) for column in columns)
    starts = starts or [  # as the first release divided thoughts
        place
        for place, (before, label) in enumerate(pairwise(["", *row["labels"]]))
        if not place or (label in ("Explore", "Verify", "Monitor") and before not in (label, "Monitor"))
    ]
    return SavedTree(build_tree(steps, short_checks, True), sketch, starts, thoughts_from(row["units"], starts))
