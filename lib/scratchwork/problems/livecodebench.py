"""LiveCodeBench, whose files of up to 1.25 GB are read a line at a time."""

import gzip
import json
import random
import re
import zlib
from collections.abc import Container, Iterator, Sequence
from pathlib import Path

from scratchwork.params.benchmarks import BenchmarkSpec
from scratchwork.problems.code_tests import CodeTests
from scratchwork.problems.files import without_repeats
from scratchwork.problems.sources import checked_cells
from scratchwork.problems.subsets import choose
from scratchwork.records import Problem, StudyError

# The authors' own list: several valid outputs, interactive problems, and faulty tests. LeetCode's go by title.
ERRATA = {
    *("abc311_c", "abc326_d", "abc327_b", "abc333_e", "abc343_a", "abc343_e", "abc362_c", "arc185_c"),
    *("find-words-containing-character", "find-the-peaks", "generate-binary-strings-without-adjacent-zeros"),
    *("abc337_e", "abc355_e"),
    *("abc350_c", "arc189_a", "apply-operations-to-make-string-empty", "most-frequent-ids"),
}
NEEDED = ("question_id", "question_title", "question_content", "difficulty", "public_test_cases")
MAY_BE_EMPTY = ("starter_code", "private_test_cases", "metadata")
USE_STARTER = "Write the solution in Python, starting from this code.\n\n```python\n{code}\n```"
USE_STDIN = "Write a Python program that reads the input from standard input and prints the answer to standard output."


def read_livecodebench(paths: Sequence[Path], spec: BenchmarkSpec) -> list[Problem]:
    """One pass draws the subset, from the earlier files first, and a second keeps the tests of those drawn."""
    outlines, faulty = [], set()
    lines: dict[Path, dict[str, int]] = {path: {} for path in paths}
    for path in paths:
        for number, place, cells in _lines(path):
            name, slug = cells["question_id"], re.sub(r"[^a-z0-9]+", "-", cells["question_title"].lower()).strip("-")
            outlines.append((place, Problem(name, "", "", cells["difficulty"])))
            lines[path][name] = number
            if ERRATA & {name, slug}:
                faulty.add(name)

    def pile(path: Path, eligible: list[Problem]) -> list[Problem]:
        """Sorted by id and then drawn, as by Luo et al. (2026). Errata go afterwards, so that they move no other."""
        own = sorted((each for each in eligible if each.id in lines[path]), key=lambda each: each.id)
        return [each for each in random.Random(spec.seed).sample(own, len(own)) if each.id not in faulty]

    chosen = choose(without_repeats(outlines), spec, piles=lambda eligible: [pile(path, eligible) for path in paths])
    wanted = {path: {lines[path].get(each.id) for each in chosen} for path in paths}
    return [_problem(place, cells) for path in paths for _, place, cells in _lines(path, wanted[path])]


def _lines(path: Path, wanted: Container[int | None] | None = None) -> Iterator[tuple[int, str, dict[str, str]]]:
    place = str(path)
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb", buffering=2**20) as file:
            for number, line in enumerate(file, 1):
                if not line.isspace() and (wanted is None or number in wanted):
                    place = f"{path}, line {number}"
                    yield number, place, checked_cells(place, json.loads(line), NEEDED, MAY_BE_EMPTY)
    except (ValueError, TypeError, EOFError, zlib.error, gzip.BadGzipFile):
        raise StudyError(f"{place}: not a line of JSON. The download may be unfinished.") from None
    except OSError as error:
        raise StudyError(f"Cannot read {path}: {error.strerror}.") from None


def _problem(place: str, cells: dict[str, str]) -> Problem:
    try:
        tests = CodeTests(
            tests=json.loads(cells["public_test_cases"]),
            packed=cells["private_test_cases"],
            function=json.loads(cells["metadata"] or "{}").get("func_name") or "",
        )
    except (ValueError, AttributeError):
        raise StudyError(f"{place}: the public tests or the metadata are not in the published layout.") from None
    starter = cells["starter_code"].rstrip()
    convention = USE_STARTER.format(code=starter) if starter else USE_STDIN
    statement = f"{cells['question_content'].strip()}\n\n{convention}"
    return Problem(cells["question_id"], statement, tests.as_answer(), cells["difficulty"])
