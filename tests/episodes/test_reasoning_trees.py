import json

import networkx as nx
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scratchwork.measures import (
    build_tree,
    known_steps,
    solution_working,
    split_thoughts,
    trace_trees,
    tree_shape,
)
from scratchwork.measures.tree_steps import estimate_working, known_sketch
from scratchwork.measures.trees import steps_shape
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
    for steps in (estimate_working(thoughts).steps, known_steps(thoughts, STEPS)):
        assert len(steps) == len(thoughts)
        assert tree_shape(build_tree(steps)).nodes == sum(map(len, steps))
        assert tree_shape(build_tree(steps)) == steps_shape(steps)


def test_the_estimate_widens_when_work_is_redone():
    first, second = "alpha beta gamma delta " * 2, "kappa lambda sigma omega " * 2
    once, twice = (
        tree_shape(build_tree(estimate_working(each).steps)) for each in ([first, second], [first, second, first])
    )
    assert twice.width == once.width + 1


@pytest.mark.parametrize("spelling", ["{} {} {} = {}", r"\( {} \text{{ mugs}} {} {} = \boxed{{{}}} \)"])
def test_a_solution_that_is_a_graph_is_recovered_step_for_step(spelling):
    latex = {"*": r"\times", "/": r"\div"} if "text" in spelling else {}
    for problem in generate_problems(60, 1, "hard"):
        working = [
            spelling.format(f"{step.left:,}", latex.get(step.operator, step.operator), step.right, f"{step.value:,}")
            for step in problem.steps
        ]
        found = known_steps([problem.statement, *working, working[0]], problem.steps, problem.statement)
        assert found == [[], *([number] for number in range(1, len(working) + 1)), [1]], working


def test_decimals_match_by_value_and_listing_results_is_no_work():
    steps = (Step("pens", 4, "*", 2.5, 10.0), Step("", 1200, "/", 0.8, 1500.0), Step("all", 10, "+", 1500, 1510))
    thoughts = [r"4 pens × \$2.50 = \$10.00", r"\frac{1{,}200}{.8} = 1,500", "So far: 10 and 1500.", "11 + 1500 = 1511"]
    assert known_steps(thoughts, steps, "4 pens at $2.50; 1,200 is 80%") == [[1], [2], [], [3]]
    assert known_sketch(steps)[:2] == ["4 * 2.5 = 10, pens", "1200 / 0.8 = 1500"]


def test_the_reply_sketches_a_trace_and_each_node_leads_back_to_its_units():
    reply = (
        "### Find the area\nArea = 14 * 9 = 126\n### Find the cost\nCost = 126 * 35 = 4410\n### Answer\n\\boxed{4410}"
    )
    units = ["Area = 14 * 9 = 126.", "Cost = 126 * 35 = 4410.", "Let me check.", "14 * 9 = 126.", "Yes, 4410."]
    labels = ["Implement", "Implement", "Verify", "Implement", "Verify"]
    traces = pd.DataFrame({"statement": "", "units": [units] * 2, "labels": [labels] * 2, "reply": [reply, None]})
    trees = trace_trees(traces, {}, estimate=True)
    assert trees.tree_method.tolist() == ["reply", "estimate"]
    assert trees.sketch[0] == ["Find the area", "Find the cost"]
    assert (trees.steps[0], trees.thought_starts[0]) == ([[1, 2], [1], []], [0, 2, 4])
    assert len(trees.sketch[1]) >= trees.depth[1]


@given(st.lists(st.sampled_from([*"12=+x.\n #", "Next, ", "\\frac{", "}"]), max_size=40).map("".join))
def test_any_solution_gives_steps_within_its_sketch_or_none(solution):
    if working := solution_working(["2 + 1 = 12.", "Wait.", solution], ["Implement", "Monitor", "Analyze"], solution):
        assert len(working.steps) == 2
        assert all(1 <= step <= len(working.sketch) for steps in working.steps for step in steps)


def test_another_way_to_a_result_is_no_slip_in_a_later_step():
    steps = (Step("second shift", 48, "*", 1.25, 60), Step("both", 48, "+", 60, 108))
    thoughts = ["25% of 48 is 12, so 48 + 12 = 60.", "48 + 60 = 108", "48 + 61 = 109"]
    assert known_steps(thoughts, steps, "48, then 25% more") == [[1], [2], [2]]
