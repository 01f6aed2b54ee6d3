"""Check graded imports against themselves, and stop where a file must have been misread."""

import re
from collections import Counter
from string import ascii_uppercase
from typing import NamedTuple

import pandas as pd

from scratchwork.grading import extract_answer
from scratchwork.records import StudyError
from scratchwork.study.grades import BY_RULE, CELL
from scratchwork.traces.special_tokens import CLOSING_OF, control_marks

FEWEST_ATTEMPTS = 3
SHARE_WITH_MARKS = 0.1
SHOWN_CHARS = 70
# An answer has the first of these shapes that fits.
SHAPES = {
    "letters": r"\(?[A-J]\)?(?:, [A-J])*",  # (B), or A, C
    "lists or objects": r"""(?s)[\[{]\s*['"].*""",  # ["4"]
    "worked solutions": r"(?s)(?!.*\\boxed)(?:\S+\s+){30}.*",  # 30 words or more, and no box
    "numbers or formulas": r"(?s).*[\d\\].*",  # 4, or \pi
    "words": r"(?s).*",
}


class _Misreading(NamedTuple):
    cause: str
    rows: pd.DataFrame  # those that show it


def check_imports(attempts: pd.DataFrame) -> None:
    """Raise an error at the first sign that a file was misread.

    The column `by_rule` says which attempts we graded, by comparing their answer with the gold one.
    """
    for _, rows in attempts[attempts.check].groupby(CELL):
        for check in (_marks_left, _other_shapes, _no_answers):
            misreading = check(rows)
            if misreading:
                raise StudyError(_message(misreading))


def _message(misreading: _Misreading) -> str:
    model = misreading.rows.model.iloc[0]
    lines = [f"'{model}': {misreading.cause} If the import is correct, set `check: false`."]
    for _, row in misreading.rows.head(2).iterrows():
        lines.append(_as_read(row))
    return "\n".join(lines)


def _as_read(row: pd.Series) -> str:
    """Return a line that shows how a row was read, without its text if that is private."""
    parts = [f"{row.condition}, {row.status}"]
    if not row.private:
        for name in ("trace", "reply", "gold"):
            parts.append(f"{name} {row[name][-SHOWN_CHARS:]!r}")
    return f"  {row.place}: {', '.join(parts)}"


def _marks_left(rows: pd.DataFrame) -> _Misreading | None:
    """Look for special tokens that the loader did not know how to split at."""
    known = set(CLOSING_OF.values())
    counts: Counter[str] = Counter()
    has_marks = []
    for trace, reply, statement in zip(rows.trace, rows.reply, rows.statement, strict=True):
        found = control_marks(f"{trace}\n{reply}")
        strays = [mark for mark in found if mark not in known and mark not in statement]
        counts.update(strays)
        has_marks.append(bool(strays))
    odd = rows[has_marks]
    if len(odd) < max(2, SHARE_WITH_MARKS * len(rows)):
        return None
    commonest = max(counts, key=lambda mark: counts[mark])
    cause = (
        f"special tokens such as '{commonest}' are left in {len(odd)} of {len(rows)} attempts, so "
        "thinking and reply cannot be told apart. Give each a column of its own, without those "
        "tokens."
    )
    return _Misreading(cause, odd)


def _other_shapes(rows: pd.DataFrame) -> _Misreading | None:
    """Look for answers of another kind than the gold answers, such as letters for numbers."""
    rows = rows[rows.by_rule & rows.answer.notna()]
    gold_shapes = {_shape(gold) for gold in rows.gold}
    answer_shapes = {_shape(answer) for answer in rows.answer}
    if len(rows) < FEWEST_ATTEMPTS or gold_shapes & answer_shapes or rows.correct.any():
        return None
    if settings := _fitting_first_choices(rows):
        advice = f"If the gold answers are option numbers, set {' or '.join(settings)}."
    else:
        advice = (
            "Is the gold answer in another column? Name it, as in `columns: {gold: my_column}`."
        )
    cause = (
        f"the answers are {min(answer_shapes)} and the gold answers are {min(gold_shapes)}, so "
        f"none can be right. {advice}"
    )
    return _Misreading(cause, rows)


def _fitting_first_choices(rows: pd.DataFrame) -> list[str]:
    """Return each `first_choice` that makes every key an option, and some answer right."""
    if not rows.gold.str.fullmatch(r"[0-9]{1,2}").all():
        return []
    settings = []
    for first in (0, 1):
        letter_of = dict(enumerate(ascii_uppercase, first))
        letters = rows.gold.astype(int).map(letter_of)
        if letters.notna().all() and (letters == rows.answer.str.strip("()")).any():
            settings.append(f"`first_choice: {first}`")
    return settings


def _no_answers(rows: pd.DataFrame) -> _Misreading | None:
    """Look for replies that hold no answer, for no known reason.

    An attempt that was cut off or refused has a reason, and so has one that only `marked` misses.
    """
    rows = rows[rows.by_rule & (rows.status == "complete")]
    unanswered = rows[rows.verdict == "no_answer"]
    odd = unanswered.loc[[not _states_an_answer(reply) for reply in unanswered.reply]]
    if len(odd) < FEWEST_ATTEMPTS or len(odd) <= len(rows) / 2:
        return None
    cause = (
        f"no answer is found in {len(odd)} of {len(rows)} complete attempts. Is another column "
        "the reply, or the model's answer? Name it, as in `columns: {answer: my_column}`."
    )
    return _Misreading(cause, odd)


def _states_an_answer(reply: str) -> bool:
    return any(extract_answer(reply, grader, rule="stated") for grader in BY_RULE)


def _shape(text: str) -> str:
    return next(shape for shape, pattern in SHAPES.items() if re.fullmatch(pattern, text))
