import json

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scratchwork.measures import build_tree, saved_tree, tree_shape
from scratchwork.measures.tree_steps import known_working
from scratchwork.problems.generator import generate_problems
from scratchwork.records import Step

STEPS = (Step("a", 12, "+", 5, 17), Step("b", 17, "*", 4, 68), Step("c", 68, "-", 8, 60), Step("d", 60, "/", 3, 20))


def known_steps(*given):
    return known_working(*given).steps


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


def test_a_short_check_is_a_sibling_of_the_latest_node_of_its_highest_step_and_leaves_the_cursor():
    tree = build_tree([[], [1, 2, 3], [1, 2], [], [3]], [[1], [], [], [1, 2, 9], []])
    assert parents(tree) == [-1, 0, 1, 2, 0, 4, 4, 5]
    assert [about for _, about in tree.nodes(data=True) if "check" in about] == [
        {"level": 2, "thought": 3, "check": True}
    ]
    assert tree_shape(tree) == (3, 3, 7)


@given(st.lists(st.tuples(*[st.lists(st.integers(1, 5), max_size=3)] * 2), min_size=1, max_size=10), st.booleans())
def test_short_checks_are_leaves_that_change_nothing_else(thoughts, as_given):
    steps, checks = zip(*thoughts, strict=True)
    tree, bare = build_tree(steps, checks, as_given), build_tree(steps, as_given=as_given)
    leaves = [node for node, check in tree.nodes(data="check") if check]
    assert not any(tree.out_degree(leaf) for leaf in leaves)
    tree.remove_nodes_from(leaves)
    assert parents(nx.convert_node_labels_to_integers(tree)) == parents(bare)


def test_steps_are_sorted_unless_they_are_to_hang_as_given():
    assert [level for _, level in build_tree([[3, 1, 3]]).nodes(data="level")] == [0, 1, 3]
    assert [level for _, level in build_tree([[3, 1, 3]], as_given=True).nodes(data="level")] == [0, 3, 1]


def test_a_frame_of_the_first_release_keeps_its_own_thoughts():
    labels = ["Read", "Implement", "Monitor", "Verify", "Verify", "Explore", "Plan", "Explore", "Other"]
    saved = saved_tree({"units": list("abcdefghi"), "labels": labels, "steps": "[[1, 2], [], [2], []]"})
    assert saved.thoughts == ["a\nb", "c\nd\ne", "f\ng", "h\ni"] and tree_shape(saved.tree) == (2, 2, 3)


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
        ("**17.\nRest**\n20.", [4]),
    ],
)
def test_known_steps_of_one_thought(thought, worked_on):
    assert known_steps([thought], STEPS) == [worked_on]


def test_using_a_result_only_refers_to_its_step():
    thoughts = ["12 + 5 = 17", "So with 17 in hand, 17 * 4 = 68", "It was 17, then 68.", "Again, adding 5 gives 17."]
    working = known_working(thoughts, STEPS)
    assert (working.steps, working.referred) == ([[1], [2], [], [1]], [[], [1], [1, 2], []])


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
    _, steps, referred = known_working(thoughts, STEPS)
    assert len(steps) == len(referred) == len(thoughts)
    assert tree_shape(build_tree(steps)).nodes == sum(map(len, steps))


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
    assert known_working([], steps).sketch[:2] == ["4 * 2.5 = 10, pens", "1200 / 0.8 = 1500"]


def test_another_way_to_a_result_is_no_slip_in_a_later_step():
    steps = (Step("second shift", 48, "*", 1.25, 60), Step("both", 48, "+", 60, 108))
    thoughts = ["25% of 48 is 12, so 48 + 12 = 60.", "48 + 60 = 108", "48 + 61 = 109", "Again, 48 + 12 = 60."]
    assert known_steps(thoughts, steps, "48, then 25% more") == [[1], [2], [2], [1]]
