"""Read the scratchpad's text from a tool call's raw arguments."""

import json
import re
from typing import NamedTuple

from scratchwork.collect.prompts import SCRATCHPAD
from scratchwork.storage import json_object

# Unescaped, these commands are valid JSON: a newline, return or tab, and then the rest of the word.
COMMAND = re.compile(
    r"nabla|natural|neq|newline|ngeq?|nleq?|nmid|noindent|nonumber|notin|nparallel|nsubseteq|nexists"
    r"|rangle|rbrace|rceil|rfloor|rho|right(arrow|leftharpoons)?|r[vV]ert"
    r"|tanh|tau|tbinom|text(bf|it|rm|sf|tt|style)?|tfrac|therefore|theta|tilde|times|triangle(q|left|right)?"
)
# These are also what a line can begin with, as in "u = 3", so they need more evidence.
SHORT_COMMAND = re.compile(r"ne|neg|ni|not|nu|rm|tag|tan|to|top")
ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|[a-zA-Z]+|.)", re.DOTALL)
OPENING = re.compile(r'\s*\{\s*"[^"]*"\s*:\s*"')


class Arguments(NamedTuple):
    text: str
    repaired: bool = False  # unescaped LaTeX or raw line breaks were read as they were meant
    malformed: bool = False  # not an object with the expected string; `text` is what could be saved


def read_arguments(raw: str, argument: str = SCRATCHPAD.argument) -> Arguments:
    mended = _escape_latex(raw)
    try:
        value = json.loads(mended, strict=False)
    except (ValueError, RecursionError):
        return Arguments(_salvage(mended) if OPENING.match(raw) else raw, malformed=True)
    if isinstance(value, dict) and isinstance(value.get(argument), str):
        return Arguments(value[argument], repaired=mended != raw or "\n" in raw and not json_object(raw))
    parts = value.values() if isinstance(value, dict) else [value]
    return Arguments("\n".join(part for part in parts if isinstance(part, str)), malformed=True)


def _escape_latex(raw: str) -> str:
    escapes = list(ESCAPE.finditer(raw))
    leaves_latex_bare = any(_is_latex(escape[1]) for escape in escapes)
    escapes_latex = re.search(r"\\\\[a-zA-Z(\[]", raw)

    def mend(escape: re.Match[str]) -> str:
        in_formula = re.search(r"(\s[\w)}]|\d) $|\$$", raw[max(escape.start() - 3, 0) : escape.start()])
        likely = SHORT_COMMAND.fullmatch(escape[1]) and in_formula and not escapes_latex
        mid_line = raw[escape.start() - 1] in " ({=$" or escape[1][0] != "n"
        supported = SHORT_COMMAND.fullmatch(escape[1]) and leaves_latex_bare and mid_line
        return "\\" + escape[0] if _is_latex(escape[1]) or likely or supported else escape[0]

    return ESCAPE.sub(mend, raw)


def _is_latex(name: str) -> bool:
    """`name` is what follows a backslash."""
    if name[0] in "nrt":
        return bool(COMMAND.fullmatch(name))
    if name[0] in "bf":
        return len(name) > 1  # nobody means a backspace or a form feed before a letter
    return name not in ('"', "\\", "/") and not re.fullmatch(r"u[0-9a-fA-F]{4}", name)


def _salvage(mended: str) -> str:
    """The first string's text, from arguments that were cut off or hold bare quotes."""
    body = re.sub(r'"\s*\}?\s*$', "", OPENING.sub("", mended, count=1))
    body = re.sub(r'\\.|"|\\$', lambda found: {'"': r"\"", "\\": ""}.get(found[0], found[0]), body, flags=re.DOTALL)
    return json.loads(f'"{body}"', strict=False)
