import pytest
from hypothesis import given
from hypothesis import strategies as st

from in_process import NOTEBOOKS
from scratchwork.places import code_cells
from scratchwork.problems import generate_problems
from scratchwork.records import ARMS, Problem
from scratchwork.transplant import states_answer
from scratchwork.transplant.arms import MASKED_ARMS, Donation, showings
from scratchwork.transplant.working import expanded_working

NOTEBOOK = {}
for cell in code_cells(NOTEBOOKS / "04_transplant.ipynb"):
    if "open_study(" in cell or "ARMS = {" in cell:
        exec(cell.partition("study = open_study")[0], NOTEBOOK)


def arms(*names):
    return {name: NOTEBOOK["ARMS"][name] for name in names}


OWN = Donation(Problem("1", "What is 6 times 7?", "42"), "6 * 7 = 41", "41")


@given(st.integers(0, 10**6))
def test_every_arm_of_a_generated_problem(seed):
    donations = [Donation(each, expanded_working(each.steps), each.answer) for each in generate_problems(3, seed)]
    own = {showing.arm: showing for showing in showings(donations, arms(*ARMS)) if showing.donation == donations[0]}
    answer = donations[0].answer
    assert list(own) == list(ARMS)
    assert not any(states_answer(own[arm].shown, answer) for arm in (*MASKED_ARMS, "wrong_answer"))
    assert all(states_answer(own[arm].shown, answer) for arm in ("stripped", "answer_only"))
    assert states_answer(own["wrong_answer"].shown, own["wrong_answer"].planted)
    assert eval(own["dense"].shown.rpartition(" is ")[2].partition("=")[0]) == int(answer)
    assert abs(len(own["padded"].shown) - len(own["expanded"].shown)) <= 10
    assert all(own["masked"].shown.startswith(own[f"truncated_{share}"].shown) for share in (25, 50, 75))


def test_a_rewritten_trace_has_both_the_donors_answer_and_the_key_masked():
    shown = showings([OWN], arms("dense", "expanded"), lambda prompts: ["It is 41.", "6 * 7 = 42, not 41."])
    assert [showing.shown for showing in shown] == ["It is [?].", "6 * 7 = [?], not [?]."]


@pytest.mark.parametrize("rewriter", [None, lambda prompts: ["It is 41.", None]])
def test_without_both_rewritings_neither_arm_is_shown(rewriter):
    assert [showing.arm for showing in showings([OWN], arms("masked", "dense", "expanded"), rewriter)] == ["masked"]
