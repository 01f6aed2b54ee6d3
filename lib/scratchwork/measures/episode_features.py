"""What the offline labeller sees of a trace. Training and labelling both go through here.

A study has millions of units, so a whole trace is handled at once, as arrays with one entry a token.
"""

import re
import struct
import zlib
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Whole = NDArray[np.int64]

LONGEST_UNIT = 600
OPENING_UNITS = 4
NEIGHBOURS = (-2, -1, 1, 2)
MEMORY_DECAYS = (0.6, 0.9)
MEMORY_UNITS = 40
SLOT_BITS = 22  # a feature of wording is known by a hash of this size

_BREAK = "\x00"
_TOKEN = re.compile(r"\\?[^\W\d_]+(?:'[a-z]+)?|\d+(?:[.,]\d+)*|[^\s\\{}$()\[\]`]")
_SAME_AS = {
    **dict.fromkeys(("-", "−", "*", "×", "·", "/", "÷", "^", "\\times", "\\cdot", "\\frac", "\\div"), "+"),
    **dict.fromkeys(("≈", "≡", "→", "⇒", "\\approx", "\\equiv", "\\implies"), "="),
    **dict.fromkeys((">", "≤", "≥", "≠", "\\le", "\\leq", "\\ge", "\\geq", "\\neq"), "<"),
    **dict.fromkeys("bcdefghjklmnopqrstuvwyz", "x"),
    **dict.fromkeys(("choice", "choices", "options"), "option"),
}
_OPTION_LETTERS = ("A", "B", "C", "D")
_FILLER_WORDS = "so but and okay ok now then well hmm wait alright oh also , + : # first next therefore thus hence"
_FILLERS = frozenset(_FILLER_WORDS.split())
# Words of one kind share a feature, so that a rare one learns from the common ones.
_KINDS = {
    "check": "check checking checked recheck verify verifying verified verification confirm confirming confirmed "
    "ensure sure double test validate sanity safe thorough mistake mistakes error errors",
    "agree": "correct correctly matches match matching checks works consistent confirms agrees agree indeed yes yep "
    "yeah perfect holds valid confident solid satisfies fits definitely fine good reasonable ✓",
    "reject": "wrong incorrect incorrectly invalid fails false contradicts contradiction impossible eliminated "
    "eliminates discrepancy inconsistent unsupported",
    "deny": "not no isn't doesn't can't don't didn't aren't cannot neither none nope",
    "again": "same again earlier before previous previously already identical",
    "hedge": "maybe perhaps might could possibly alternatively another unless wonder suppose guess probably",
    "intend": "let's me i'll we'll need start next plan should",
    "source": "problem question says states asks asking asked given gives told statement user original provided "
    "mentions wants claims describes",
    "option": "option LETTER",
    "answer": "answer \\boxed",
    "theory": "recall remember formula theorem definition means implies because since must always rule property",
    "operate": "add adding subtract subtracting multiply multiplying divide dividing simplify simplifying simplifies "
    "substitute substituting plug plugging expand expanding compute calculate calculating solving becomes",
    "muse": "hmm hmmm hold think oh ah okay alright interesting confusing confused tricky oops",
    "conclude": "so therefore thus hence",
    "number": "0",
    "equals": "=",
    "sign": "+",
}
_KIND_OF = {word: place for place, words in enumerate(_KINDS.values()) for word in words.split()}
_CHECK, _ANSWER, _NUMBER, _EQUALS, _SIGN = map(list(_KINDS).index, ("check", "answer", "number", "equals", "sign"))
_ODD = 0x5851F42D4C957F2D  # multiplying by it, with overflow, spreads a code over all 64 bits


class Features(NamedTuple):
    """Feature `slots[i]` of wording is in unit `owners[i]`, in order of unit. `forms` has a row for each unit."""

    owners: Whole
    slots: Whole
    forms: Floats


class _Tokens(NamedTuple):
    """One entry a token. Each unit ends in a break, which is a token too, so that none is empty."""

    unit: Whole
    exact: Whole
    word: Whole  # the same for all numbers, all signs and most single letters
    stem: Whole
    kind: Whole
    filler: Whole
    plain: Whole  # a word of three letters or more


def trace_features(units: Sequence[str]) -> Features:
    """The wording of each unit of one trace, and numbers for its form and its place in the trace."""
    tokens = _tokens(units)
    starts = np.searchsorted(tokens.unit, np.arange(len(units) + 1))
    return Features(*_wording(tokens, starts), _forms(tokens, starts))


def _tokens(units: Sequence[str]) -> _Tokens:
    text = f" {_BREAK} ".join([*(unit[:LONGEST_UNIT].replace(_BREAK, " ") for unit in units), ""])
    rows = np.frombuffer(b"".join(map(_describe_chunk, text.split())), np.uint32)
    is_break, *columns = rows.reshape(-1, len(_Tokens._fields)).T.astype(np.int64, order="C")
    return _Tokens(np.cumsum(is_break) - is_break, *columns)


@lru_cache(maxsize=2**17)
def _describe_chunk(chunk: str) -> bytes:
    return b"".join(map(_describe, _TOKEN.findall(chunk.replace("’", "'"))))


@lru_cache(maxsize=2**16)
def _describe(token: str) -> bytes:
    exact = token.lower()
    word = "LETTER" if token in _OPTION_LETTERS else "0" if token[0].isdigit() else _SAME_AS.get(exact, exact)
    codes = (zlib.crc32(text.encode(errors="replace")) for text in (exact, word, word[:5]))
    kind, plain = _KIND_OF.get(word, len(_KINDS)), len(word) > 2 and word.isalpha()
    return struct.pack("=7I", token == _BREAK, *codes, kind, word in _FILLERS, plain)


def _wording(tokens: _Tokens, starts: Whole) -> tuple[Whole, Whole]:
    unit, word = tokens.unit, tokens.word
    every, breaks = np.arange(len(starts) - 1), starts[1:] - 1
    # How a sentence opens says most about it, once "So," and "But wait," are set aside.
    solid = np.flatnonzero(tokens.filler == 0)
    lead = solid[np.searchsorted(solid, starts[:-1])]
    early = [word[np.minimum(lead + ahead, breaks)] for ahead in range(5)]
    last, second_last = (word[np.maximum(breaks - back, starts[:-1])] for back in (1, 2))
    kinded = tokens.kind < _NUMBER
    kind, kind_unit = tokens.kind[kinded], unit[kinded]
    together = kind_unit[1:] == kind_unit[:-1]
    groups = [
        (unit, word),
        (unit, _joined(np.roll(word, 1), word)),
        (unit[tokens.plain == 1], tokens.stem[tokens.plain == 1]),
        (np.tile(every, len(early)), np.concatenate(early)),
        (every, early[0]),
        (every, _joined(*early[:2])),
        (every, _joined(*early[:3])),
        (every, last),
        (every, _joined(second_last, last)),
        (kind_unit[1:][together], _joined(kind[:-1], kind[1:])[together]),
    ]
    keys = [
        owner << SLOT_BITS | (_joined(codes, number) * _ODD >> 40) & (2**SLOT_BITS - 1)
        for number, (owner, codes) in enumerate(groups)
    ]
    ordered = np.sort(np.concatenate(keys))
    distinct = ordered[np.append(True, ordered[1:] != ordered[:-1])]
    return distinct >> SLOT_BITS, distinct & (2**SLOT_BITS - 1)


def _joined(first: Whole, *others: Whole | int) -> Whole:
    for other in others:
        first = first * _ODD + other
    return first


def _forms(tokens: _Tokens, starts: Whole) -> Floats:
    unit, count, sizes = tokens.unit, len(starts) - 1, np.diff(starts)
    place, width = np.arange(count), len(_KINDS) + 1
    kinds = np.bincount(unit * width + tokens.kind, minlength=count * width).reshape(count, width)

    def total(flags: NDArray[np.bool_]) -> Whole:
        return np.bincount(unit[flags], minlength=count)

    token_first = _first_unit(tokens.exact, unit)
    pair_first = _first_unit(_joined(np.roll(tokens.exact, 1), tokens.exact), unit)
    new_numbers = total((tokens.kind == _NUMBER) & (token_first == unit))
    plain = total(tokens.plain == 1)
    answers: Whole = np.cumsum(kinds[:, _ANSWER] > 0) - (kinds[:, _ANSWER] > 0)
    last_check = np.append(-1, np.maximum.accumulate(np.where(kinds[:, _CHECK] > 0, place, -1))[:-1])
    return np.column_stack(
        [
            kinds[:, :_NUMBER] > 0,
            np.where(last_check < 0, 0, 0.9 ** (place - last_check)),
            last_check >= 0,
            np.minimum(sizes, 40) / 40,
            sizes <= 5,
            np.minimum(plain, 20) / 20,
            plain / sizes,
            kinds[:, _NUMBER] / sizes,
            np.minimum(kinds[:, _EQUALS], 3) / 3,
            np.minimum(kinds[:, _SIGN], 4) / 4,
            total(pair_first < np.minimum(unit, OPENING_UNITS)) / sizes,
            total(pair_first < unit) / sizes,
            np.minimum(new_numbers, 2) / 2,
            (kinds[:, _NUMBER] > 0) & (new_numbers == 0),
            place / count,
            0.8**place,
            0.7 ** (count - 1 - place),
            np.minimum(answers, 2) / 2,
        ]
    )


def _first_unit(codes: Whole, unit: Whole) -> Whole:
    """For each token, the unit in which its code first occurs."""
    shift = len(codes).bit_length()
    ordered = np.sort(codes << shift | np.arange(len(codes)))  # a plain sort is far quicker than a stable one
    places = ordered & (2**shift - 1)
    is_first = np.append(True, np.diff(ordered >> shift) != 0)
    first = np.empty_like(unit)
    first[places] = unit[places[is_first]][np.cumsum(is_first) - 1]
    return first


def in_context(chances: Floats, forms: Floats) -> Floats:
    """Each unit's chances by wording alone, beside those of its neighbours and fading averages of both sides."""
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
