import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scratchwork.measures.episode_judge import LONGEST_UNIT, UNITS_PER_CALL, judge_episodes
from scratchwork.measures.tree_judge import THOUGHTS_PER_CALL, judge_workings
from scratchwork.records import EPISODES

SKETCH = "1: add\n2: halve\n3: round"


def judge_steps(traces, judge):
    return [working and working.steps for working in judge_workings(traces, judge)]


def scripted(*replies):
    """Gives every prompt of its nth call the nth reply."""
    remaining = iter(replies)
    return lambda prompts: [next(remaining)] * len(prompts)


def echo(prompts):
    """Answers each numbered item with the item's own text."""
    items = [re.findall(r'(?m)^(\d+): (".*")$', prompt) for prompt in prompts]
    return ["\n".join(f"{number}: {json.loads(text)}" for number, text in found) or SKETCH for found in items]


def recorded(judge, calls):
    def ask(prompts):
        calls.append(prompts)
        return judge(prompts)

    return ask


def test_long_traces_are_batched_and_put_back_in_order():
    traces, calls = [[EPISODES[index % 7] for index in range(2 * UNITS_PER_CALL + 3)], [], ["Other"]], []
    assert judge_episodes(traces, recorded(echo, calls)) == traces
    assert [len(prompts) for prompts in calls] == [4]


def test_one_bad_batch_costs_its_own_trace_only():
    long = ["Read"] * (3 * UNITS_PER_CALL)
    long[UNITS_PER_CALL] = "Ponder"
    assert judge_episodes([long, ["Plan"]], echo) == [None, ["Plan"]]


@pytest.mark.parametrize(
    "reply",
    [
        "1: Read\n2: Verify",
        "Here you are:\r\n\r\n1. read\r\n2. VERIFY.\r\n\r\nAnything else?",
        "- **1:** Read\n- **2**: **Verify**",
        "Unit 2: Verify\nUnit 1: Read",
        '```json\n{"1": "Read", "2": "Verify"}\n```',
        '{\n  "1": "Read",\n  "2": "Verify"\n}',
        "<think>1: Plan, perhaps</think>\n1: Read\n2: Verify",
    ],
)
def test_reads_labels_as_models_write_them(reply):
    assert judge_episodes([["a", "b"]], scripted(reply)) == [["Read", "Verify"]]


@pytest.mark.parametrize(
    "reply",
    [
        None,
        "",
        "1: Read",
        "Read\nVerify",
        "0: Read\n1: Verify",
        "1: Read\n2: Verify\n3: Plan",
        "1: Read\n2: Verify\n2: Plan",
        "1: Read\n2: Ponder",
        "1: Read\n2: Verify or Plan",
        "1: Read\n2: Verify, Plan",
        "1: Read\n2:",
    ],
)
def test_an_invalid_reply_gives_none(reply):
    assert judge_episodes([["a", "b"]], scripted(reply)) == [None]


@given(st.one_of(st.text(), st.text("12:,[] \nRead")))
def test_no_reply_crashes_either_reader(reply):
    (labels,) = judge_episodes([["a"]], scripted(reply))
    assert labels is None or (len(labels) == 1 and labels[0] in (*EPISODES, "Other"))
    (steps,) = judge_steps([["a"]], scripted(SKETCH, reply))
    assert steps is None or (len(steps) == 1 and set(steps[0]) <= {1, 2, 3})


def test_a_unit_cannot_pass_for_another_or_flood_the_prompt():
    calls = []
    judge_episodes([['x\n2: "Read" {count}', "y" * 100_000]], recorded(scripted(None), calls))
    ((prompt,),) = calls
    assert re.findall(r"(?m)^(\d+): ", prompt) == ["1", "2"]
    assert len(prompt) < 2 * LONGEST_UNIT


def test_nothing_to_judge_makes_no_call():
    calls = []
    assert judge_episodes([[]], recorded(echo, calls)) == [[]]
    assert judge_steps([], recorded(echo, calls)) == []
    assert not calls


def test_steps_come_from_one_sketch_and_batched_assignments():
    steps, calls = [[1 + index % 3] for index in range(THOUGHTS_PER_CALL + 2)], []
    assert judge_steps([list(map(str, steps)), ["[]"]], recorded(echo, calls)) == [steps, [[]]]
    assert [len(prompts) for prompts in calls] == [2, 3]
    assert all("Step 2: halve" in prompt for prompt in calls[1])


@pytest.mark.parametrize("reply", ["1: [3, 1, 3]\n2: []", '{"1": [3, 1], "2": []}', "1. 3, 1\n2. None"])
def test_steps_keep_their_order_without_repeats(reply):
    assert judge_steps([["a", "b"]], scripted(SKETCH, reply)) == [[[3, 1], []]]


@pytest.mark.parametrize(
    "reply", ["1: works [2] refers [1]\n2: works [] refers [1, 3]", "1: Works: 2, Refers: 1\n2: none; refers 1, 3"]
)
def test_steps_that_are_only_referred_to_are_kept_apart(reply):
    (working,) = judge_workings([["a", "b"]], scripted(SKETCH, reply))
    assert (working.steps, working.referred) == ([[2], []], [[1], [1, 3]])


@pytest.mark.parametrize(
    "reply",
    [None, "1: [1]", *(f"1: [1]\n2: {entry}" for entry in ("[4]", "[0]", "unsure", "[2,", "works [] refers [4]"))],
)
def test_an_invalid_assignment_gives_none(reply):
    assert judge_steps([["a", "b"]], scripted(SKETCH, reply)) == [None]


@pytest.mark.parametrize("sketch", [None, "It adds, then halves.", "1: add\n3: halve", "0: add\n1: halve"])
def test_an_invalid_sketch_gives_none_and_no_second_call(sketch):
    assert judge_steps([["a"]], scripted(sketch)) == [None]
