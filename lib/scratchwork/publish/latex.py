"""Text and booktabs tables for LaTeX."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from scratchwork.publish.fitting import (
    MINUS_SIGN,
    SMALL,
    SMALL_GAP,
    Block,
    Cell,
    as_cells,
    fits_as_it_is,
    fitted,
    in_pages,
)

REPLACEMENTS = {
    **{char: f"\\{char}" for char in "&%$#_{}"},
    # After \\ or \midrule, [ and * would start an argument.
    **{char: f"{{{char}}}" for char in "[]*`"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar\allowbreak{}",  # a regular expression has no spaces to break a line at
    '"': "''",
    "–": "--",
    "—": "---",
    "‘": "`",
    "’": "'",
    "−": "$-$",
    "†": r"\dag{}",
    "×": r"$\times$",
    "÷": r"$\div$",
    "≈": r"$\approx$",
    "≠": r"$\neq$",
    "±": r"$\pm$",
    "²": r"\textsuperscript{2}",
    "τ": r"$\tau$",
    "≤": r"$\le$",
    "≥": r"$\ge$",
    "→": r"$\to$",
    "“": "``",
    "”": "''",
    "…": r"\dots{}",
    "ß": r"\ss{}",
    "ø": r"\o{}",
}
ACCENTS = {
    "\u0300": "`",
    "\u0301": "'",
    "\u0302": "^",
    "\u0303": "~",
    "\u0308": '"',
    "\u030a": "r",
    "\u030c": "v",
}
# A straight quote before a word, at the start or after a space or an opening bracket.
OPENING_QUOTE = re.compile(r"""(?<![^ (\[])["'](?=\S)""")
CURLY_QUOTES = {'"': "“", "'": "‘"}
WORD = re.compile(r"[^\W\d]{3}")  # three letters in a row
POINTS_IN_INCH = 72.27
MOST_PLAIN_ROWS = 46  # that a page holds of a table in the usual type


class Table(NamedTuple):
    """A table as a reader sees it: every cell is finished text.

    The first `labels` columns name the row. `links` gives, for a cell's row and column, the values
    that pick out the replies behind it.
    """

    name: str
    frame: pd.DataFrame
    caption: str
    labels: int = 1
    links: Mapping[tuple[int, int], Mapping[str, Any]] = {}


def constant_labels(table: Table) -> list[int]:
    """Return the places of the labels that are the same in every row, and can be said once.

    A table of one row keeps its last.
    """
    if len(table.frame) == 1:
        return list(range(table.labels - 1))
    constant = [place for place in range(table.labels) if table.frame.iloc[:, place].nunique() == 1]
    if len(constant) == len(table.frame.columns):
        return []
    return constant


def without_constant_labels(table: Table) -> Table:
    """Return the table for print: its caption says the labels that are the same in every row."""
    constant = constant_labels(table)
    sentences = [table.caption]
    for place in constant:
        name = str(table.frame.columns[place])
        sentences.append(f"{name[:1].upper()}{name[1:]}: {table.frame.iat[0, place]}.")
    kept = [place for place in range(len(table.frame.columns)) if place not in constant]
    labels = table.labels - len(constant)
    return Table(table.name, table.frame.iloc[:, kept], " ".join(sentences), labels)


def escape(text: str) -> str:
    """Return plain ASCII that any LaTeX sets as this text.

    A character that its basic fonts lack is shown by its number.
    """
    text = unicodedata.normalize("NFC", _on_one_line(text))
    text = OPENING_QUOTE.sub(lambda quote: CURLY_QUOTES[quote[0]], text)
    text = "".join(map(_escape_char, text))
    return MINUS_SIGN.sub("$-$", text)


def tabular(table: Table, width: float = math.inf) -> str:
    """Return the table as one box, no wider than `width` inches."""
    rows = _rows(table)
    room = width * POINTS_IN_INCH
    if fits_as_it_is(rows, room):
        box = _block(Block(as_cells(rows), table.labels))
    else:
        box = _stacked(fitted(rows, table.labels, room))
    return f"% {escape(table.caption)}\n{box}\n"


def pages(table: Table, width: float) -> list[str]:
    """Return the LaTeX of each page of a table in paper.tex.

    A table that is too long for a page is written out in parts. Its file in tables/ stays whole.
    """
    rows = _rows(table)
    room = width * POINTS_IN_INCH
    parts = in_pages(rows, table.labels, room)
    too_long_in_usual_type = len(rows) > MOST_PLAIN_ROWS and fits_as_it_is(rows, room)
    if len(parts) == 1 and not too_long_in_usual_type:
        return [rf"\small\input{{tables/{table.name}}}"]
    return [f"\\small{_stacked(part)}\n" for part in parts]


def _on_one_line(text: object) -> str:
    return " ".join(str(text).split())


def _rows(table: Table) -> list[list[str]]:
    """Return the names of the columns, and then the rows."""
    rows = [table.frame.columns, *table.frame.to_numpy()]
    return [list(map(_on_one_line, row)) for row in rows]


def _stacked(blocks: Sequence[Block]) -> str:
    """Return the blocks in small type, one under another."""
    font = rf"\fontsize{{{SMALL}}}{{{SMALL + 1.5}}}\selectfont"
    gaps = rf"\setlength{{\tabcolsep}}{{{SMALL_GAP / 2:g}pt}}"
    between = "\n" + r"\\\noalign{\medskip}" + "\n"
    lines = [
        "{" + font + gaps + "%",
        r"\begin{tabular}{@{}c@{}}",
        between.join(map(_block, blocks)),
        r"\end{tabular}}%",
    ]
    return "\n".join(lines)


def _block(block: Block) -> str:
    sides = _alignment(block)
    names, *body = [_row(row, sides) for row in block.rows]
    lines = [
        rf"\begin{{tabular}}{{{sides}}}",
        r"\toprule",
        names,
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}%",
    ]
    return "\n".join(lines)


def _alignment(block: Block) -> str:
    """Return "l" for each column of labels or words, and "r" for each of numbers."""
    names, *body = block.rows
    without_headings = [row for row in body if len(row) == len(names)]
    sides = ""
    for place, column in enumerate(zip(*without_headings, strict=True)):
        has_words = any(WORD.search(" ".join(cell)) for cell in column)
        sides += "l" if place < block.labels or has_words else "r"
    return sides


def _row(row: Sequence[Cell], sides: str) -> str:
    is_heading = len(row) < len(sides)
    if is_heading:
        return rf"\multicolumn{{{len(sides)}}}{{l}}{{\itshape {_cell(row[0], 'l')}}} \\"
    return " & ".join(map(_cell, row, sides)) + r" \\"


def _cell(lines: Cell, side: str) -> str:
    text = r"\\".join(map(escape, lines))
    if len(lines) > 1:
        return rf"\begin{{tabular}}[t]{{@{{}}{side}@{{}}}}{text}\end{{tabular}}"
    return text


def _escape_char(char: str) -> str:
    if char in REPLACEMENTS:
        return REPLACEMENTS[char]
    if " " <= char <= "~":
        return char
    letter, *marks = list(unicodedata.normalize("NFD", char))
    if letter.isascii() and letter.isalpha() and len(marks) == 1 and marks[0] in ACCENTS:
        return rf"\{ACCENTS[marks[0]]}{{{letter}}}"
    return f"{{[}}U+{ord(char):04X}{{]}}"
