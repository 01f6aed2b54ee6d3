"""The definitions that notebooks 03 and 03c hold, on traces whose units name their own episodes."""

import json
import re
from unittest.mock import DEFAULT, patch

import networkx as nx
import pytest

from notebook_cells import attempts_of, run_cells
from scratchwork import charts
from scratchwork.measures import label_traces, saved_tree
from scratchwork.records import Benchmark, Problem, Step
from scratchwork.study.notebook import Study

pytestmark = pytest.mark.xdist_group("characterization notebooks")
KNOWN = "12 and 5, 4 times over"
STEPS = (Step("sum", 12, "+", 5, 17), Step("all", 17, "*", 4, 68))
STRAIGHT = "Plan it:\n\nImplement 12 + 5 = 17; Implement 17 * 4 = 68."
WINDING = "Implement 12 + 5 = 17. Implement 17 * 4 = 68. Monitor 17, wait. Verify 68. Verify 12 + 5 = 17."
CHARTS = ("curves", "distributions", "intervals", "matrix", "scatter", "shares", "trace_and_tree", "trees")


def judge(prompts):
    def reply(prompt):
        items = re.findall(r'(?m)^(\d+): "(\w+)', prompt)
        if "Thoughts:" in prompt:
            return "1: works [2, 1] refers []\n2: works [] refers [2]"
        return "\n".join(f"{number}: {word}" for number, word in items) or "1: first\n2: second"

    return list(map(reply, prompts))


def run(name, folder, rows, labelled=True):
    usual = {"problem_id": 0, "statement": KNOWN, "output_tokens": 50, "reasoning_tokens": 0, "added_prompt": ""}
    model = {"name": "j", "model": "j", "api": "vllm", "base_url": "http://127.0.0.1:9", "weights": "open"}
    params = {"models": [model], "labeller": "j"} if labelled else {}
    benchmarks = [Benchmark("b", (Problem("0", KNOWN, "68", steps=STEPS),))]
    with (
        patch.multiple(Study, benchmarks=benchmarks, judge=lambda *_: judge),
        patch.multiple(charts, **dict.fromkeys(CHARTS, DEFAULT)) as drawn,
    ):
        return run_cells(name, folder, params, attempts_of([usual | row for row in rows])) | {"drawn": drawn}


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    rows = [
        {"condition": "native", "trace": "Implement 12 + 5", "status": "truncated"},
        {"condition": "native", "trace": WINDING, "correct": False},
        {"condition": "native", "trace": STRAIGHT, "correct": True},
        {"condition": "forced", "trace": STRAIGHT},
        {"condition": "forced", "trace": "Implement so. Verify it.", "problem_id": 1, "statement": "unknown"},
    ]
    return run("03_characterization", tmp_path_factory.mktemp("characterized"), rows)


def test_units_are_those_that_notebook_02_labels(made):
    measured = made["measured"]
    assert measured.units[3] == ["Plan it:", "Implement 12 + 5 = 17;", "Implement 17 * 4 = 68."]
    assert measured.units.equals(label_traces(measured.trace, judge=judge).units)


def test_the_first_complete_trace_gives_the_tree_though_it_is_wrong(made):
    assert list(made["trees"].index) == [1, 3, 4]
    assert made["measured"].width.notna().tolist() == [False, True, False, True, True]


def test_every_doubt_is_a_thought_and_only_a_check_that_refers_is_a_leaf(made):
    tree = made["trees"].loc[1]
    assert (tree.thought_starts, tree.steps) == ([0, 2, 3, 4], [[1, 2], [], [], [1]])
    assert (tree.referred, tree.short_checks) == ([[], [1], [2], []], [[], [], [2], []])
    assert (tree.width, tree.depth, tree.nodes) == (2, 2, 4)


def test_a_judge_is_asked_only_where_steps_are_not_known_and_its_order_is_kept(made):
    assert made["trees"].tree_method.tolist() == ["known steps", "known steps", "judge"]
    assert [level for _, level in made["trees"].tree[4].nodes(data="level")] == [0, 2, 1, 2]


def test_the_saved_frame_gives_the_trees_that_the_tables_count(made):
    saved = made["study"].load_frame("episodes", "characterization")
    for row, tree in zip(saved[saved.steps.notna()].to_dict("records"), made["trees"].tree, strict=True):
        assert nx.utils.graphs_equal(saved_tree(row).tree, tree)
    assert json.loads(saved.sketch[1]) == ["12 + 5 = 17, sum", "17 * 4 = 68, all"]


def test_each_trace_counts_once_in_the_mix_and_in_every_tenth(made):
    mix = made["mix"].set_index(["condition", "episode"]).share
    assert mix["native", "Implement"] == pytest.approx((1 + 2 / 5 + 2 / 3) / 3)
    along = made["positions"].set_index(["condition", "episode", "tenth"]).share
    assert along.groupby(["condition", "episode"]).mean().to_dict() == pytest.approx(mix.to_dict())
    assert [along["forced", "Plan", tenth] for tenth in (3, 4, 5)] == pytest.approx([1 / 2, 1 / 6, 0])


def test_characters_by_unit_and_by_trace(made):
    per_unit, per_trace = (
        made[name].set_index(["condition", "episode"]).estimate for name in ("per_unit", "per_trace")
    )
    both = len("Verify 68.") + len("Verify 12 + 5 = 17.")
    assert (per_unit["native", "Verify"], per_trace["native", "Verify"]) == pytest.approx((both / 2, both / 3))


def test_the_third_matrix_is_the_absolute_difference_of_the_transitions(made):
    cells = made["grid"].loc["Implement"]
    assert cells.loc["Implement"].to_dict() == pytest.approx(
        {"native": 2 / 3, "forced": 1 / 2, "absolute difference": 1 / 6}
    )


def test_groups_are_ranked_on_the_problems_that_they_share(made):
    (answer,) = (each for each in made["study"].record.answers if each["rank"] == 8)
    assert f"{len(STRAIGHT)}.00 ({len(STRAIGHT)}.00 to" in answer["answer"] and answer["evidence"].startswith("1 of 2")


def test_traces_without_steps_or_a_judge_get_every_figure_but_the_trees(tmp_path):
    rows = [{"condition": "native", "model": name, "trace": "Hm, so.", "statement": "unknown"} for name in "ab"]
    made = run("03_characterization", tmp_path, rows, labelled=False)
    record = made["study"].record
    assert not record.skipped and "2 of 2 first complete traces have no tree" in record.omitted[0]
    assert "tree_means" not in record.tables and made["drawn"]["curves"].call_count == 2


def test_steps_are_stated_worded_and_returned_to(tmp_path):
    rows = [
        {"condition": "native", "trace": "Add them:\n12 + 5\nHmm. It is 17. Then 17 * 4 = 68. Yes, 12 + 5 = 17."},
        {"condition": "native", "trace": "Add", "status": "truncated"},
        {"condition": "forced", "trace": "68."},
    ]
    made = run("03c_steps", tmp_path, rows)
    native, forced = (
        made["steps"].query("condition == @name", local_dict={"name": name}) for name in ("native", "forced")
    )
    assert native.wording.tolist() == ["Add them:\n12 + 5 It is 17.", "Then 17 * 4 = 68."]
    assert (native.tokens.tolist(), native.tokens_in_all.tolist()) == ([10, 7], [18, 7])
    assert forced.stated.tolist() == [False, True]
    assert made["means"]["stated"].estimate.tolist() == [1, 0.5]
    assert set(made["study"].load_table("step_wording", "steps").step) == {"2: 17 * 4 = 68, all"}


@pytest.mark.parametrize("row", [{"private": True}, {"trace": "No idea."}, {"statement": "unknown"}])
def test_no_wording_is_shown_where_it_is_private_or_there_is_none(tmp_path, row):
    made = run("03c_steps", tmp_path, [{"condition": "native", "trace": STRAIGHT} | row])
    assert "step_wording" not in made["study"].record.tables
    assert ("step_stated" in made["study"].record.tables) == ("statement" not in row)
