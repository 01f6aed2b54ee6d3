"""What the offline labeller sees of a trace. Training and labelling both go through here."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

LONGEST_UNIT = 600
OPENING_UNITS = 4
NEIGHBOURS = (-2, -1, 1, 2)
MEMORY_DECAYS = (0.6, 0.9)
MEMORY_UNITS = 40

_TOKEN = re.compile(r"\d+(?:[.,]\d+)*|\\?[^\W\d_]+(?:'[a-z]+)?|[^\s\\{}$()\[\]`]")
_SAME_AS = {
    **dict.fromkeys(("-", "−", "*", "×", "·", "/", "÷", "^", "\\times", "\\cdot", "\\frac", "\\div"), "+"),
    **dict.fromkeys(("≈", "≡", "→", "⇒", "\\approx", "\\equiv", "\\implies"), "="),
    **dict.fromkeys((">", "≤", "≥", "≠", "\\le", "\\leq", "\\ge", "\\geq", "\\neq"), "<"),
    **dict.fromkeys("bcdefghjklmnopqrstuvwyz", "x"),
}
_FILLER_WORDS = "so but and okay ok now then well hmm wait alright oh also , + : first next therefore thus"
_FILLERS = frozenset(_FILLER_WORDS.split())
# Words of one kind share a feature, so that a rare one learns from the common ones.
_KINDS = {
    "check": "check checking recheck verify verifying confirm confirming ensure sure double test validate sanity "
    "safe thorough mistake mistakes error errors",
    "agree": "correct matches match checks works consistent confirms agrees agree indeed same yes yep yeah perfect "
    "holds valid confident solid satisfies fits ✓",
    "hedge": "maybe perhaps might could possibly alternatively another unless wonder suppose guess probably",
    "intend": "let's me i'll we'll need start next plan should",
    "source": "problem question says states asks asking asked given told statement options choices user",
    "theory": "recall remember formula theorem definition means implies because since must always rule property",
    "operate": "add adding subtract subtracting multiply multiplying divide dividing simplify simplifying simplifies "
    "substitute substituting plug plugging expand expanding compute calculate calculating solving gives becomes",
    "muse": "hmm hmmm wait hold think oh ah okay alright interesting confusing confused tricky oops",
}
_KIND_OF = {word: kind for kind, words in _KINDS.items() for word in words.split()}
_STATES_ANSWER = re.compile(r"\banswer(?: is| should| would| must| seems|:)|\\boxed")


def unit_features(units: Sequence[str]) -> Iterator[tuple[set[str], list[float]]]:
    """For each unit, its wording as named features, and numbers for its form and its place in the trace."""
    opening: set[tuple[str, str]] = set()
    seen: set[tuple[str, str]] = set()
    seen_numbers: set[str] = set()
    answers, checking, has_checked = 0, 0.0, False
    for index, unit in enumerate(units):
        text = unit[:LONGEST_UNIT].lower().replace("’", "'")
        raw = _TOKEN.findall(text) or [""]
        tokens = ["0" if token[:1].isdigit() else _SAME_AS.get(token, token) for token in raw]
        pairs = set(zip(raw, raw[1:], strict=False))
        numbers = {token for token in raw if token[:1].isdigit()}
        states_answer = bool(_STATES_ANSWER.search(text))
        kinds = {_KIND_OF[token] for token in _KIND_OF.keys() & tokens}
        form = [
            *(kind in kinds for kind in _KINDS),
            checking,
            has_checked,
            min(len(tokens), 40) / 40,
            len(tokens) <= 4,
            tokens.count("0") / len(tokens),
            min(tokens.count("="), 3) / 3,
            min(tokens.count("+"), 4) / 4,
            len(pairs & opening) / (len(pairs) + 1),
            len(pairs & seen) / (len(pairs) + 1),
            min(len(numbers - seen_numbers), 2) / 2,
            bool(numbers) and numbers <= seen_numbers,
            index / len(units),
            0.8**index,
            0.7 ** (len(units) - 1 - index),
            states_answer,
            min(answers, 2) / 2,
        ]
        yield _wording(tokens), form
        if index < OPENING_UNITS:
            opening |= pairs
        seen |= pairs
        seen_numbers |= numbers
        answers += states_answer
        checking = 1.0 if "check" in kinds else checking * (0.6 if "agree" in kinds else 0.95)
        has_checked |= "check" in kinds


def _wording(tokens: list[str]) -> set[str]:
    # How a sentence opens says most about it, once "So," and "But wait," are set aside.
    lead = next((index for index, token in enumerate(tokens) if token not in _FILLERS), 0)
    return {
        *tokens,
        *map(" ".join, zip(tokens, tokens[1:], strict=False)),
        *(f"stem {token[:5]}-" for token in tokens if len(token) > 4),
        *(f"early: {token}" for token in tokens[lead : lead + 5]),
        *(f"opens: {' '.join(tokens[lead : lead + count])}" for count in (1, 2, 3)),
        f"first: {tokens[0]}",
        f"last: {tokens[-1]}",
        f"ends: {' '.join(tokens[-2:])}",
    }


def in_context(chances: Floats, forms: Floats) -> Floats:
    """Each unit's chances by wording alone, beside those of its neighbours and fading averages of both sides.

    The averages let a check run on over sentences that, read alone, are plain calculation.
    """
    count, reach = len(chances), max(NEIGHBOURS)
    padded = np.pad(chances, ((reach, reach), (0, 0)))
    columns = [chances, np.log(chances + 0.01) / 4, forms]
    columns += [padded[reach + offset : reach + offset + count] for offset in NEIGHBOURS]
    for decay in MEMORY_DECAYS:
        columns += [_fading_average(chances, decay), _fading_average(chances[::-1], decay)[::-1]]
    return np.hstack(columns)


def _fading_average(chances: Floats, decay: float) -> Floats:
    weights = np.append(0, (1 - decay) * decay ** np.arange(MEMORY_UNITS))
    return np.column_stack([np.convolve(column, weights)[: len(chances)] for column in chances.T])


def softmax(scores: Floats) -> Floats:
    raised = np.exp(scores - scores.max(axis=1, keepdims=True))
    return raised / raised.sum(axis=1, keepdims=True)
