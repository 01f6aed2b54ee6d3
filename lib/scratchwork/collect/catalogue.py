"""What an endpoint's free listings say about a model: whether it is there, its prices, and whom to pin."""

import difflib
from typing import Any, NamedTuple

from scratchwork.collect.endpoint import Endpoint
from scratchwork.params import ModelSpec, Prices


class Listed(NamedTuple):
    found: bool | None  # None where the server has no list, or serves its one model under any name
    similar: list[str]
    prices: Prices | None = None
    pin: str | None = None


def look_up(endpoint: Endpoint, model: ModelSpec, earlier_pin: str | None = None) -> Listed:
    """Raises StudyError if the endpoint is unreachable or refuses the key."""
    models = {item["id"]: item for item in _items(endpoint.listing()) if isinstance(item.get("id"), str)}
    listed = models.get(model.model) or models.get(f"{model.model}:latest")
    found = None if not models or model.api == "llama.cpp" else listed is not None
    similar = difflib.get_close_matches(model.model, list(models), n=3) if found is False else []
    if model.api != "openrouter":
        return Listed(found, similar)

    details = endpoint.listing(f"/models/{model.model}/endpoints")
    hosts = _items(details.get("endpoints") if isinstance(details, dict) else None)
    fitting = (host["tag"] for host in hosts if host.get("tag") and _fits(host, model))
    pin = model.provider or earlier_pin or next(fitting, None)
    host = next((host for host in hosts if pin and pin in (host.get("tag"), str(host.get("tag")).split("/")[0])), None)
    return Listed(found, similar, _prices(host or listed or {}), pin)


def _items(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _fits(host: dict[str, Any], model: ModelSpec) -> bool:
    """One host must serve every condition, so it has to take a named tool choice and the whole token cap."""
    needed = {"tools", "tool_choice"} | ({"reasoning"} if model.thinking != "absent" else set())
    needed |= {name for name in ("temperature", "top_p") if getattr(model, name) is not None}
    return (
        needed <= set(host.get("supported_parameters") or needed)
        and (host.get("supports_tool_choice") or {}).get("function") is not False
        and (host.get("max_completion_tokens") or model.max_tokens) >= model.max_tokens
    )


def _prices(item: dict[str, Any]) -> Prices | None:
    """Listed as text, in dollars for a single token."""
    try:
        return Prices(input=float(item["pricing"]["prompt"]) * 1e6, output=float(item["pricing"]["completion"]) * 1e6)
    except (KeyError, TypeError, ValueError):
        return None
