"""Show matches in their context."""

from html import escape

import pandas as pd


def evidence_html(verdicts: pd.DataFrame) -> str:
    """A block for each row: the item, the document, and the shared run highlighted in the text around it."""
    blocks = []
    for row in verdicts.itertuples():
        heading = (
            f"<b>{escape(row.benchmark)} {escape(row.problem_id)}</b>: {row.longest_run} of {row.tokens} tokens "
            f"({row.share:.0%}), {row.verdict}, in {escape(row.corpus)}, <code>{escape(row.document)}</code>"
        )
        quote = f"…{escape(row.before)}<mark>{escape(row.match)}</mark>{escape(row.after)}…"
        body = quote if row.match else "<i>The text of a private benchmark is not shown.</i>"
        blocks.append(f"<p>{heading}</p><blockquote>{body}</blockquote>")
    # Without these classes, MathJax would typeset whatever lies between two dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(blocks)}</div>'
