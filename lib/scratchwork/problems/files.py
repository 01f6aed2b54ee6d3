"""Users' own problem files."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from scratchwork.formats import MAX_ROWS, Row, column_key, read_rows, structured
from scratchwork.formats.rows import further_cells
from scratchwork.params.benchmarks import Column
from scratchwork.problems.choices import OPTION_COLUMNS, with_choices
from scratchwork.problems.keys import cell_text, key_text, marked_key
from scratchwork.problems.marked_steps import marked_steps
from scratchwork.records import Problem, StudyError

MAX_BYTES = 50 * 2**20
# The names in one group are equals, so two of them that differ leave doubt. A later group serves only as a fallback.
NAMES: dict[Column, list[str]] = {
    "problem": ["problem question statement problem_statement problem_text question_text", "prompt", "input", "text"],
    "answer": [
        "answer final_answer correct_answer expected_answer gold gold_answer ground_truth reference_answer",
        *("answers", "answer_key", "tests", "target", "solution", "label", "output"),
    ],
    "id": ["id", "problem_id", "question_id", "task_id", "unique_id", "problem_idx", "uid"],
    "category": ["category", "subject", "topic", "problem_type", "type"],
    "choices": ["choices options"],
}


def read_problems(
    path: str | Path,
    *,
    columns: Mapping[Column, str] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    first_choice: int | None = None,
) -> list[Problem]:
    """Problems in the file's order, numbered from 1 where it has no ids. `columns` gives unusual column names."""
    names = NAMES | {column: [column_key(name)] for column, name in (columns or {}).items()}
    leading = [groups[0].split()[0] for groups in names.values()]
    known = [*leading, *" ".join(group for groups in names.values() for group in groups).split(), *OPTION_COLUMNS]
    rows = list(read_rows(Path(path).expanduser(), known, MAX_BYTES, encoding=encoding, sheet=sheet, max_rows=MAX_ROWS))
    if not rows:
        raise StudyError(f"{path} holds no problems.")
    present = dict.fromkeys(key for row in rows for key in row.values)
    keys = {column: _keys(groups, present) for column, groups in names.items()}
    needed: list[Column] = ["problem", "answer", *(columns or {})]
    for column in needed:
        if not keys[column]:
            raise StudyError(
                f"{path} has no column '{names[column][0].split()[0]}' (found: {', '.join(present)[:200]}). "
                f"Rename one, or set `columns: {{{column}: ITS_NAME}}`."
            )
    if not any(_cell(row, keys["id"], "id") for row in rows):
        keys["id"] = []
    problems = without_repeats((row.place, _problem(row, n, keys, first_choice)) for n, row in enumerate(rows, 1))
    spelling: dict[str, str] = {}  # "Algebra" and "algebra" are one category
    return [replace(each, category=spelling.setdefault(each.category.casefold(), each.category)) for each in problems]


def without_repeats(placed: Iterable[tuple[str, Problem]]) -> list[Problem]:
    places: dict[str, str] = {}
    problems = []
    for place, problem in placed:
        if problem.id in places:
            earlier = places[problem.id].rpartition(", ")[2]
            raise StudyError(f"{place}: the id '{problem.id[:50]}' is repeated from {earlier}.")
        places[problem.id] = place
        problems.append(problem)
    return problems


def _keys(groups: list[str], present: Mapping[str, None]) -> list[str]:
    return next(filter(None, ([key for key in group.split() if key in present] for group in groups)), [])


def _problem(row: Row, number: int, keys: Mapping[Column, list[str]], first_choice: int | None) -> Problem:
    cells = {column: _cell(row, keys[column], column) for column in ("problem", "answer", "id", "category")}
    for column in ("problem", "answer", "id"):
        if keys[column] and not cells[column]:
            raise StudyError(f"{row.place}: the {column} is missing.")
    answer = marked_key(cells["answer"])
    steps = marked_steps(cells["answer"], answer) if answer != cells["answer"] else ()
    read = {*OPTION_COLUMNS, *(key for names in keys.values() for key in names)}
    further = further_cells(row, (key for key in row.values if key not in read))
    problem = Problem(cells["id"] or str(number), cells["problem"], answer, cells["category"], steps, further)
    return with_choices(problem, row, keys["choices"], first_choice)


def _cell(row: Row, keys: list[str], column: str) -> str:
    texts: dict[str, str] = {}
    for key in keys:
        value = row.values.get(key)
        if key == "tests" and isinstance(tests := structured(value), list) and all(isinstance(t, str) for t in tests):
            value = "\n".join(tests)
        elif column == "problem" and isinstance(value, list | dict):
            raise StudyError(f"{row.place}: the problem must be text, not a list or an object.")
        elif column != "answer" and isinstance(value, list):
            value = ", ".join(map(str, value))
        if text := key_text(value, row.place) if column == "answer" else cell_text(value, row.place, column):
            texts[text] = key
    if len(texts) > 1:
        first, second, *_ = texts.values()
        raise StudyError(
            f"{row.place}: '{first}' and '{second}' differ, and either could be the {column}. "
            f"Choose with `columns: {{{column}: {first}}}`."
        )
    return next(iter(texts), "")
