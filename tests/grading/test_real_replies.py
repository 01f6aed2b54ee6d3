"""Answers as real logs mark and spell them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scratchwork.grading import grade_choice, grade_math


@pytest.mark.parametrize(
    ("gold", "other", "reply"),
    [
        ("42", "4", "Answer: 42<|im_end|><|endoftext|>"),
        ("24", "4", "Four hexagons have <|begin_of_box|>24<|end_of_box|> sides."),
        ("28", "4", "Four weeks.\n\\[ \\text{The answer is } 28 \\]"),
        ("28", "4", "So\n$$\n\\textbf{Final answer: } 28\n$$"),
        ("28", "4", "\\[ \\text{Answer} = 28 \\]"),
        ("C", "A", "It is 3 A.\n\\[ \\text{The answer is } (C) \\]"),
        ("H", "A", "\\( \\text{The answer is H.} \\)"),
        ("C", "S", "\\boxed{\\text{C: (S)-pentan-2-ol}}"),
        ("C", "E", "\\boxed{\\text{C. (E)-but-2-ene}}"),
        ("B", "A", "\\boxed{B \\text{ (the liver)}}"),
        ("A", "I", "\\boxed{\\text{A) copper(I) oxide}}"),
        ("C", "A", '{"answer": "C"}'),
        ("B", "A", 'It conserves charge.\n\n```json\n{\n  "final_answer": "B"\n}\n```'),
        ("42", "7", '{"answer": 42, "working": "6 rows of 7"}'),
        ("1/2", "2", "{'answer': '\\\\frac{1}{2}'}"),
        ("D", "A", "The others fail.\nFinal answer - D"),
        ("18", "19", "মোট \\boxed{১৮}"),
        ("250", "25", "\\boxed{२५०}"),
        ("2.5", "25", "\\boxed{٢٫٥}"),
        ("1250000", "12", "\\boxed{12,50,000} rupees"),
        ("2.5", "25", "Antwort: 2,5"),
        ("5/2", "2", "Antwort: 2,5 kg"),
        ("18", "1800", "Antwort: 18,00 €"),
        ("1250.5", "1.25", "\\boxed{1.250,5}"),
        ("1250000", "1.25", "\\boxed{1.250.000}"),
        ("70000", "70", "Die Antwort lautet 70.000."),
        ("3.142", "3142", "La respuesta es 3.142."),
        ("16", "18", "Zuerst hat sie 18. Die Antwort lautet 16."),
        ("35", "5", "La respuesta es 35, porque son 5 por 7."),
        ("60", "6", "Il y a 6 boîtes de 10. La réponse est 60."),
        ("12", "4", "3人に4個ずつ配ります。答えは12です。"),
        ("12", "4", "따라서 정답은 12입니다."),
        ("18", "2", "উত্তর হল ১৮।"),
        ("18", "2", "Было 20, минус 2. Ответ — 18."),
        ("(3+2\\sqrt{2})^{2025}", "(3+2\\sqrt{2})^{2025}+1", "\\boxed{(1+\\sqrt{2})^{4050}}"),
        (
            "\\frac{(3+2\\sqrt{2})^{2025}+(3-2\\sqrt{2})^{2025}}{2}",
            "\\frac{(3+2\\sqrt{2})^{2025}}{2}",
            "\\boxed{\\frac{(1+\\sqrt{2})^{4050}+(1-\\sqrt{2})^{4050}}{2}}",
        ),
    ],
)
def test_a_reply_is_right_for_its_own_answer_alone(gold, other, reply):
    grade = grade_choice if gold.isalpha() else grade_math
    assert [grade(key, reply).verdict for key in (gold, other)] == ["right", "wrong"]


@pytest.mark.parametrize(
    ("gold", "reply"),
    [
        ("A", "\\boxed{\\text{(A) or (C)}}"),
        ("A", "\\boxed{\\text{A (or C)}}"),
        ("A", "\\boxed{\\text{A) red (C) blue}}"),
        ("18", "Die Antwort ist nicht 18."),
        ("18", "Die Antwort ist 18 oder 16."),
        ("18", "Si la respuesta es 18, sobran dos."),
        ("12", "答えは12ではありません。"),
        ("4", '{"answer": 4'),
        ("4", '{"wrong_answer": 4}'),
        ("2", "\\boxed{2,0}"),
    ],
)
def test_a_hedge_or_a_denial_earns_nothing(gold, reply):
    assert not (grade_choice if gold.isalpha() else grade_math)(gold, reply, rule="stated").correct


@given(st.integers(0, 10**9), st.sampled_from("٠۰०০౦๐０"))
def test_the_digits_of_any_script(number, zero):
    written = "".join(chr(ord(zero) + int(digit)) for digit in str(number))
    assert [grade_math(str(key), f"\\boxed{{{written}}}").correct for key in (number, number + 1)] == [True, False]
