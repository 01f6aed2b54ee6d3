import json

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scratchwork.measures import build_tree, estimate_steps, known_steps, split_thoughts, tree_shape
from scratchwork.problems.generator import generate_problems
from scratchwork.records import Step

STEPS = (Step("a", 12, "+", 5, 17), Step("b", 17, "*", 4, 68), Step("c", 68, "-", 8, 60), Step("d", 60, "/", 3, 20))


def parents(tree):
    return [next(tree.predecessors(node), -1) for node in tree]


def test_worked_example():
    tree = build_tree([[1, 2, 3], [2, 3], [3], [4]])
    assert parents(tree) == [-1, 0, 1, 2, 1, 4, 4, 6]
    assert tree_shape(tree) == (3, 4, 7)


def test_equals_the_trees_of_lcot2tree(shared_data):
    cases = [json.loads(line) for line in (shared_data / "trees" / "cases.jsonl").read_text().splitlines()]
    assert len(cases) == 111
    for case in cases:
        tree = build_tree(case["steps"])
        assert (parents(tree), *tree_shape(tree)) == (case["parent"], case["width"], case["depth"], case["nodes"])


@given(st.lists(st.lists(st.integers(1, 9), max_size=5), max_size=12))
def test_shape_follows_from_the_steps(steps):
    tree = build_tree(steps)
    assert nx.is_arborescence(tree)
    assert all(tree.nodes[parent]["level"] < tree.nodes[child]["level"] for parent, child in tree.edges)
    visits = [sum(level in worked_on for worked_on in steps) for level in range(1, 10)]
    assert tree_shape(tree) == (max(visits), max(sum(steps, [0])), sum(visits))


def test_steps_start_at_one():
    with pytest.raises(ValueError, match="thought 1 has step 0"):
        build_tree([[1], [0, 2]])


def test_a_thought_starts_at_explore_verify_or_monitor():
    labels = ["Read", "Implement", "Monitor", "Verify", "Verify", "Explore", "Plan", "Explore", "Other"]
    assert split_thoughts(list("abcdefghi"), labels) == ["a\nb", "c\nd\ne", "f\ng", "h\ni"]
    assert split_thoughts([], []) == []


@pytest.mark.parametrize(
    ("thought", "worked_on"),
    [
        ("12 + 5 = 17, and 17 × 4 = 68", [1, 2]),
        ("5 plus 12 is 18", [1]),
        ("12 + 5 = 19\n4 * 19 = 76\n76 − 8 = 69", [1, 2, 3]),
        ("$12 + $5 = $16", [1]),
        ("((12 + 5) * 4 - 8) / 3", [1, 2, 3, 4]),
        (r"\frac{61}{3} and 18 \times 4", [2, 4]),
        ("17, 68, 60, 20", [1, 2, 3, 4]),
        ("She has 12 rolls, bakes 5 more and sells 8.", []),
        ("Givens:\n- 12 rolls\n- 8 are sold\n- **4** shifts", []),
        ("12.5 + 55 = 67.5 and 8 - 70", []),
        ("Step 17: rest\n20. Rest again", []),
    ],
)
def test_known_steps_of_one_thought(thought, worked_on):
    assert known_steps([thought], STEPS) == [worked_on]


def test_using_a_result_only_refers_to_its_step():
    thoughts = ["12 + 5 = 17", "So with 17 in hand, 17 * 4 = 68", "It was 17, then 68.", "Again, adding 5 gives 17."]
    assert known_steps(thoughts, STEPS) == [[1], [2], [], [1]]


def test_a_shared_operand_needs_the_running_amount():
    steps = (Step("a", 12, "+", 5, 17), Step("b", 17, "+", 5, 22), Step("c", 22, "+", 12, 34))
    assert known_steps(["12 + 5 = 17", "17 + 5 = 0", "99 + 5 = 0"], steps) == [[1], [2], []]


def test_every_generated_solution_is_recovered_step_for_step():
    for problem in generate_problems(600, seed=1):
        working = [f"{step.left} {step.operator} {step.right} = {step.value}" for step in problem.steps]
        expected = [[number] for number in range(1, len(working) + 1)]
        assert known_steps([problem.statement, *working], problem.steps) == [[], *expected], working


@given(st.lists(st.text(max_size=80), max_size=6))
def test_any_thoughts_give_steps_for_a_tree(thoughts):
    for steps in (estimate_steps(thoughts), known_steps(thoughts, STEPS)):
        assert len(steps) == len(thoughts)
        assert tree_shape(build_tree(steps)).nodes == sum(map(len, steps))


def test_the_estimate_widens_when_work_is_redone():
    first, second = "alpha beta gamma delta " * 2, "kappa lambda sigma omega " * 2
    once, twice = (tree_shape(build_tree(estimate_steps(each))) for each in ([first, second], [first, second, first]))
    assert twice.width == once.width + 1
