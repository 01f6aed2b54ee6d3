"""What calls cost, and the cap on a whole run, which counts the calls in flight."""

import json
import threading
from collections import defaultdict
from collections.abc import Iterable

from scratchwork.collect.journal import Entry
from scratchwork.collect.outcomes import may_be_billed
from scratchwork.collect.replies import read_usage
from scratchwork.collect.requests import OFF, Request
from scratchwork.params import ModelSpec, Prices
from scratchwork.records import StudyError
from scratchwork.traces.tables import at_path

# Text runs to three or four bytes a token. A bound on spending assumes the worse.
BYTES_PER_TOKEN_AT_WORST = 2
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


class Budget:
    """A call starts only when its worst case fits beside what is spent and what is in flight."""

    def __init__(self, cap: float | None, earlier: Iterable[Entry], models: Iterable[ModelSpec]) -> None:
        self.cap, self.spent = cap, 0.0
        self._held: dict[str, float] = {}
        self._dearest_call: dict[str, float] = defaultdict(float)  # a server may charge more than its prices say
        self._changed = threading.Condition()
        given = {model.name: model.prices for model in models}
        for entry in earlier:
            self._book(entry, reckon(entry, given.get(entry["model"])) or 0)

    def reserve(self, request: Request, prices: Prices | None) -> None:
        if self.cap is None or prices is None or prices == FREE:
            return
        at_prices = price(prices, _tokens_at_worst(request.logical), request.model.max_tokens)
        with self._changed:
            worst = max(at_prices, self._dearest_call[request.model.name])
            while self._held and self.spent + sum(self._held.values()) + worst > self.cap:
                self._changed.wait()
                worst = max(at_prices, self._dearest_call[request.model.name])
            if self.spent + worst > self.cap:
                raise StudyError(
                    f"Stopped at max_cost_usd: ${self.spent:.4g} of ${self.cap:g} is spent, and the next call "
                    f"could cost ${worst:.4g}.\nEvery reply is kept. Raise the cap and run again to resume."
                )
            self._held[request.key] = worst

    def settle(self, request: Request, entry: Entry | None) -> None:
        with self._changed:
            self._held.pop(request.key, None)
            if entry:
                self._book(entry, entry["cost_usd"] or 0)
            self._changed.notify_all()

    def _book(self, entry: Entry, cost: float) -> None:
        self.spent += 0 if entry.get("replayed") else cost
        if entry["reply"].get("usage"):
            self._dearest_call[entry["model"]] = max(self._dearest_call[entry["model"]], cost)


def _tokens_at_worst(value: object) -> float:
    return len(json.dumps(value)) / BYTES_PER_TOKEN_AT_WORST
