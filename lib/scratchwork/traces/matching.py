"""Which rows pose the same problem?"""

import re
from collections import Counter, defaultdict
from unicodedata import normalize

from scratchwork.traces.statuses import Attempt

LEAST_SHARED_WORDS = 0.8


def same_problem(a: str, b: str) -> bool:
    """An added instruction leaves a problem the same. Other numbers in the same words do not."""
    if a == b:
        return True
    a, b = normalize("NFC", a), normalize("NFC", b)
    words = [set(re.findall(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+", text.casefold())) for text in (a, b)]
    numbers = [Counter(re.findall(r"\d+", re.sub(r"(?<=\d),(?=\d{3})", "", text))) for text in (a, b)]
    shared = len(words[0] & words[1]) >= LEAST_SHARED_WORDS * min(map(len, words))
    return shared and (numbers[0] <= numbers[1] or numbers[1] <= numbers[0])


def wording(statement: str) -> str:
    """The statement without its spacing and case, by which one that is unchanged can be looked up."""
    return "".join(normalize("NFC", statement).casefold().split())


def number_by_order(attempts: list[Attempt]) -> None:
    """The samples that one row held as a list share its number."""
    rows: dict[tuple[object, ...], dict[str, int]] = defaultdict(dict)
    for attempt in attempts:
        numbers = rows[attempt["benchmark"], attempt["model"], attempt["condition"], attempt["sample"]]
        row = re.sub(r", sample \d+$", "", attempt["place"])
        attempt["problem_id"] = str(numbers.setdefault(row, len(numbers) + 1))


def group_by_statement(attempts: list[Attempt], has_ids: bool) -> None:
    """A bare `id` may number the rows and not the problems. Equal statements share one, unless their keys differ."""
    if has_ids and len({attempt["problem_id"] for attempt in attempts}) < len(attempts):
        return
    first: dict[tuple[str, ...], str] = {}
    kinds = Counter(each[:2] for each in {(a["benchmark"], a["statement"], a["besides"]) for a in attempts})
    for attempt in (attempt for attempt in attempts if attempt["statement"]):
        problem = attempt["benchmark"], attempt["statement"]
        suffix = "" if has_ids or kinds[problem] == 1 else "-" + attempt["besides"][:6]
        attempt["problem_id"] = first.setdefault((*problem, attempt["besides"]), attempt["problem_id"] + suffix)
