"""The right answer as a cell holds it, in a file of problems or of traces."""

import datetime
import json
import re
from typing import Any

from scratchwork.formats import as_text, structured
from scratchwork.formats.rows import DoubtfulNumber
from scratchwork.records import StudyError

INVISIBLE = str.maketrans("\xa0", " ", "\x00\u200b\ufeff")
# In hand-written JSON, "\frac" is valid and means a form feed followed by "rac".
SWALLOWED_BACKSLASH = re.compile(r"[\f\x08](?=[a-z]{2})|\t(?=imes\b|heta\b|ext\w*\{|frac)|\r(?=ight|floor)|\n(?=eq\b)")
SPREADSHEET_ERROR = re.compile(r"#(?:DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!|SPILL!|#{3,})")


def cell_text(value: Any, place: str, column: str) -> str:
    text = SWALLOWED_BACKSLASH.sub(lambda control: json.dumps(control[0]).strip('"'), as_text(value))
    text = re.sub(r"\r\n?", "\n", text).translate(INVISIBLE).strip()
    if SPREADSHEET_ERROR.fullmatch(text):
        raise StudyError(f"{place}: the {column} is the spreadsheet error {text}.")
    return text


def key_text(value: Any, place: str) -> str:
    """A data frame saves a list of one key as the text `['64']`. A longer one, such as `[0, 1]`, is the key itself."""
    if isinstance(value, DoubtfulNumber):
        raise StudyError(
            f"{place}: the answer {value} may be a whole number or a decimal, since the file has decimal commas. "
            f"Write {re.sub('[.,]', '', value)} or {value.replace('.', ',')}0."
        )
    if isinstance(value, datetime.date):
        raise StudyError(
            f"{place}: the answer is stored as the date {as_text(value)}, as spreadsheets do to 1/2. "
            "Format the column as text and type it again."
        )
    if isinstance(value, datetime.time):
        value = value.isoformat("seconds" if value.second else "minutes").removeprefix("0")
    if isinstance(listed := structured(value), list) and len(listed) == 1 and isinstance(listed[0], str | int | float):
        value = listed
    if isinstance(value, list) and not any(isinstance(item, list | dict) for item in value):
        if len(set(map(as_text, value))) > 1:
            raise StudyError(
                f"{place}: the answer is a list, which may mean all of its items or any one. Write it as text."
            )
        value = value[0] if value else None
    return cell_text(value, place, "answer")


def marked_key(key: str) -> str:
    """GSM8K and its kin give a worked solution that ends in "#### 18"."""
    return marked[1] if (marked := re.search(r"(?:^|\s)#### *([^\s#].*)\Z", key)) else key
