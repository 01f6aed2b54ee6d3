"""Multiple choice: the options go into the statement, and the answer becomes a letter."""

import itertools
import re
from dataclasses import replace
from string import ascii_uppercase as LETTERS
from typing import Any

from scratchwork.formats import Row, as_text, structured
from scratchwork.records import Problem, StudyError

PREFIXES = ("", "option_", "choice_")
OPTION_COLUMNS = [prefix + letter for prefix in PREFIXES for letter in "abcdefghij"]
LETTERED = re.compile(r"\(?[A-Za-z][.)]?|[A-Z](?:[,; ]+[A-Z])+")  # an answer that names options
# How an option is marked, and how many marks in a row show that they are options.
OPTION_MARKS = ((r"\n[ \t]*\(?{}[.):]\s", 2), (r"(?<!\w)\({}\)|\s{}[.)]\s", 3))


def split_options(statement: str) -> tuple[str, int]:
    """A question without its lettered options, and their number. That is 0 where it has none."""
    for mark, least in OPTION_MARKS:
        for first in reversed(list(re.finditer(mark.replace("{}", "A"), statement))[-3:]):
            count, at = 1, first.end()
            while count < 26 and (found := re.compile(mark.replace("{}", LETTERS[count])).search(statement, at)):
                count, at = count + 1, found.end()
            if count >= least:
                question = statement[: first.start()].rstrip()
                return re.sub(r"(?i)(?:answer )?(?:choices|options):\Z", "", question).rstrip(), count
    return statement, 0


def with_options(question: str, options: list[Any]) -> str:
    lines = [f"{letter}. {option}" for letter, option in zip(LETTERS, options, strict=False)]
    return "\n".join([question, "", *lines]).strip()


def with_choices(problem: Problem, row: Row, keys: list[str], first_choice: int | None) -> Problem:
    listed = next((row.values[key] for key in keys if as_text(row.values.get(key)).strip() not in ("", "[]")), None)
    options = _listed(listed, row.place) if listed is not None else _in_columns(row)
    if not options:
        return problem
    if all(re.match(rf"\(?{letter}[.):] ", option) for letter, option in zip(LETTERS, options, strict=False)):
        options = [option.split(" ", 1)[1] for option in options]
    answer = _letter(problem.answer, options, first_choice, row.place)
    return replace(problem, statement=with_options(problem.statement, options), answer=answer)


def _in_columns(row: Row) -> list[str]:
    answers = [as_text(value).strip() for key, value in row.values.items() if "answer" in key] or [""]
    for prefix in PREFIXES:
        cells = (as_text(row.values.get(prefix + letter)).strip() for letter in "abcdefghij")
        options = list(itertools.takewhile(bool, cells))
        # Columns a, b and c of numbers are more likely a problem's parameters.
        if len(options) > 1 and (prefix or not all(re.fullmatch(r"-?[\d.]+", cell) for cell in answers)):
            return options
    return []


def _listed(value: Any, place: str) -> list[str]:
    if isinstance(value := structured(value), str) and not value.lstrip().startswith(("[", "{")):
        value = value.strip().splitlines() if "\n" in value.strip() else value.split("|")
    if isinstance(value, dict):
        by_letter = sorted(str(key).upper() for key in value) == list(LETTERS[: len(value)])
        value = [value[key] for key in sorted(value)] if by_letter else value.get("text")
    if not isinstance(value, list) or not 2 <= len(value) <= len(LETTERS):
        raise StudyError(f'{place}: the choices must be a list of 2 to 26, such as ["red", "blue"].')
    return [as_text(option).strip() for option in value]


def _letter(answer: str, options: list[str], first_choice: int | None, place: str) -> str:
    letters = LETTERS[: len(options)]
    named = re.findall(r"[A-Z]", answer.upper())
    if LETTERED.fullmatch(answer) and set(named) <= set(letters):
        return ", ".join(named)
    position = int(answer) if re.fullmatch(r"[0-9]{1,2}", answer) else None
    if position is not None and first_choice is not None and 0 <= position - first_choice < len(options):
        return letters[position - first_choice]
    if position is not None and first_choice is None and position <= len(options):
        raise StudyError(
            f"{place}: the answer {answer} may count the choices from 0 or from 1. "
            "Give a letter, or set `first_choice: 0` or `first_choice: 1`."
        )
    matching = [a for a, option in zip(letters, options, strict=True) if answer in (option, f"{a}. {option}")]
    if len(matching) != 1:
        raise StudyError(f"{place}: the answer does not name one of the choices {letters[0]} to {letters[-1]}.")
    return matching[0]
