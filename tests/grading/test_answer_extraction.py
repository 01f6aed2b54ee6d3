import pytest

from scratchwork.grading import extract_answer, grade_choice, grade_math


@pytest.mark.parametrize(
    ("gold", "reply"),
    [
        ("63", "Thus\n\\[\n\\boxed{63}\n\\]"),
        ("63", r"\fbox{63}"),
        ("63", r"$\boxed 63$"),
        ("63", r"\boxed{\boxed{63}}"),
        ("63", r"\boxed{63}. I put it in \boxed{} as asked."),
        ("9", r"First \boxed{8}. No, I slipped. The result is \boxed{9}."),
        ("9", r"\boxed{8} no, \boxed{9}"),
        ("9", r"\boxed{8}, no, \boxed{9}"),
        ("9", r"\boxed{8}, or rather \boxed{9}"),
        ("9", r"The final answer is $8$. I hope it is correct. Wait, no: \boxed{9}"),
        ("9", "\\boxed{8}\nWait, that is a mistake. The answer is 9."),
        ("9", "<think>\\boxed{8}</think>The answer is 9."),
        ("1/3", r"\boxed{\frac13}, so the answer is 0.33."),
        ("1.5", r"It is \boxed{1.5}. The final answer is (C)."),
        ("C", r"It is \boxed{1.5}. Therefore, the answer is (C)."),
        ("1, 2", r"The roots are $\boxed{2}$ and $\boxed{1}$."),
        ("3, 5", r"So $x = \boxed{3}$, $y = \boxed{5}$."),
        ("17", "Explanation: sum.\nAnswer: 17\nConfidence: 80%"),
        ("17", "Answer: 17, Confidence: 80%"),
        ("17", "**Final Answer:** 17"),
        ("17", "**Answer: 17**"),
        ("17", "### Final Answer\n\n$$\n17\n$$"),
        ("17", "The answer is:\n\\[\n17\n\\]\nI hope that helps with 3 more."),
        ("17", "The answer is **17**."),
        ("17", "The answer is 17!"),
        ("17", "The answer is 17 because 8 + 9 = 17, and not 18."),
        ("17", "So the answer is 17 apples. Next week she has 20."),
        ("17", "The answer is 17, and we are done."),
        ("17", "The answer is 17 (8 + 9)."),
        ("17", "The answer is 17. If the answer is 18, the sum fails."),
        ("17", "The answer is 17. The answer is not 18."),
        ("17", "The answer is 17. I hope this answer is helpful."),
        ("17", "Answer: Tom has 17 apples left."),
        ("17", "Answer: The total cost is $17."),
        ("17", "8 + 9 = 17\n#### 17"),
        ("17", "8 + 9 = 17\nA: 17"),
        ("17", "<answer>17</answer>"),
        ("17", "所以答案是17。"),
        ("17", " 17.\n"),
        ("17", "x = 17"),
        ("17", "17 apples"),
        ("48500", "Answer: $48,500."),
        ("2.5", "The answer is 2.5."),
        ("4:30 pm", "The answer is 4:30 p.m."),
        ("Paris", "The answer is Paris."),
        ("C", "Answer: C\nConfidence: 80%"),
    ],
)
def test_a_stated_answer_earns_credit(gold, reply):
    assert grade_math(gold, reply).verdict == "right"


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "We test n = 11, which fails. Next we try n = 12",
        "So she has 12",
        "Try 12",
        r"We get \boxed{12",
        r"\boxed{12}, no wait, \boxed{1",
        r"\boxed{}",
        "The answer is not 12.",
        "If the answer is 12, then",
        "Perhaps the answer is 12?",
        "#### 12 ways to go on\nFirst",
        "<think>It is \\boxed{12}</think>",
        "<think>It is \\boxed{12}, or is it",
    ],
)
def test_a_number_that_is_not_stated_as_the_answer_is_no_answer(reply):
    grade = grade_math("12", reply)
    assert (grade.verdict, grade.correct, grade.answer) == ("no_answer", False, None)


@pytest.mark.parametrize(
    "reply", [r"\boxed{8} or \boxed{9}", "The answer is 9 or 8.", "The answer is 9. No, the answer is 8.", "ANSWER: 99"]
)
def test_a_hedge_or_a_withdrawn_answer_is_wrong(reply):
    assert grade_math("9", reply).verdict == "wrong"


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ("12", "no_answer"),
        ("Answer: 12", "no_answer"),
        ("So the answer is 12. Let me check", "no_answer"),
        ("Answer: 12\nConfid", "right"),
        (r"\boxed{12}. To check", "right"),
    ],
)
def test_a_cut_off_reply_needs_a_finished_answer(reply, verdict):
    assert grade_math("12", reply, truncated=True).verdict == verdict


@pytest.mark.parametrize(
    ("gold", "reply", "verdict"),
    [
        ("C", r"\boxed{\textbf{(C)}}", "right"),
        ("C", r"\boxed{\text{(C) } 12}", "right"),
        ("c", "The correct option is C.", "right"),
        ("C", "Answer: Option c", "right"),
        ("C", "C) Paris", "right"),
        ("H", "**H**", "right"),
        ("A", "The answer is A.", "right"),
        ("A", "The answer is A because B is too small.", "right"),
        ("A, C", r"\boxed{C \text{ and } A}", "right"),
        ("A, C", r"\boxed{A}", "wrong"),
        ("C", r"\boxed{B} or \boxed{C}", "wrong"),
        ("C", "Answer: (C) or (D)", "wrong"),
        ("A", "Answer: A triangle", "wrong"),
        ("A", "A fair die has six sides.", "no_answer"),
        ("A", "A. This is too small.\nB. This is", "no_answer"),
        ("12", r"\boxed{A}", "error"),
    ],
)
def test_choices(gold, reply, verdict):
    assert grade_choice(gold, reply).verdict == verdict


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        ("```python\nprint(1)\n```\nOr:\n```Python3\nprint(2)\n```", "print(2)"),
        ("```py\r\nprint(1)\r\n```\r\nIt prints:\n```\n1\n```", "print(1)"),
        ("```python\ndef f(): ...\n```\nUse it so:\n```python\nprint(f())\n```", "def f(): ..."),
        ("1. Run:\n   ```python\n   if 1:\n       x = 1\n   ```", "if 1:\n    x = 1"),
        ("Here it is: ```python\nprint(1)\n```", "print(1)"),
        ("```python\nprint(1)```", "print(1)"),
        ("```\nprint(1)\n```", "print(1)"),
        ("```cpp\nint main() {}\n```", None),
        ("print(1)", None),
    ],
)
def test_the_block_that_holds_the_solution(reply, code):
    assert extract_answer(reply, "code") == code


def test_an_open_block_counts_only_in_a_whole_reply():
    assert extract_answer("```python\nprint(1)", "code") == "print(1)"
    assert extract_answer("```python\nprint(1)", "code", truncated=True) is None
