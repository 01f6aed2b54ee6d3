"""The cells of one row, read as the types that an attempt needs."""

import math
import re
from typing import Any

from scratchwork.formats import Row, as_text, structured
from scratchwork.params.traces import TraceField
from scratchwork.records import StudyError
from scratchwork.traces.columns import Columns
from scratchwork.traces.thinking import thinking_and_reply
from scratchwork.traces.turns import Said, is_chat, is_content, last_exchange, read_message, unknown_opener

MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", "-"}
TRUTH = dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "correct", "right", "pass", "c"), True) | dict.fromkeys(
    ("false", "f", "no", "n", "0", "0.0", "incorrect", "wrong", "fail", "i"), False
)
PROSE: tuple[TraceField, ...] = ("statement", "trace", "reply")


class Cells:
    def __init__(self, row: Row, columns: Columns, with_feedback: bool) -> None:
        self.place, self.with_feedback = row.place, with_feedback
        self.values: dict[TraceField, Any] = {}
        for field, names in columns.items():
            filled = (value for name in names if not _is_empty(value := row.values.get(name)))
            self.values[field] = next(filled, None)
        self.withheld = False  # the model reasoned, and the file has at most a summary of it
        self._unpack_blocks()
        if self.values.get("messages"):
            self._unpack_messages(has_reply_column="reply" in columns)

    def fault(self, field: str, problem: str) -> StudyError:
        return StudyError(f"{self.place}: {field} {problem}.")

    def text(self, field: TraceField) -> str:
        value = self.values.get(field)
        if field in PROSE and isinstance(value, list | dict):
            advice = f"Give each attempt a row of its own, or the way to the text: `columns: {{{field}: a.0.text}}`"
            raise self.fault(field, f"must be text, not a list or an object.\n{advice}")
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

    def _unpack_blocks(self) -> None:
        """A text may be given as turns, as one message, or as content blocks."""
        statement, trace, reply = (self.values.get(field) for field in PROSE)
        if is_chat(statement) or is_content(statement):
            self.values["statement"] = (
                last_exchange(statement)[0] if is_chat(statement) else read_message(statement).reply
            )
        if is_content(trace):
            said = read_message(trace)
            self.values["trace"], self.withheld = said.trace or said.reply, said.summary
        if is_chat(reply) or is_content(reply):
            self._take(last_exchange(reply, self.with_feedback)[1] if is_chat(reply) else read_message(reply))

    def _unpack_messages(self, has_reply_column: bool) -> None:
        """A chat log gives what no column does. Its answer may be another sample's, or a reference."""
        turns = structured(self.values["messages"])
        if not is_chat(turns):
            raise self.fault("messages", "must be a list of objects with a role and a content")
        if role := unknown_opener(turns):
            raise self.fault("messages", f"open with the role '{role[:30]}', not with system, user or assistant")
        question, said = last_exchange(turns, self.with_feedback)
        self.values["statement"] = self.values.get("statement") or question
        if not has_reply_column or self.text("reply") in (said.reply.strip(), thinking_and_reply(said.reply).reply):
            self._take(said)

    def _take(self, said: Said) -> None:
        self.values["trace"], self.values["reply"] = self.values.get("trace") or said.trace, said.reply
        self.withheld = self.withheld or said.summary


def _is_empty(value: Any) -> bool:
    return value is None or value == "" or (isinstance(value, float) and math.isnan(value))
