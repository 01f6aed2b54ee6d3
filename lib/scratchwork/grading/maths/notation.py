"""Bring the many ways of writing one thing to one spelling, and split it at its top level."""

import re
from itertools import accumulate
from unicodedata import normalize

FUNCTIONS = (
    *("arcsin", "arccos", "arctan", "arccot", "sinh", "cosh", "tanh", "sin", "cos", "tan", "cot", "sec", "csc"),
    *("exp", "log", "ln", "lg", "sqrt", "floor", "ceil", "abs", "max", "min", "gcd", "lcm", "binom"),
)
GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta kappa lambda mu nu xi pi rho sigma tau phi chi psi omega "
    "Gamma Delta Theta Lambda Phi Omega"
)
GREEK = dict(zip("αβγδεζηθκλμνξπρστφχψωΓΔΘΛΦΩ", GREEK_NAMES.split(), strict=True))
# After `tidy`, each operator and relation is one character.
COMMANDS = {
    "*": "cdot times ast",
    "/": "div",
    "≤": "le leq leqslant leqq",
    "≥": "ge geq geqslant geqq",
    "<": "lt",
    ">": "gt",
    "≠": "ne neq",
    "≈": "approx simeq",
    "±": "pm",
    "∓": "mp",
    "∞": "infty",
    "∈": "in",
    "∪": "cup",
    "∩": "cap",
    "∖": "setminus backslash smallsetminus",
    "∅": "emptyset varnothing",
    "°": "degree textdegree",
    "|": "mid vert lvert rvert",
    ":": "colon",
    "⦃": "lbrace",
    "⦄": "rbrace",
    "[": "lbrack",
    "]": "rbrack",
    "(": "langle",
    ")": "rangle",
    "⌊": "lfloor",
    "⌋": "rfloor",
    "⌈": "lceil",
    "⌉": "rceil",
    "...": "dots ldots cdots",
    r"\frac": "dfrac tfrac cfrac nicefrac sfrac",
    r"\binom": "dbinom tbinom",
    r"\overline": "bar",
    r"\phi": "varphi",
    r"\epsilon": "varepsilon",
    " or ": "lor vee",
    " and ": "land wedge",
    " ": "quad qquad displaystyle textstyle rm bf it limits thinspace enspace euro pounds textdollar large Large",
    "": "left right middle big Big bigg Bigg bigl bigr Bigl Bigr biggl biggr Biggl Biggr",
}
SPELLING = {name: spelling for spelling, names in COMMANDS.items() for name in names.split()}
CHARACTERS = str.maketrans(
    dict.fromkeys("−–—‐‑", "-")
    | dict.fromkeys("×·⋅∙∗", "*")
    | dict.fromkeys('~€£¥₹`"“”\u200b', " ")
    | {"÷": "/", "⁄": "/", "⩽": "≤", "⩾": "≥", "√": r"\sqrt ", "∛": r"\sqrt[3]", "∜": r"\sqrt[4]", "。": "."}
    | {"⟨": "(", "⟩": ")", "、": ",", "∠": r"\angle ", "٫": ".", "٬": ","}
    | {letter: f"\\{name} " for letter, name in GREEK.items()}
)
LETTER_UNITS = {"m": "meter", "g": "gram", "s": "second", "h": "hour", "L": "liter", "N": "newton", "J": "joule"}
LETTER_UNITS |= {"W": "watt", "V": "volt", "K": "kelvin"}
FONT = re.compile(
    r"\\(?:text(?:bf|it|rm|tt|sf|normal)?|math(?:rm|bf|it|sf|tt)|mbox|operatorname|boldsymbol|bm|emph|underline|boxed)"
    r"\s*\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*+\})*+)\}"
)
REWRITES = (
    (r"\\(?:left|right)\.|\\(?:text)?color\{\w+\}|\\hspace\{[^{}]*\}", ""),
    (r"^\s*(?:USD|EUR|GBP|Rs\.?) ?(?=\d)", ""),
    (r"(?<=\d), (?=000\b)", ""),
    (r"\bper cent\b", "percent"),
    (r"\\overline\s*\{([A-Z]{2})\}", r"\1"),
    (r"^\s*\((\d+)\)\s*_|^\s*(\d+) +(?:in )?base +", r"\1\2_"),
    (r"(?<=\d)(?:,\\!\s*|\{,\}|\\[,;: ]\s*|[ '])(?=\d{3}(?![\d/]))", ""),
    (r"(?<=\d)\{,\}(?=\d)", "."),
    # Points that can only group thousands: 1.250,5 and 1.250.000.
    (r"^\s*(-?[1-9]\d{0,2})\.(\d{3}),(\d\d?)(?![\d.,])", r"\1\2.\3"),
    (r"(?<![\d.])([1-9]\d{0,2})\.(\d{3})\.(\d{3})(?:\.(\d{3}))?(?!\.?\d)", r"\1\2\3\4"),
    (r"\\[,;:! ]|\\[()\[\]]|\\?\$|\\$", " "),
    (r"\\\{", "⦃"),
    (r"\\\}", "⦄"),
    (r"\\?%", "%"),
    (r"\^\s*(?:\{\s*(?:\\circ|°)\s*\}|\\circ|°)|\\circ\b", "°"),
    (r"\\mathbb\s*(?:\{\s*([A-Z])\s*\}|([A-Z]))", r"\\set\1\2 "),
    (r"(?<![\\A-Za-z])a(sin|cos|tan)(?=\()", r"arc\1"),
    (rf"(?<![\\A-Za-z])(pi|{'|'.join(name for name in FUNCTIONS if name != 'min')}|min(?=\())(?![A-Za-z])", r"\\\1"),
    (r"(?i)(?<![\\a-z])(?:infinity|inf|oo)\b", "∞"),
    (r"<=", "≤"),
    (r">=", "≥"),
    (r"(?<=\s)!=|\\not\s*=", "≠"),
    (r"\+/-", "±"),
    (r"\*\*", "^"),
    (r"(?<=[)\]])\s*U\s*(?=[(\[])", "∪"),
    (r"(?<=\d)\s*(?:\^\s*\{\s*(?:st|nd|rd|th)\s*\}|\^?\s*(?:st|nd|rd|th)\b)", " "),
    (r"(?<=\d) x (?=10\^)", "*"),
)
# In thousands, or in lakhs as in 12,50,000.
GROUPED = re.compile(r"(?<![\d.(\[⦃])(?<!\d,)[1-9](?:\d{0,2}(?:,\d{3})+|\d?(?:,\d\d)+,\d{3})(?!\d|,\d)")
DECIMAL_COMMA = re.compile(r"-?(?:\d+,(?:\d{1,2}|\d{4,})|0,\d+)[^\d,]*")
OPENING, CLOSING = "([{⦃⌊⌈", ")]}⦄⌋⌉"


def tidy(text: str) -> str:
    text = _plain_characters(text)
    text = re.sub(r"(?s)^\s*\*\*(.+)\*\*[\s.]*$", r"\1", text)
    text = re.sub(r"^\s*\\\$\s*([\d,.]+)\s*$", r"\1 dollar", text)
    if "\\begin" not in text:
        text = re.sub(r"\\\\(?=[A-Za-z]{2}|%)", r"\\", text)  # escaped once too often
    text = re.sub(r"\\\\(?:\[\w+\])?", "¶", text)
    for _ in range(5):
        text = FONT.sub(_unwrapped, text)
    for pattern, replacement in REWRITES:
        text = re.sub(pattern, replacement, text)
    text = re.sub(r"\\([A-Za-z]+)", lambda command: SPELLING.get(command[1], command[0]), text)
    text = re.sub(r"(?<!\.)\.\s*(?=[)\]]|$)", "", " ".join(text.split()))
    return text.strip(" ,;")


def _plain_characters(text: str) -> str:
    # These come before NFKC, which would turn 2³ into 23 and 1½ into 11/2.
    text = re.sub(r"[⁰¹²³⁴-⁹⁺⁻ⁿ]+", r"^{\g<0>}", text)
    text = re.sub(r"[₀-₉ₙ]+", r"_{\g<0>}", text)
    text = re.sub(r"[¼-¾⅐-⅞]", lambda part: rf"\frac{{{normalize('NFKC', part[0])}}}".replace("⁄", "}{"), text)
    text = re.sub(r"[ℝℤℕ]", r"\\mathbb{\g<0>}", text.replace("º", "°"))
    text = re.sub(r"<(?:sup>([^<]*)</sup)>", r"^{\1}", re.sub(r"<sub>([^<]*)</sub>", r"_{\1}", text))
    # What an unescaped backslash leaves in JSON: \frac becomes a form feed and "rac".
    text = re.sub(r"\f(?=rac)", r"\\f", re.sub(r"\t(?=ext|imes|heta|frac)", r"\\t", text))
    text = re.sub(r"[^\D0-9]", lambda digit: str(int(digit[0])), text)  # the digits of other scripts
    return normalize("NFKC", text).translate(CHARACTERS)


def _unwrapped(font: re.Match[str]) -> str:
    """An upright letter after a quantity is a unit, where the same letter in italics is a variable."""
    inner = font[1].strip()
    after_quantity = re.search(r"(?:[\d})]|\\pi)(?:\s|\\[,;: ])*$", font.string[: font.start()][-20:])
    return f" {LETTER_UNITS.get(inner, inner) if after_quantity else inner} "


def readings(text: str, other: str) -> list[str]:
    """`100,200` and `2,5` are numbers or lists, and `2e-1` is 0.2 or has Euler's number in it. Any may match."""
    grouped = GROUPED.sub(lambda number: number[0].replace(",", ""), text)
    found = [grouped] if re.search(r"\d,0\d\d", text) else [grouped, text]
    if DECIMAL_COMMA.fullmatch(text) and (",00" in text or re.search(r"[./]|frac", other)):
        found.append(text.replace(",", "."))
    return list(dict.fromkeys([*found, re.sub(r"(?<=\d)[eE]([-+]?\d+)", r"*10^{\1}", grouped)]))


def squeezed(text: str) -> str:
    """Without the spaces and braces that change nothing. A space between digits stays: `1 1/2` is not `11/2`."""
    return re.sub(r"(?<!\d) | (?!\d)", "", re.sub(r"([_^])\s*\{\s*(\w)\s*\}", r"\1\2 ", text))


def split(text: str, separator: str) -> list[str]:
    """Like `re.split` with one group: parts and separators in turn. Separators within brackets are passed over."""
    depths, pieces, start = _depths(text), [], 0
    for found in re.finditer(separator, text):
        if depths[found.start()] == 0:
            pieces += [text[start : found.start()].strip(), found[0].strip()]
            start = found.end()
    return [*pieces, text[start:].strip()]


def inside(text: str, opening: str, closing: str) -> str | None:
    """What lies within the brackets, if one pair encloses the whole text."""
    encloses = len(text) > 1 and text[0] in opening and text[-1] in closing and 0 not in _depths(text)[1:-1]
    return text[1:-1].strip() if encloses else None


def _depths(text: str) -> list[int]:
    """How many brackets are open before each character, and at the end."""
    return list(accumulate(((character in OPENING) - (character in CLOSING) for character in text), initial=0))


def is_word(letters: str) -> bool:
    """Whether a run of letters is a word rather than a product such as `abc` or `mn`."""
    if len(letters) < 3:
        return letters.lower() in {"no", "on", "is", "of", "or", "to", "in", "if", "it", "up"} or not letters.isascii()
    in_a_row = "".join(sorted(letters)) in "abcdefghijklmnopqrstuvwxyz"
    return not in_a_row and not letters.isupper() and bool(re.search(r"[aeiouAEIOU]|[a-w]y|[^\x00-\x7f]", letters))


def words_in(text: str) -> list[str]:
    return [run for run in re.findall(r"\\?[^\W\d_]+", text) if run[0] != "\\" and is_word(run)]
