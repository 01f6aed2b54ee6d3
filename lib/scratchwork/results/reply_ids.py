"""Which replies stand behind a number.

Every reply has a `reply_id`. A result's column `replies` lists those that its row rests on, each
with the value that it gave, as in "3fa2c09b11de=1 77b0e4a2c3f1=0".
"""

import base64
import json
import zlib
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from scratchwork.records import ATTEMPT_KEY, digest

REPLY_ID = "reply_id"
REPLIES = "replies"
ID_LENGTH = 12


def reply_id(*parts: Any) -> str:
    """Return the id of the reply that these parts identify. It gives none of them away."""
    return "r" + digest([str(part) for part in parts])[: ID_LENGTH - 1]


def attempt_ids(attempts: pd.DataFrame) -> pd.Series:
    """Return the id of each of notebook 01's attempts."""
    ids = [reply_id(*key) for key in attempts[ATTEMPT_KEY].itertuples(index=False)]
    return pd.Series(ids, attempts.index, dtype="str")


def cite(rows: pd.DataFrame, values: pd.Series | None = None) -> str:
    """Return the `replies` of a number that was made from these rows and their values.

    A row that was itself made from several replies, such as a pair of traces, holds all their ids
    in its `reply_id`, with spaces between them.
    """
    if REPLY_ID not in rows:
        return ""
    if values is None:
        suffixes = [""] * len(rows)
    else:
        suffixes = [f"={value:.4g}" for value in values.tolist()]
    cited = []
    for ids, suffix in zip(rows[REPLY_ID].fillna("").tolist(), suffixes, strict=True):
        for each in ids.split():
            cited.append(each + suffix)
    return " ".join(cited)


def values_by_reply(replies: str) -> dict[str, float | None]:
    """Return each cited reply's value. One that was cited several times has their mean."""
    cited: dict[str, list[float]] = {}
    for citation in replies.split():
        name, _, value = citation.partition("=")
        values = cited.setdefault(name, [])
        if value:
            values.append(float(value))
    return {name: sum(values) / len(values) if values else None for name, values in cited.items()}


def replies_of(frame: pd.DataFrame) -> str:
    """Return the `replies` of a frame of replies, or of all the rows of a result."""
    if REPLIES not in frame:
        return cite(frame)
    replies = " ".join(frame[REPLIES].dropna())
    if "measure" in frame and frame.measure.nunique() > 1:  # their values would not be of one kind
        return " ".join(values_by_reply(replies))
    return replies


def replies_by_label(table: pd.DataFrame, labels: Sequence[str], rows: pd.DataFrame) -> list[str]:
    """Return the `replies` for each row of a table that is no result: the `rows` with its labels.

    Where the row's `measure` names a column of `rows`, those without a value are left out. A row
    with a baseline gets both sides, on the problems that they share.
    """
    shared = [name for name in labels if name in rows]
    positions: dict[tuple[str, ...], list[int]] = {}
    for position, values in enumerate(rows[shared].itertuples(name=None)):
        positions.setdefault(_as_texts(values[1:]), []).append(position)
    between = _compared_column(table, rows)

    found = []
    for row in table.to_dict("records"):
        sides = [row]
        if between and pd.notna(row[between[1]]):
            sides.append(row | {between[0]: row[between[1]]})
        chosen = []
        for side in sides:
            own = rows.iloc[positions.get(_as_texts(side[name] for name in shared), [])]
            if row.get("measure") in rows:
                own = own.dropna(subset=row["measure"])
            chosen.append(own)
        found.append(cite(_on_shared_problems(chosen)))
    return found


def pack(replies: str) -> str:
    """Return `replies` as a shorter text, for a stage's record."""
    if not replies:
        return ""
    return base64.b64encode(zlib.compress(replies.encode())).decode()


def unpack(packed: str) -> str:
    """Undo `pack`."""
    if not packed:
        return ""
    return zlib.decompress(base64.b64decode(packed)).decode()


def from_attempt_keys(packed: str) -> list[str]:
    """Return the ids of the attempts that a stage record of version 2 names by their keys."""
    keys = [json.loads(line) for line in unpack(packed).splitlines()]
    attempts = [key for key in keys if set(key) == set(ATTEMPT_KEY)]
    return [reply_id(*(key[name] for name in ATTEMPT_KEY)) for key in attempts]


def _compared_column(table: pd.DataFrame, rows: pd.DataFrame) -> tuple[str, str] | None:
    """Return the column that a table compares and that of its baseline, which comes next."""
    columns = list(table.columns)
    for baseline in ("baseline", "baseline_model"):
        if baseline in columns[1:] and baseline not in rows:
            return columns[columns.index(baseline) - 1], baseline
    return None


def _on_shared_problems(sides: list[pd.DataFrame]) -> pd.DataFrame:
    problem = [name for name in ("benchmark", "problem_id") if name in sides[0]]
    if len(sides) == 1 or not problem:
        return pd.concat(sides)
    first, second = (side[problem].drop_duplicates() for side in sides)
    return pd.concat(sides).merge(first.merge(second))


def _as_texts(values: Iterable[Any]) -> tuple[str, ...]:
    texts = []
    for value in values:
        if pd.isna(value) is True:
            texts.append("")
        elif isinstance(value, float):
            texts.append(f"{value:.10g}")
        else:
            texts.append(str(value))
    return tuple(texts)
