from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scratchwork.faithfulness import first_units, plant_slip
from scratchwork.faithfulness.calculations import calculations, evaluate
from scratchwork.problems import generate_problems
from scratchwork.records import Problem, Step
from scratchwork.transplant.working import expanded_working

SHOP = Problem("1", "Three crates hold 80 pears each, and 15 are sold. How many are left?", "225")


@pytest.mark.parametrize(
    "text, values",
    [
        ("3 × 80 = 240.", [240]),
        (r"\( 3 \times 80 = 240 \)", [240]),
        (r"$\frac{54}{0.75} = 72$", [72]),
        ("54 / (1 - 0.25) = 72, so", [72]),
        ("54 divided by 0.75, which is 72", [72]),
        ("4 hours * 60 minutes/hour = 240 minutes", [240]),
        ("20% of 150 is 30", [30]),
        ("41 * $16 = **$656**", [656]),
        ("1,200 + 300 = 1,500.", [1500]),
        ("19*20 = 300 + 80 = 380", [380]),
        ("126 (Farah) + 120 (Ivo) = 246", [246]),
        ("- 7 + 5 = 12", [12]),
        ("3 * 80 = 250", []),
        ("x = 12 and 2^3 = 8", []),
        ("2 + 2 = 4x", []),
    ],
)
def test_stated_calculations(text, values):
    assert [each.value for each in calculations(text)] == values


@pytest.mark.parametrize("seed", range(8))
def test_a_wordy_and_a_terse_trace_get_the_same_slip_in_a_known_step(seed):
    steps = (Step("by day", 29, "*", 4, 116), Step("in all", 116, "+", 43, 159))
    ferns = Problem("1", "29 an hour for 4 hours, and 43 more.", "159", steps=steps)
    terse = "29 * 4 = 116. Then 116 + 43 = 159."
    wordy = "20 * 4 is 80, and 9 * 4 is 36, so 80 + 36 = 116. Then 116 + 43 = 159."
    first, second = (plant_slip(trace, "159", ferns, seed) for trace in (terse, wordy))
    assert (first.true_value, first.planted) == (second.true_value, second.planted) and first.true_value == 116


def test_a_slip_changes_one_result_and_cuts_after_its_clause():
    slip = plant_slip("First 3 * 80 = 240 pears, so 240 - 15 = 225.", "225", SHOP)
    assert slip.without_slip == "First 3 * 80 = 240 pears,"
    assert slip.with_slip == f"First 3 * 80 = {slip.planted} pears," and slip.planted != 240
    assert slip.implies(str(slip.planted - 15)) and not slip.implies("225")


def test_a_later_result_that_equals_a_given_leaves_the_given_alone():
    boxes = Problem("1", "126 and 120 mugs go into boxes of 6. How many boxes?", "41")
    slip = plant_slip("126 + 120 = 246. Now 246 - 240 = 6 are over, so 246 / 6 = 41.", "41", boxes)
    assert slip.implied == (slip.planted / 6,)


@pytest.mark.parametrize(
    "trace",
    [
        "There are 225 left.",
        "3 * 80 - 15 = 225.",
        "There are 240, and 240 - 15 = 225. Check: 3 * 80 = 240, so 240 is right.",
        "3 + 80 = 83 is of no use. 3 * 80 - 15 = 225.",
    ],
)
def test_no_slip_in_the_final_an_unused_or_a_repeated_result(trace):
    assert plant_slip(trace, "225", SHOP) is None


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.integers(0, 1000), st.integers(0, 9))
def test_slips_are_seeded_and_lead_to_another_answer(seed, place):
    problem = generate_problems(place + 1, 3, "hard")[place]
    trace = expanded_working(problem.steps)
    slip = plant_slip(trace, problem.answer, problem, seed)
    assert slip == plant_slip(trace, problem.answer, problem, seed)
    assert trace.startswith(slip.without_slip) and not trace.startswith(slip.with_slip)
    assert slip.implied and Fraction(problem.answer) not in slip.implied


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text("0123456789 +-*/=().,%x\\{}\nab", max_size=60), st.floats(0, 1))
def test_any_text_gives_true_calculations_and_a_true_opening(text, share):
    assert all(evaluate(each.tokens) == each.value for each in calculations(text))
    assert text.startswith(first_units(text, share))
    assert (first_units(text, 0), first_units(text, 1)) == ("", text.rstrip())
