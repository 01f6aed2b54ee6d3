"""What calls cost, and the cap on a whole run, which counts the calls in flight."""

import json
import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from scratchwork.collect.dialects import DIALECTS
from scratchwork.collect.journal import Entry
from scratchwork.collect.replies import Reply, read_usage
from scratchwork.collect.requests import Request
from scratchwork.params import ModelSpec, Prices
from scratchwork.records import StudyError

# Text runs to three or four bytes a token. A bound on spending assumes the worse.
BYTES_PER_TOKEN_AT_WORST = 2
FREE = Prices(input=0, output=0)


def price(prices: Prices, input_tokens: float, output_tokens: float) -> float:
    return (prices.input * input_tokens + prices.output * output_tokens) / 1e6


def cost_of(entry: Entry, prices: Prices | None) -> float | None:
    """The server's own figure, else tokens at the prices in params, else what was reckoned when the call was made."""
    usage = read_usage(entry["reply"])
    if usage.cost_usd is not None:
        return usage.cost_usd
    if prices and usage.input is not None and usage.output is not None:
        return price(prices, usage.input, usage.output)
    return entry.get("cost_usd")


def reckon(request: Request, reply: Reply, prices: Prices | None) -> float | None:
    """A reply without usage, such as a broken stream, may still be billed: it is reckoned by its size."""
    cost = cost_of({"reply": reply}, prices)
    if cost is None and prices and reply["message"]:
        return price(prices, _tokens_at_worst(request.messages), _tokens_at_worst(reply["message"]))
    return cost


def spent(entries: Iterable[Entry], models: Iterable[ModelSpec]) -> float:
    prices = {model.name: model.prices for model in models}
    return sum(cost_of(entry, prices.get(entry["model"])) or 0 for entry in entries if not entry.get("replayed"))


def check_cap(cap: float | None, model: ModelSpec) -> None:
    if cap is not None and not model.prices and DIALECTS[model.api].never_reports_cost:
        raise _unenforceable(model)


@dataclass
class _Seen:
    """What the server has reported for a model that has no prices."""

    dearest_call: float = 0
    dearest_token: float = 0


class Budget:
    """A call starts only when its worst case fits beside what is spent and what is in flight."""

    def __init__(
        self,
        cap: float | None,
        earlier: Sequence[Entry],
        models: Iterable[ModelSpec],
        prices: Mapping[str, Prices | None],
    ) -> None:
        self.cap, self.spent, self._prices = cap, spent(earlier, models), prices
        self._held: dict[str, float] = {}
        self._seen: dict[str, _Seen] = {}
        self._unpriced: set[str] = set()
        self._changed = threading.Condition()
        for entry in earlier:
            self._learn(entry["model"], entry["reply"], entry.get("cost_usd"))

    def reserve(self, request: Request) -> None:
        if self.cap is None or self._prices.get(request.model.name) == FREE:
            return
        with self._changed:
            while True:
                if request.model.name in self._unpriced:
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

    def settle(self, request: Request, reply: Reply | None, cost: float | None) -> None:
        with self._changed:
            self._held.pop(request.key, None)
            self.spent += cost or 0
            if reply:
                self._learn(request.model.name, reply, cost)
            if cost is None and reply and reply.get("finish_reason") and reply["message"] and "error" not in reply:
                self._unpriced.add(request.model.name)
            self._changed.notify_all()

    def _learn(self, model: str, reply: Reply, cost: float | None) -> None:
        if cost:
            seen = self._seen.setdefault(model, _Seen())
            seen.dearest_call = max(seen.dearest_call, cost)
            seen.dearest_token = max(seen.dearest_token, cost / (read_usage(reply).output or 1))

    def _bounds(self, request: Request) -> tuple[float, float]:
        """What to hold for a call beside others, and what must be left for it to run alone."""
        seen = self._seen.get(request.model.name)
        dearest = seen.dearest_call if seen else 0
        if prices := self._prices.get(request.model.name):
            worst = max(price(prices, _tokens_at_worst(request.logical), request.model.max_tokens), dearest)
            return worst, worst
        # With no prices a first call goes alone, and later ones are bounded by the costs reported so far.
        return seen.dearest_token * request.model.max_tokens if seen else float("inf"), dearest


def _tokens_at_worst(value: object) -> float:
    return len(json.dumps(value)) / BYTES_PER_TOKEN_AT_WORST


def _unenforceable(model: ModelSpec) -> StudyError:
    return StudyError(
        f"max_cost_usd cannot be enforced: '{model.name}' has no prices, and its server reports no cost.\n"
        "Give it `prices: {input: ..., output: ...}` in dollars a million tokens (0 for your own server)."
    )
