"""What calls cost, and the cap on a whole run, which counts the calls in flight."""

import json
import math
import threading
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from scratchwork.collect.dialects import DIALECTS
from scratchwork.collect.journal import Entry
from scratchwork.collect.outcomes import may_be_billed
from scratchwork.collect.replies import read_usage
from scratchwork.collect.requests import OFF, Request
from scratchwork.params import ModelSpec, Prices
from scratchwork.records import StudyError
from scratchwork.traces.tables import at_path

# Text runs to three or four bytes a token. A bound on spending assumes the worse.
BYTES_PER_TOKEN_AT_WORST = 2
MOST_CALLS_OF_UNKNOWN_COST = 3
FREE = Prices(input=0, output=0)


def price(prices: Prices, input_tokens: float, output_tokens: float) -> float:
    return (prices.input * input_tokens + prices.output * output_tokens) / 1e6


def cost_of(entry: Entry, prices: Prices | None) -> float | None:
    """The server's own figure, else tokens at the prices in params, else what was reckoned when the call was made."""
    usage = read_usage(entry["reply"])
    at_prices = None
    if prices and usage.input is not None and usage.output is not None:
        at_prices = price(prices, usage.input, usage.output)
    # With the user's own provider key, OpenRouter's `cost` is only its fee, and the provider bills the rest.
    upstream = at_path(entry["reply"], "usage.cost_details.upstream_inference_cost")
    upstream = upstream if isinstance(upstream, int | float) and upstream > 0 else 0
    own_key = at_path(entry["reply"], "usage.is_byok")
    if own_key or own_key is None and upstream > 2 * (usage.cost_usd or 0):
        charge = upstream or at_prices
        return (usage.cost_usd or 0) + charge if charge is not None else entry.get("cost_usd") or None
    return next((cost for cost in (usage.cost_usd, at_prices) if cost is not None), entry.get("cost_usd"))


def reckon(entry: Entry, prices: Prices | None) -> float | None:
    """A call whose final count never came is booked at its worst case."""
    reply, cost = entry["reply"], cost_of(entry, prices)
    counted = reply.get("finish_reason") and cost_of({"reply": reply}, prices) is not None
    if prices and not counted and may_be_billed(reply):
        return max(cost or 0, price(prices, _tokens_at_worst(entry.get("request")), _most_written(entry)))
    return cost


def _most_written(entry: Entry) -> float:
    """A model may think unseen, and may write on after its call is given up."""
    reply, asked = entry["reply"], entry.get("request", {})
    size, cap = _tokens_at_worst(list(reply["message"].values())), asked.get("max_tokens") or 1
    if reply.get("overrun"):
        return max(size, cap)
    return min(size, cap) if reply.get("finish_reason") and asked.get("thinking") == OFF else cap


def spent(entries: Iterable[Entry], models: Iterable[ModelSpec]) -> float:
    return Budget(None, list(entries), models, {}).spent


def check_cap(cap: float | None, model: ModelSpec) -> None:
    if cap is not None and not model.prices and DIALECTS[model.api].never_reports_cost:
        raise _unenforceable(model)


@dataclass
class _Seen:
    """What the server has reported for a model that has no prices."""

    priced: bool = False
    dearest_call: float = 0
    token_price: float = math.inf  # the lowest is the nearest to that of output, as a call's cost includes its prompt
    owed: list[float] = field(default_factory=list)  # the tokens of calls that came with no cost before any with one

    def worst(self, tokens: float) -> float:
        return self.dearest_call + self.token_price * tokens if self.dearest_call else 0


class Budget:
    """A call starts only when its worst case fits beside what is spent and what is in flight."""

    def __init__(
        self,
        cap: float | None,
        earlier: Sequence[Entry],
        models: Iterable[ModelSpec],
        prices: Mapping[str, Prices | None],
    ) -> None:
        self.cap, self.spent, self._prices = cap, 0.0, prices
        self._held: dict[str, float] = {}
        self._seen: dict[str, _Seen] = defaultdict(_Seen)
        self._unknown_costs: Counter[str] = Counter()
        self._changed = threading.Condition()
        given = {model.name: model.prices for model in models}
        for entry in earlier:
            book = self._learn if entry.get("replayed") else self._charge
            book(entry, reckon(entry, given.get(entry["model"])))

    def reserve(self, request: Request) -> None:
        if self.cap is None or self._prices.get(request.model.name) == FREE:
            return
        with self._changed:
            while True:
                if self._unknown_costs[request.model.name] >= MOST_CALLS_OF_UNKNOWN_COST:
                    raise _unenforceable(request.model)
                worst, least = self._bounds(request)
                if self._held and self.spent + sum(self._held.values()) + worst > self.cap:
                    self._changed.wait()
                elif self.spent + least > self.cap or self.spent >= self.cap:
                    raise StudyError(
                        f"Stopped at max_cost_usd: ${self.spent:.4g} of ${self.cap:g} is spent, and the next call "
                        f"could cost ${least:.4g}.\nEvery reply is kept. Raise the cap and run again to resume."
                    )
                else:
                    self._held[request.key] = worst
                    return

    def settle(self, request: Request, entry: Entry | None) -> None:
        with self._changed:
            self._held.pop(request.key, None)
            if entry and not self._charge(entry, entry["cost_usd"]):
                whole = entry["reply"].get("finish_reason") and not entry["reply"].keys() & {"error", "broken"}
                self._unknown_costs[request.model.name] += MOST_CALLS_OF_UNKNOWN_COST if whole else 1
            self._changed.notify_all()

    def _charge(self, entry: Entry, cost: float | None) -> bool:
        """A call with no cost is booked at its worst case by the costs so far. False while there are none."""
        self.spent += cost or 0
        seen = self._learn(entry, cost)
        if unknown := cost is None and may_be_billed(entry["reply"]):
            seen.owed.append(_most_written(entry))
        if seen.priced:
            self.spent += sum(map(seen.worst, seen.owed))
            seen.owed.clear()
        return not (unknown and seen.owed)

    def _learn(self, entry: Entry, cost: float | None) -> _Seen:
        seen, reply = self._seen[entry["model"]], entry["reply"]
        seen.priced |= cost is not None and bool(reply["message"] and reply.get("usage"))
        if cost and reply.get("usage"):
            seen.dearest_call = max(seen.dearest_call, cost)
            seen.token_price = min(seen.token_price, cost / (read_usage(reply).output or 1))
        return seen

    def _bounds(self, request: Request) -> tuple[float, float]:
        """What to hold for a call beside others, and what must be left for it to run alone."""
        seen, cap = self._seen[request.model.name], request.model.max_tokens
        if prices := self._prices.get(request.model.name):
            worst = max(price(prices, _tokens_at_worst(request.logical), cap), seen.dearest_call)
            return worst, worst
        # With no prices a first call goes alone, and later ones are bounded by the costs reported so far.
        return seen.worst(cap) or math.inf, seen.dearest_call


def _tokens_at_worst(value: object) -> float:
    return len(json.dumps(value)) / BYTES_PER_TOKEN_AT_WORST


def _unenforceable(model: ModelSpec) -> StudyError:
    return StudyError(
        f"max_cost_usd cannot be enforced: '{model.name}' has no prices, and its server reports no cost.\n"
        "Give it `prices: {input: ..., output: ...}` in dollars a million tokens (0 for your own server)."
    )
