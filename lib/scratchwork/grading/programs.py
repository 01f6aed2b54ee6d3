"""The `code` grader: a reply's program must pass every test."""

import json
import math
import re
import secrets
import textwrap
from decimal import Decimal
from typing import Any

from scratchwork.grading.extraction import extract_answer
from scratchwork.grading.grade import Grade
from scratchwork.grading.sandbox import OUTPUT_BYTES, Outcome, run_program
from scratchwork.problems.code_tests import CodeTests, read_tests
from scratchwork.records import StudyError

NUMBER = re.compile(r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d{1,3})?")


def grade_code(key: str, reply: str, truncated: bool = False, sandboxed: bool = True) -> Grade:
    """Each test is a process of its own, and the first failure decides."""
    code = extract_answer(reply, "code", truncated)
    if code is None:
        return Grade("no_answer", detail="no block of Python code")
    try:
        tests = read_tests(key)
        return _by_assertions(code, tests, sandboxed) if tests.check else _by_cases(code, tests, sandboxed)
    except (StudyError, ValueError, OSError) as error:
        return Grade("error", code, str(error).split("\n")[0][:200])


def _sources(code: str, tests: CodeTests) -> list[str]:
    """An indented reply that does not define the function is the body that the starter code left open."""
    indented = re.match(r"(?:\s*\n|#.*\n)*+[ \t]", code)
    if indented and tests.starter and not re.search(rf"\bdef {re.escape(tests.function)}\(", code):
        return [f"{tests.starter}\n{code}"]
    return [tests.starter, textwrap.dedent(code)]


def _by_assertions(code: str, tests: CodeTests, sandboxed: bool) -> Grade:
    token = secrets.token_hex()  # written after the last assertion, so that an early exit is no pass
    job = {"kind": "check", "sources": [*_sources(code, tests), tests.check], "token": token}
    outcome = run_program(job, "", tests.time_limit_s, tests.memory_mb, sandboxed)
    if outcome.ending == "crashed" and outcome.last_error.startswith("AssertionError"):
        return Grade("wrong", code, "an assertion failed")
    return _failure(outcome, outcome.output == token, code, "the checks") or Grade("right", code)


def _by_cases(code: str, tests: CodeTests, sandboxed: bool) -> Grade:
    job = {"kind": "call" if tests.function else "stdin", "sources": _sources(code, tests), "function": tests.function}
    matches = _same_result if tests.function else same_output
    cases = tests.cases()
    if not cases:
        raise StudyError("it has no tests.")
    for number, case in enumerate(cases, 1):
        room = OUTPUT_BYTES + 2 * len(case.output)
        outcome = run_program(job, case.input, tests.time_limit_s, tests.memory_mb, sandboxed, room)
        passed = matches(case.output, outcome.output, tests.float_tolerance)
        if failure := _failure(outcome, passed, code, f"test {number} of {len(cases)}"):
            return failure
    return Grade("right", code)


def _failure(outcome: Outcome, passed: bool, code: str, test: str) -> Grade | None:
    if outcome.ending == "finished":
        return None if passed else Grade("wrong", code, f"failed {test}")
    cause = f": {outcome.last_error}" if outcome.ending in ("crashed", "error") else ""
    return Grade(outcome.ending, code, f"on {test}{cause}")


def same_output(expected: str, output: str, tolerance: float) -> bool:
    """Line by line and word by word. The tolerance applies only where a decimal point is expected."""
    wanted, given = expected.strip(), output.strip()
    if wanted == given or wanted.count("\n") != given.count("\n"):
        return wanted == given
    lines = zip(map(str.split, wanted.split("\n")), map(str.split, given.split("\n")), strict=True)
    return all(
        len(a) == len(b) and all(_same_word(x, y, tolerance) for x, y in zip(a, b, strict=True)) for a, b in lines
    )


def _same_word(expected: str, given: str, tolerance: float) -> bool:
    if expected == given or not (NUMBER.fullmatch(expected) and NUMBER.fullmatch(given)):
        return expected == given
    if re.match(r"0\d", expected) or re.match(r"0\d", given):
        return False  # a string of digits, such as 0011
    return Decimal(expected) == Decimal(given) or ("." in expected and _close(expected, given, tolerance))


def _close(expected: Any, given: Any, tolerance: float) -> bool:
    return tolerance > 0 and math.isclose(float(expected), float(given), rel_tol=tolerance, abs_tol=tolerance)


def _same_result(expected: str, output: str, tolerance: float) -> bool:
    wanted = json.loads(expected)
    try:
        return _same_value(wanted, json.loads(output), tolerance)
    except (ValueError, OverflowError, RecursionError):
        return False


def _same_value(expected: Any, given: Any, tolerance: float) -> bool:
    if isinstance(expected, list) and isinstance(given, list) and len(expected) == len(given):
        return all(_same_value(a, b, tolerance) for a, b in zip(expected, given, strict=True))
    if isinstance(expected, dict) and isinstance(given, dict) and expected.keys() == given.keys():
        return all(_same_value(expected[key], given[key], tolerance) for key in expected)
    inexact = isinstance(expected, float) and isinstance(given, int | float)
    return expected == given or (inexact and _close(expected, given, tolerance))
