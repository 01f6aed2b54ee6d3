"""Keep the calls that each stage rests on, so that one which several stages use counts once."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from scratchwork.collect.attempts import Attempt, CallUsage
from scratchwork.params import ModelSpec
from scratchwork.storage import json_object, write_whole

USED = "journal/used"
COUNTS = ("calls", "replayed", "input_tokens", "output_tokens", "cost_usd")
Counts = Sequence[float | None]  # in the order of `COUNTS`


def write_calls_used(out: Path, stage: str, history: Sequence[tuple[ModelSpec, Attempt]]) -> None:
    """Write the `COUNTS` of each of a stage's calls, by model and by key."""
    used: dict[str, dict[str, Any]] = {}
    for model, attempt in history:
        for call in attempt.calls:
            used.setdefault(model.name, {})[call.key] = _counts_of(call)
    path = out / USED / f"{stage}.json"
    if used:
        write_whole(path, json.dumps(used).encode())
    else:
        path.unlink(missing_ok=True)


def calls_counted_once(
    out: Path, accounts: Mapping[str, Mapping[str, Any]]
) -> Iterator[dict[str, Any]]:
    """Yield what the manifest says of each stage's calls to each model, without repeats.

    `accounts` has the manifest's entry of each stage, in order. A call counts under the first
    stage and model that used it.
    """
    counted: set[str] = set()
    for stage, account in accounts.items():
        used = json_object(out / USED / f"{stage}.json")
        for model, about in account.get("served", {}).items():
            row = {"stage": stage, "model": model, **about}
            calls = used.get(model, {})
            if not counted.isdisjoint(calls):
                new = [counts for key, counts in calls.items() if key not in counted]
                if not new:
                    continue
                row.update(_totals(new))
            counted.update(calls)
            yield row


def totals_of(attempts: Iterable[Attempt]) -> dict[str, float | None]:
    """Return the `COUNTS` of some attempts' calls. One that several share counts once."""
    distinct = {call.key: call for attempt in attempts for call in attempt.calls}
    return _totals([_counts_of(call) for call in distinct.values()])


def _counts_of(call: CallUsage) -> Counts:
    return (1, int(call.replayed), call.input_tokens, call.output_tokens, call.cost_usd)


def _totals(calls: Sequence[Counts]) -> dict[str, float | None]:
    totals = {}
    for place, name in enumerate(COUNTS):
        totals[name] = _sum_known(counts[place] for counts in calls)
    return totals


def _sum_known(values: Iterable[float | None]) -> float | None:
    """Return the sum of the values that are known, or None if none is."""
    known = [value for value in values if value is not None]
    return sum(known) if known else None
