"""Each line is `key <=> answer`. All cases are model-written and model-labelled."""

import time
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scratchwork.grading import grade_math

SAME = r"""
58 <=> \text{58}
58 <=> \mathbf{58}.
58 <=> \textbf{\text{58}}
73 <=> 073
025 <=> 25
8.0 <=> 8
0.5 <=> .50
-4 <=> −4
-4 <=> –4
12 <=> １２
5 <=> \text{five}
1234567 <=> 1\,234\,567
1234567 <=> 1 234 567
1234567 <=> 1,234,567
1234567 <=> 1~234~567
12345 <=> 12{,}345
3,\!250 <=> 3250
48500 <=> \$48,500.00
-5 <=> -\$5
100,200 <=> 200, 100
3,5 <=> 3.5
3.5 <=> 3{,}5
1500000 <=> 1.5 \text{ million}
1500000 <=> 1.5 \times 10^6
0.00002 <=> 2e-5
2e-1 <=> -1 + 2e
\frac{1}{2} <=> 0.5
\frac12 <=> ½
\frac{1}{2} <=> {1 \over 2}
\frac{1}{3} <=> 0.\overline{3}
\frac{1}{3} <=> 0.333...
\frac{1}{6} <=> 0.1\bar{6}
\frac{1}{3} <=> 0.333333
\frac{1}{3} <=> \frac{1}{3} \approx 0.33
\frac{1}{3} <=> x = \frac{1}{3} \approx 0.33
6.67 <=> \frac{20}{3}
6.67 <=> 20:3
\frac{7}{2} <=> 3\frac{1}{2}
\frac{7}{2} <=> 3 1/2
\frac{7}{2} <=> 3½
-\frac{7}{2} <=> -3\tfrac12
1 <=> 2(\frac{1}{2})
6 <=> 2(3)
5 <=> 2+3=5
15 <=> 5!!
8 <=> 2³
512 <=> 2^3^2
1024 <=> 2**10
10 <=> \binom{5}{2}
10 <=> {5 \choose 2}
55 <=> \sum_{i=1}^{10} i
3 <=> \log_2 8
2 <=> \log 100
\ln 2 <=> \log 2
-2 <=> \sqrt[3]{-8}
\frac{1}{2} <=> \sin 30^\circ
0 <=> \sin\pi
2 <=> \lfloor \log_3 9 \rfloor
\frac{\pi}{6} <=> pi/6
\frac{\pi}{6} <=> π/6
2\pi <=> 2pi
2\sqrt{3} <=> 2√3
2\sqrt{3} <=> 2*sqrt(3)
2\sqrt{3} <=> \sqrt{12}
\sqrt{x+1} <=> √(x+1)
\frac{\sqrt{3}}{2} <=> √3/2
\frac{\sqrt{3}}{2} <=> \frac{\sqrt3}2
1+\sqrt{2} <=> \sqrt{3+2\sqrt{2}}
3+4i <=> 4\mathrm{i}+3
-1 <=> e^{i\pi}
\frac{1}{3^{70}} <=> 3^{-70}
2^{2025}-2 <=> 2(2^{2024}-1)
2025! <=> 2025 \cdot 2024!
2^{2^{100}} <=> 2^{4^{50}}
\infty <=> +\infty
\infty <=> \text{infinity}
25 <=> 25\%
25\% <=> 0.25
25\% <=> \frac{1}{4}
0.25 <=> 25 \text{ percent}
48^\circ <=> 48
48^{\circ} <=> 48 \text{ degrees}
\frac{\pi}{6} <=> 30°
5 <=> 5\text{ cm}
5 <=> 5 m
5\text{ m} <=> 5m
5\text{ cm} <=> 5 \text{ centimeters}
5\text{ cm} <=> 50\,\mathrm{mm}
12\text{ cm}^2 <=> 12 \text{ square centimeters}
12 <=> 12\ \mathrm{m^2}
12 <=> 12 \text{ square units}
60 <=> 60 \text{ km/h}
60 <=> 60 \text{ miles per hour}
30 <=> 30 \text{ min}
9 <=> 9 \text{ m/s}^2
4\pi <=> 4\pi \text{ m}^2
20^\circ C <=> 20
18 <=> 18 \text{ eggs a day}
3 <=> 3 \text{ times}
15 <=> 15^{\text{th}}
101_2 <=> 101_{2}
101_2 <=> 101
2:30 <=> 02:30
16:30 <=> 4:30 \text{ PM}
\text{4:30 p.m.} <=> 4:30\text{pm}
5 <=> 5 \text{ pm}
1:2:3 <=> 2:4:6
12 <=> 12\,\mathrm{kJ}
12 <=> 12个
12 <=> \large \textcolor{red}{12}
1000000 <=> 1'000'000
42 <=> \text{forty-two}
50\% <=> 50 \text{ per cent}
(1,2) <=> P(1,2)
5 <=> 5=x
4210_5 <=> (4210)_5
4210_5 <=> 4210 \text{ base } 5
\overline{AB} <=> AB
5:8 <=> \frac{5}{8}
12:25 <=> \frac{12}{25}
(x+1)^2 <=> x^2+2x+1
ab <=> ba
xyz <=> zyx
\frac{n(n+1)}{2} <=> \binom{n+1}{2}
\lfloor n/2\rfloor <=> \left\lfloor\frac{n}{2}\right\rfloor
\lfloor (n+1)/2\rfloor <=> \lceil n/2 \rceil
\sin 2x <=> 2\sin x\cos x
\arctan x <=> \tan^{-1}(x)
\ln(xy) <=> \ln x + \ln y
|x| <=> \sqrt{x^2}
a_1+a_{2} <=> a_2+a_{1}
mgh <=> ghm
k=3 <=> 3
3 <=> x = 3
7 <=> a+b=7
40 <=> \angle ABC = 40^\circ
f(n)=2n+1 <=> f(m) = 1 + 2m
f(x)=x <=> f(x)=x \text{ for all } x \in \mathbb{R}
y=2x+1 <=> 2x+1
3x+6y-9=0 <=> y=\frac{3-x}{2}
y+1=x^2 <=> y=x^2-1
x^2+y^2=4 <=> \frac{x^2}{4}+\frac{y^2}{4}=1
x+y>1 <=> 1-x<y
1,2 <=> 2 \text{ and } 1
1,2 <=> \{2,1\}
1,2 <=> x=1 \text{ or } x=2
1,2 <=> x_1=2, x_2=1
x=1,y=2 <=> y=2, x=1
(1,2) <=> x=1, y=2
(1,2) <=> y=2, x=1
(1,2) <=> (x,y)=(1,2)
f(n)=n, g(n)=1 <=> (f(n), g(n)) = (n, 1)
(1,2),(3,4) <=> (3,4), (1,2)
\pm 7 <=> -7, 7
3\pm\sqrt{2} <=> 3-\sqrt2, 3+\sqrt2
(\pm 1,0) <=> (1,0),(-1,0)
\begin{pmatrix}1\\2\end{pmatrix} <=> (1,2)
\begin{pmatrix}1&2\\3&4\end{pmatrix} <=> \begin{bmatrix} 1 & 2 \\ 3 & \frac82 \end{bmatrix}
\begin{pmatrix}1&2\\3&4\end{pmatrix} <=> [[1,2],[3,4]]
[0,3) <=> 0 \le x < 3
[0,3) <=> 3 > x \geq 0
[0,3) <=> x \ge 0 \text{ and } x<3
x \in [0,3) <=> [0,1) \cup [1,3)
(-\infty,1)\cup(3,\infty) <=> x<1 \text{ or } x>3
x \neq 1 <=> \mathbb{R} \setminus \{1\}
(-\infty,\infty) <=> \text{all real numbers}
\{x \mid x>2\} <=> (2,+\infty)
\emptyset <=> \text{no solution}
\text{Evelyn} <=> evelyn
\text{New York} <=> \text{new york}
None <=> \text{None}
\text{yes} <=> \textbf{Yes}
C <=> \textbf{(C)}
\text{(C)} <=> C
C <=> \text{C. 42}
\boxed{4} <=> 4
"""

DIFFERENT = r"""
25 <=> 625
5 <=> -5
5 <=> 2 3
5 <=> 2(3)
23 <=> 2³
\frac{11}{2} <=> 1 1/2
\frac{11}{2} <=> 1½
1234 <=> (1,234)
1,000 <=> 0, 1
1000000 <=> 1000001
123456789012345678901 <=> 123456789012345678902
\frac{1}{3^{70}} <=> \frac{1}{3^{71}}
0 <=> 10^{-400}
0 <=> e^{-500}
\frac{\pi}{10^{90}} <=> \frac{e}{10^{90}}
2^{2025}+\sqrt2 <=> 2^{2025}+\sqrt3
2^{2025}-1 <=> 2^{2025}
262537412640768744 <=> e^{\pi\sqrt{163}}
\frac{1}{3000000} <=> 0.0000001
\frac{1}{3000000} <=> 0.0000003
\frac{1}{3} <=> 0.33
\frac{1}{3} <=> 0.333334
\pi <=> 3.14
\pi <=> \frac{355}{113}
2 <=> 1.9999999
0.33 <=> \frac{1}{3}
6.25 <=> \frac{1876}{300}
2.71 <=> 2.714
7 <=> 7\sqrt(3)
7 <=> 7\pi
7 <=> 7i
7 <=> 7\mathrm{i}
7 <=> 7x
7 <=> 7m
7 <=> 7 xyz
7 <=> 7!
7 <=> 7+
7 <=> 7^2
7 <=> 7 \text{ million}
7 <=> 7 \text{ or more}
7 <=> 7 \text{ and a half}
7 <=> 7 \text{ squared}
7 <=> \text{not } 7
7 <=> \text{at least } 7
7 <=> \text{less than } 7
7 <=> x > 7
7 <=> x \neq 7
7 <=> 7 \text{ or } 8
7 <=> 7, 7, 8
7 <=> 7 = 8
7 <=> 2x = 7
7 <=> 7 \pm 1
7 <=> \pm 7
\pm 7 <=> 7
20 <=> \text{twenty one}
x <=> x^T
f(x) <=> f'(x)
f(x+y) <=> f(x)+f(y)
n+2 <=> n+2m
2\pi <=> 2\pi h
2a <=> 2ah
R-r <=> r-R
x <=> X
N <=> n
x <=> |x|
x <=> \lfloor x \rfloor
\lfloor n/2\rfloor <=> \lceil n/2\rceil
\lfloor n/2\rfloor <=> n/2
(-1)^n <=> 1
\min(n,100) <=> n
\sqrt{x-100} <=> \sqrt{x-101}
a_1 <=> a_2
\frac{1}{0} <=> \frac{2}{0}
\infty <=> -\infty
25\% <=> 0.25\%
25\% <=> 2500
25\% <=> 25^\circ
30^\circ <=> 30 \text{ radians}
5\text{ cm} <=> 5\text{ m}
5\text{ cm} <=> 5\text{ cm}^2
5\text{ kg} <=> 5\text{ g}
5 \text{ hours} <=> 5 \text{ minutes}
5 \text{ m/s} <=> 5 \text{ km/h}
5 \text{ m/s} <=> 5 \text{ m}
5 \text{ apples} <=> 5 \text{ oranges}
\$5 <=> 5 \text{ cents}
20^\circ C <=> 20^\circ F
101_2 <=> 101_3
2:30 <=> 4:60
2:30 <=> 1:15
1:15 <=> 2:30
2:30 <=> \frac{1}{15}
\text{4:30 p.m.} <=> 4:30 \text{ a.m.}
1:2 <=> 2:1
12 <=> 12万
12 <=> 12万元
12 <=> 12以上
1 \text{ pm} <=> 785
(1:2) <=> (3:4)
5x+y=0 <=> x-9y=0
0 <=> x-y=0
x+y=5 <=> 5
x=3 <=> y=3
y=2x+1 <=> y=2x-1
x+y=1 <=> 0=0
x+y>1 <=> x+y<1
x+y>1 <=> -x-y>-1
x>1 <=> y>1
x>1 <=> x\ge 1
f(x)=x <=> f(x)=x \text{ for all odd } x
1,2 <=> 1
1,2 <=> 1,2,3
1,1,2 <=> 1,2,2
x=1,y=2 <=> x=2,y=1
x=1,y=2 <=> 2,1
(1,4) <=> (4,1)
(1,4) <=> 4,1
(1,4) <=> \{1,4\}
(1,2,3) <=> (1,2)
[1,2,3] <=> [3,2,1]
[0,3) <=> [0,3]
[0,3] <=> (0,3)
[0,3] <=> 0,3
[0,3) <=> 0<x<3
(0,1)\cup(1,2) <=> (0,2)
(3,1) <=> 2<x<0
\begin{pmatrix}1&2\\3&4\end{pmatrix} <=> \begin{pmatrix}1&3\\2&4\end{pmatrix}
\begin{vmatrix}1&2\\3&4\end{vmatrix} <=> \begin{pmatrix}1&2\\3&4\end{pmatrix}
\text{listen} <=> \text{silent}
cat <=> act
\text{no} <=> \text{on}
ABC <=> CBA
\text{dog god} <=> \text{god dog}
\text{even} <=> \text{not even}
\emptyset <=> 0
C <=> D
C <=> C \text{ or } D
A <=> \text{A triangle}
"""


def pairs(table):
    return [line.split(" <=> ") for line in table.strip().splitlines()]


@pytest.mark.parametrize(("gold", "answer"), pairs(SAME))
def test_the_same_answer_is_right(gold, answer):
    assert grade_math(gold, rf"So we get \boxed{{{answer}}}.").verdict == "right"


@pytest.mark.parametrize(("gold", "answer"), pairs(DIFFERENT))
def test_another_answer_is_wrong(gold, answer):
    assert grade_math(gold, rf"So we get \boxed{{{answer}}}.").verdict == "wrong"


@pytest.mark.parametrize(
    "answer",
    [
        r"\frac{7^{7^{7^{7}}}-1}{6}",
        "(10^{9})!",
        r"\binom{10^{12}}{10^{6}}",
        "e^{e^{e^{e^{e}}}}",
        r"\sin(10^{10^{4}})",
        r"\sum_{k=1}^{10^{12}} k",
        "(" * 900 + "4" + ")" * 900,
    ],
    ids=lambda answer: answer[:20],
)
def test_what_cannot_be_worked_out_is_a_timeout_and_earns_nothing(answer):
    grade = grade_math("5", rf"\boxed{{{answer}}}")
    assert (grade.verdict, grade.correct) == ("timeout", False)


@pytest.mark.parametrize("piece", [r"\boxed{", r"\boxed{1},", "{", " ", "\n", "1", "Answer: ", "answer is ", "*", "a "])
def test_a_reply_that_repeats_itself_is_graded_at_once(piece):
    start = time.process_time()
    assert not grade_math("5", piece * 30_000).correct
    assert not grade_math("5", rf"\boxed{{{piece * (1900 // len(piece))}}}").correct
    assert time.process_time() - start < 10  # a guard against backtracking, not a measure of speed


def test_an_empty_key_is_the_graders_fault():
    assert grade_math(" ", r"\boxed{1}").correct is None


def test_threads_do_not_share_their_precision():
    cases = [(r"2^{900}+\sqrt2", r"\sqrt{2}+4^{450}"), (r"\sqrt8", r"2\sqrt2"), (r"2^{900}+\pi", r"2^{900}+e")] * 40
    with ThreadPoolExecutor(8) as pool:
        grades = pool.map(lambda case: grade_math(case[0], rf"\boxed{{{case[1]}}}").correct, cases)
    assert list(grades) == [True, True, False] * 40


@given(st.fractions(max_denominator=10**30), st.fractions(max_denominator=10**30), st.integers(1, 99))
def test_fractions_are_equal_only_if_they_are(a, b, factor):
    def written(value: Fraction):
        return rf"\boxed{{\dfrac{{{value.numerator * factor}}}{{{value.denominator * factor}}}}}"

    assert grade_math(str(a), written(a)).correct
    assert grade_math(str(a), written(b)).correct == (a == b)


FRAGMENTS = r"""
\frac \sqrt \log \sin \max \gcd \binom \text{ \pm \cup \infty \pi \lfloor \rfloor \{ \} \sum_{k=1}^ \bmod
0 1 2 30 0.5 x n e i f A cm pm or 1:30 ( ) [ ] { } | ^ _ ! + - / = < , : % ° . (1,2) (1,2,3) {x} {2}
"""
formulas = st.lists(st.sampled_from(FRAGMENTS.split()), max_size=7).map(" ".join)


@settings(max_examples=200)
@given(formulas, formulas)
def test_no_text_makes_the_grader_raise(gold, answer):
    assert grade_math(gold, f"Answer: {answer}").verdict in ("right", "wrong", "no_answer", "timeout", "error")
