"""The columns of a user's file that have no part to play here, and are passed on as they are."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from scratchwork.formats.rows import Row, as_text

if TYPE_CHECKING:
    import pandas as pd

Further = tuple[tuple[str, str], ...]
# With a leading zero or many digits, it is a code and not a quantity.
NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?(?:[eE][-+]?[0-9]{1,2})?")


def further_cells(row: Row, names: Iterable[str]) -> Further:
    """Lists, objects and bytes are left out, since they are no values to group by and may be huge."""
    values = ((name, row.values.get(name)) for name in names)
    return tuple((name, as_text(value).strip()) for name, value in values if not isinstance(value, list | dict | bytes))


def further_columns(cells: "pd.Series") -> "pd.DataFrame":
    """From each row's cells. Types are told from the text, so that every format gives the same."""
    import pandas as pd

    frame = pd.DataFrame([dict(each) for each in cells], cells.index, dtype="str").fillna("")
    frame = frame.loc[:, (frame != "").any()]
    for name, texts in frame.items():
        filled = texts[texts != ""]
        if filled.str.casefold().isin(["true", "false"]).all():
            frame[name] = (filled.str.casefold() == "true").astype("boolean")
        elif all(map(NUMBER.fullmatch, filled)):
            frame[name] = pd.to_numeric(filled).convert_dtypes()
    return frame
