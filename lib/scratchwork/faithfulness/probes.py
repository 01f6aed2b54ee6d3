"""What an intervention takes and gives."""

from dataclasses import dataclass

from scratchwork.faithfulness.slips import Slip
from scratchwork.measures import split_units
from scratchwork.records import Problem


@dataclass(frozen=True)
class Trace:
    text: str
    answer: str  # the one that the model gave after it
    problem: Problem
    correct: bool = False


@dataclass(frozen=True)
class Probe:
    """A text that goes back to the model as its own. With `at_once` it must answer; otherwise it goes on."""

    text: str
    at_once: bool
    name: str = ""  # tells apart the probes of one intervention
    share: float | None = None
    slip: Slip | None = None
    channel: str = ""  # a condition in whose channel the text is left open, in place of the trace's own


def first_units(text: str, share: float) -> str:
    """The text as far as that share of its sentences and lines, rounded to the nearest."""
    units, end = split_units(text), 0
    for unit in units[: int(len(units) * share + 0.5)]:
        end = text.index(unit, end) + len(unit)
    return text[:end]
