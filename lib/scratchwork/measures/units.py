"""Split a trace into units, the pieces that each get one episode label."""

import re
from itertools import pairwise

PAPERS_BOUNDARY = r"[.!?;]\s|\n\s*\n"

# What is kept whole comes first, so that a break inside it is never seen. Maths is bounded in length
# and stops at a blank line, so a stray opener neither swallows the trace nor makes the scan quadratic.
_MATHS = r"(?:[^\n]|\n(?![ \t\r]*\n)){1,2000}?"
_BLOCK = rf"```[\s\S]*?```|\$\${_MATHS}\$\$|\\\[{_MATHS}\\\]|\\begin\{{([a-zA-Z]+\*?)\}}{_MATHS}\\end\{{\1\}}"
_WHOLE_OR_BREAK = re.compile(
    rf"""
    (?=[`$\\\n.?!。？！])(?:
      {_BLOCK}
    | `[^`\n]{{1,200}}`
    | \\\([^\n]{{1,300}}?\\\)
    | (?P<line>\n)
    | (?P<stop>[.?!]++)(?P<closer>["'”’)\]*]*+)(?:[ \t]++(?=(?P<next>\S))|)
    | (?P<wide>[。？！]++[”’」』）]*+)
    )""",
    re.VERBOSE,
)
_ABBREVIATION = re.compile(r"(?i)\b(?:e\.g|i\.e|vs|cf|approx|eqn?|eqs|fig|resp|mrs?|dr|prof|w\.r\.t|s\.t|u\.s)$")
_ENDS_SENTENCE_ONLY_BEFORE_CAPITAL = re.compile(r"(?i)\b(?:etc|a\.m|p\.m|min|sec|hr|ft|lbs?|oz|sq)$")
_LIST_MARKER = re.compile(r"[\s#*>-]*(?:(?:[Ss]tep|[Cc]ase) )?(?:\d{1,2}|[a-hA-H])")
_FACTORIAL_OPERAND = re.compile(r"(?:[\d)}]|\b[a-zA-Z])$")
_WORDLIKE = re.compile(r"[^\W_]")

_LETTER_RUN = re.compile(r"[^\W\d_]{2,}")
_ENGLISH_WORDS = (
    "the of and to is that it for we this with be are if then not but let there which what have has from by or "
    "each need check answer first now total wait can must how after more than at you they one two"
)
_FOREIGN_WORDS = (
    "der das und ist nicht wir ich ein eine mit auf von zu le la les est et des une nous pour que dans donc il de du "
    "el los las es por para una con del se en che di per non sono um uma não com os het een van niet dat yang dan "
    "ini untuk bir ve için jest nie się na och att är là của và"
)
_ENGLISH, _FOREIGN = frozenset(_ENGLISH_WORDS.split()), frozenset(_FOREIGN_WORDS.split())


def split_at(text: str, boundary: str = PAPERS_BOUNDARY) -> list[str]:
    """Cuts after each match of the pattern, except inside a code fence or display maths."""
    masked = re.sub(_BLOCK, lambda block: "_" * len(block[0]), text)
    cuts = [0, *(match.end() for match in re.finditer(boundary, masked)), len(text)]
    return [unit for start, end in pairwise(cuts) if (unit := text[start:end].strip())]


def split_units(text: str) -> list[str]:
    """The lines and sentences of a trace, in order, without the white space between them.

    Code fences, display maths, decimals, `5!`, abbreviations and list numbers stay whole. A piece with no
    letter or digit, such as a rule, joins its neighbour. Blank text has no units.
    """
    spans: list[list[int]] = []
    start = 0
    for end in [*_breaks(text), len(text)]:
        if _WORDLIKE.search(text, start, end):
            spans.append([start if spans else 0, end])
        elif spans:
            spans[-1][1] = end
        start = end
    if not spans:
        return [text.strip()] if text.strip() else []
    return [text[start:end].strip() for start, end in spans]


def _breaks(text: str) -> list[int]:
    breaks = [0]
    for match in _WHOLE_OR_BREAK.finditer(text):
        if match["line"] or match["wide"] or (match["next"] and _ends_sentence(text, breaks[-1], match)):
            breaks.append(match.end())
    return breaks[1:]


def _ends_sentence(text: str, unit_start: int, match: re.Match[str]) -> bool:
    stop, at = match["stop"], match.start()
    before = text[max(unit_start, at - 16) : at]
    if stop[0] == "!" and stop[-1] != "." and _FACTORIAL_OPERAND.search(before):
        return False
    if stop == "." and (_ABBREVIATION.search(before) or (at - unit_start <= 16 and _LIST_MARKER.fullmatch(before))):
        return False
    if match["closer"] or stop.startswith("..") or _ENDS_SENTENCE_ONLY_BEFORE_CAPITAL.search(before):
        return match["next"].isupper()
    return True


def looks_english(text: str) -> bool:
    """False for text that is mostly in another script or language, which the offline labeller cannot read.

    Bare arithmetic and empty text count as English, since nothing in them says otherwise.
    """
    middle = len(text) // 2
    sample = text if len(text) <= 6000 else " ".join((text[:2000], text[middle : middle + 2000], text[-2000:]))
    words = _LETTER_RUN.findall(sample.lower())
    letters = "".join(words)
    if len(letters.encode("ascii", "ignore")) < 0.7 * len(letters):
        return False
    foreign = sum(word in _FOREIGN for word in words)
    return foreign < 2 or foreign <= sum(word in _ENGLISH for word in words)
