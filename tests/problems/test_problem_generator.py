import operator
import re
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from scratchwork.problems import generate_problems
from scratchwork.records import digest

OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
seeds = st.integers(-(10**9), 10**9)


def numbers_in(problem):
    return [int(number) for number in re.findall(r"\d+", problem.statement)]


@given(seeds)
def test_two_to_six_steps_compute_the_answer_from_the_statement(seed):
    problems = generate_problems(15, seed)
    assert {len(problem.steps) for problem in problems} == {2, 3, 4, 5, 6}
    for problem in problems:
        assert all(OPERATIONS[step.operator](step.left, step.right) == step.value for step in problem.steps)
        assert all(before.value == after.left for before, after in pairwise(problem.steps))
        assert numbers_in(problem) == [problem.steps[0].left, *(step.right for step in problem.steps)]
        assert problem.answer == str(problem.steps[-1].value)


@given(seeds)
def test_the_answer_is_neither_in_the_statement_nor_an_earlier_value(seed):
    for problem in generate_problems(15, seed):
        assert int(problem.answer) not in [*numbers_in(problem), *(step.value for step in problem.steps[:-1])]


@given(seeds, st.integers(0, 10))
def test_a_problem_does_not_depend_on_the_size_of_its_set(seed, size):
    assert generate_problems(size, seed) == generate_problems(12, seed)[:size]


@given(seeds, st.integers(1, 1000))
def test_a_new_seed_gives_a_fresh_set(seed, offset):
    both = generate_problems(15, seed) + generate_problems(15, seed + offset)
    assert len({problem.id for problem in both}) == len({problem.statement for problem in both}) == 30


def test_the_released_levels_stay_as_they_were():
    statements = [problem.statement for level in ("easy", "hard") for problem in generate_problems(60, 2026, level)]
    assert digest(statements)[:16] == "bf5ebd1f9f53625c"


@given(seeds)
def test_an_aside_of_a_clear_problem_is_about_its_place_alone(seed):
    for problem in generate_problems(7, seed, "clear"):
        assert len(re.findall(rf"The {problem.category} is \d+ (years old|miles from town)\.", problem.statement)) == 1
        assert not re.search(r"\d+ of the ", problem.statement)
