"""The cells of one row, read as the types that an attempt needs."""

import json
import math
import re
from typing import Any

from scratchwork.params.traces import TraceField
from scratchwork.problems.tabular import Row, as_text
from scratchwork.records import StudyError
from scratchwork.traces.columns import Columns

MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", "-"}
TRUTH = dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "correct", "right", "pass", "c"), True) | dict.fromkeys(
    ("false", "f", "no", "n", "0", "0.0", "incorrect", "wrong", "fail", "i"), False
)
PROSE: tuple[TraceField, ...] = ("statement", "trace", "reply")


class Cells:
    def __init__(self, row: Row, columns: Columns) -> None:
        self.place = row.place
        self.values: dict[TraceField, Any] = {}
        for field, names in columns.items():
            filled = (value for name in names if not _is_empty(value := row.values.get(name)))
            self.values[field] = next(filled, None)
        if self.values.get("messages"):
            self._unpack_messages()

    def fault(self, field: str, problem: str) -> StudyError:
        return StudyError(f"{self.place}: {field} {problem}.")

    def text(self, field: TraceField) -> str:
        value = self.values.get(field)
        if field in PROSE and isinstance(value, list | dict):
            raise self.fault(field, "must be text, not a list or an object. Give each attempt a row of its own")
        return as_text(value).replace("\r\n", "\n").strip()

    def name(self, field: TraceField) -> str:
        """A data frame with a gap in a column of whole numbers writes 7 as 7.0."""
        value = self.values.get(field)
        return str(int(value)) if isinstance(value, float) and value.is_integer() else self.text(field)

    def truth(self, field: TraceField) -> bool | None:
        word = self.text(field).casefold()
        if word not in MISSING and word not in TRUTH:
            raise self.fault(field, f"is '{word[:30]}', not true or false. Map a graded column to `score` instead")
        return TRUTH.get(word)

    def number(self, field: TraceField) -> float | None:
        word = self.text(field).casefold().removeprefix("$")
        if word in MISSING:
            return None
        if word in ("true", "false"):
            return float(word == "true")
        # A comma is a decimal mark unless it could be grouping thousands.
        plain = word if re.fullmatch(r"[1-9]\d{0,2},\d{3}", word) else word.replace(",", ".")
        try:
            if math.isfinite(number := float(plain)):
                return number
        except ValueError:
            pass
        raise self.fault(field, f"is '{word[:30]}', not a plain number")

    def count(self, field: TraceField) -> int | None:
        word = self.text(field)
        if re.fullmatch(r"[1-9]\d{0,2}([,.'\s]\d{3}){1,3}", word):
            return int(re.sub(r"\D", "", word))
        number = self.number(field)
        if number is not None and not (0 <= number < 2**53 and number.is_integer()):
            raise self.fault(field, f"is '{word[:30]}', not a count")
        return None if number is None else int(number)

    def _unpack_messages(self) -> None:
        """A chat log gives the statement, the reply and the reasoning, where no column does."""
        messages = self.values["messages"]
        try:
            turns = json.loads(messages) if isinstance(messages, str) else messages
            last = {turn["role"]: turn for turn in turns}
            asked, answered = last.get("user", {}), last.get("assistant", {})
            reasoning = answered.get("reasoning_content") or answered.get("reasoning") or _blocks(answered, "thinking")
            found = (_blocks(asked, "text"), reasoning, _blocks(answered, "text"))
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            raise self.fault("messages", "must be a list of objects with a role and a content") from None
        for field, text in zip(PROSE, found, strict=True):
            self.values[field] = self.values.get(field) or text


def _is_empty(value: Any) -> bool:
    return value is None or value == "" or (isinstance(value, float) and math.isnan(value))


def _blocks(turn: dict[str, Any], kind: str) -> str:
    content = turn.get("content") or ""
    blocks = [{"text": content}] if isinstance(content, str) else content
    return "\n\n".join(block[kind] for block in blocks if block.get(kind))
