import pytest
from hypothesis import given
from hypothesis import strategies as st

from scratchwork.transplant import mask_answer, states_answer, strip_final_answer

SPELLINGS = ["{}", "{:,}", "{}.0", "{:,}.00", "${}", r"\${:,}", r"\boxed{{{}}}", "**{}**", "({})", "x={}", "{}kg"]
numbers = st.integers(1, 10**8)


@given(
    numbers, st.sampled_from(SPELLINGS), st.sampled_from(SPELLINGS[:7]), st.sampled_from([".", ", so", " apples", ""])
)
def test_a_number_is_masked_in_any_spelling(number, in_trace, in_answer, after):
    trace, answer = f"That makes {in_trace.format(number)}{after}", in_answer.format(number)
    masked = mask_answer(trace, answer)
    assert states_answer(trace, answer) and not states_answer(masked, answer)
    assert not any(char.isdigit() for char in masked) and masked.endswith(after)


@given(numbers, st.sampled_from(["{}0", "7{}", "3.{}1", "{}.5", "0.{}", "-{}"]))
def test_other_numbers_stay_whole(number, shape):
    trace = f"We have {shape.format(number)} here."
    assert mask_answer(trace, str(number)) == trace
    assert not states_answer(trace, str(number))


@given(
    st.lists(
        st.sampled_from([*["12", "12", "1", "2", "0", ".", ",", "-", "+", "=", "/", "$", "x", "twelve", "\n"], " "]),
        max_size=12,
    ).map("".join)
)
def test_the_separate_check_finds_nothing_after_masking(trace):
    assert not states_answer(mask_answer(trace, "12"), "12")


@pytest.mark.parametrize(
    ("trace", "answer", "masked"),
    [
        ("12twelve", "12", "[?][?]"),
        ("left: -twelve", "12", "left: -[?]"),
        ("p=.12", "12", "p=.12"),
        ("1,250 or 1250.0, not 12500 or 3.1250", "1250", "[?] or [?], not 12500 or 3.1250"),
        (r"\frac{2}{5} = 2/5 = 0.4, not 12/5 or 2/50", r"\dfrac{2}{5}", "[?] = [?] = [?], not 12/5 or 2/50"),
        (r"1{,}250 and 1\,250", "1,250", "[?] and [?]"),
        ("forty-two, not forty", "42", "[?], not forty"),
        ("2 - 9 = -7", "-7", "2 - 9 = [?]"),
        ("so 025", "25", "so [?]"),
        (r"2\sqrt{3} = 2√3, not 12\sqrt{3}", r"2\sqrt3", r"[?] = [?], not 12\sqrt{3}"),
        ("Both fit, but (B) is best", "B", "Both fit, but ([?]) is best"),
        ("It is paris.", r"\text{Paris}", "It is [?]."),
        ("no answer was given", "", "no answer was given"),
    ],
)
def test_masking(trace, answer, masked):
    assert mask_answer(trace, answer) == masked
    assert not states_answer(masked, answer)


@pytest.mark.parametrize(
    ("trace", "left"),
    [
        ("5 + 7 = 12.\nThe final answer is \\boxed{12}", "5 + 7 = 12."),
        ("5 + 7 = 12. So she has 12 pens.\n\n**Answer:**\n12", "5 + 7 = 12."),
        ("So there are 5 + 7 = 12.", "So there are 5 + 7 = 12."),
    ],
)
def test_stripping_drops_the_statement_and_keeps_the_working(trace, left):
    assert strip_final_answer(trace, "12") == left
