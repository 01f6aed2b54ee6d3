"""Hold the pieces of a text, such as its sentences, without a second copy of it."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Pieces(Sequence[str]):
    """Reads like a list of texts, but holds only where each lies in the whole text.

    As separate strings, the sentences of a study take three times the memory of its traces' file.

    >>> pieces = as_pieces("Add them. That is 7.", ["Add them.", "That is 7."])
    >>> len(pieces), pieces[1], pieces[:1]
    (2, 'That is 7.', ['Add them.'])
    """

    def __init__(self, text: str, starts: NDArray[np.int32], ends: NDArray[np.int32]) -> None:
        self._text = text
        self._starts = starts
        self._ends = ends

    def __len__(self) -> int:
        return len(self._starts)

    def __getitem__(self, place: Any) -> Any:
        if isinstance(place, slice):
            spans = zip(self._starts[place].tolist(), self._ends[place].tolist(), strict=True)
            return [self._text[start:end] for start, end in spans]
        return self._text[self._starts[place] : self._ends[place]]

    def __iter__(self) -> Iterator[str]:
        return iter(self[:])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Pieces | list) and self[:] == other[:]

    def __repr__(self) -> str:
        return repr(self[:])


def as_pieces(text: str, pieces: Sequence[str]) -> Sequence[str]:
    """Return the pieces as `Pieces`, or as they are if the text does not hold them in order."""
    starts = []
    ends = []
    end = 0
    for piece in pieces:
        start = text.find(piece, end)
        if start < 0:
            return pieces
        end = start + len(piece)
        starts.append(start)
        ends.append(end)
    return Pieces(text, np.array(starts, np.int32), np.array(ends, np.int32))
