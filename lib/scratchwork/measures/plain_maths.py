"""One spelling for arithmetic, so that a sum in LaTeX or Markdown can be matched with the same sum in plain text."""

import re

_REWRITES = (
    (r"(?im)^[ \t#*]*(?:\d+[.)](?=[ *]+\S)|1?\d\.$)|\bstep \d+", ""),  # numbering is no quantity
    (r"\\(?:text|mathrm|textbf)\s*\{([^{}]*)\}", r" \1"),
    (r"(?<=\d)(?:,\\!|\{,\}|\\,|,)(?=\d{3}(?!\d))", ""),
    (r"\\(?:left|right|displaystyle|boxed|quad)\b|\\[,;! ()\[\]$]|\*\*|[$&€£]", " "),
    (r"\\[dt]?frac\s*\{\s*([\w.]+)\s*\}\s*\{([^{}]*)\}", r"\1 / \2"),
    (r"\\[dt]?frac\s*\{([^{}]*)\}\s*\{([^{}]*)\}", r"(\1) / \2"),
    (r"\\(?:times|cdot)(?![a-z])|[×·]", "*"),
    (r"\\div(?![a-z])|÷", "/"),
    (r"\\%", "%"),
    (r"[−–]", "-"),
    (r"²", "^2"),
    (r"³", "^3"),
    (r"[{}]", " "),
    (r"(?<![\w.)])\.(?=\d)", "0."),
    (r"(?<=\d)\.0++(?!\d)", ""),
    (r"(\.\d*?[1-9])0++(?!\d)", r"\1"),
)


def plain_maths(text: str) -> str:
    r"""`\frac{1,200}{4} \times \$2.50` becomes `1200 / 4 * 2.5`, give or take spaces. Lines stay as they are."""
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    return text
