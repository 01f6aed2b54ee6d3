"""What an endpoint's free listings say about a model: whether it is there, its prices, and whom to pin."""

import difflib
import re
from typing import Any, NamedTuple
from urllib.parse import urljoin, urlsplit

from scratchwork.collect.design import as_asked, conditions_of
from scratchwork.collect.endpoint import Endpoint
from scratchwork.collect.journal import Journal
from scratchwork.collect.prompts import SCRATCHPAD, scratchpad
from scratchwork.collect.requests import identity
from scratchwork.params import ModelSpec, Params, Prices
from scratchwork.records import StudyError

PROMPT_ROOM = 512  # tokens for a problem and its instruction
TIER = re.compile(r"/(flex|priority|fast|ultrafast)$")  # OpenRouter uses these only when asked, at other prices


class Listed(NamedTuple):
    found: bool | None  # None where the server has no list, or serves its one model under any name
    similar: list[str]
    prices: Prices | None = None
    pin: str | None = None
    context: int | None = None
    can_force: bool = True
    must_think: bool = False
    has_list: bool = True
    hides_tools: bool = False
    holds_to_one_call: bool = False


def look_up(endpoint: Endpoint, model: ModelSpec, earlier_pin: str | None, params: Params) -> Listed:
    """Raises StudyError if the endpoint is unreachable, refuses the key, or could answer no call."""
    listing = endpoint.listing()
    if listing is None:
        _check_address(endpoint, model)
    models = {item["id"]: item for item in _items(listing) if isinstance(item.get("id"), str)}
    listed = models.get(model.model) or models.get(f"{model.model}:latest")
    found = None if not models or model.api == "llama.cpp" else listed is not None
    similar = difflib.get_close_matches(model.model, list(models), n=3) if found is False else []
    about = Listed(found, similar, model.prices, has_list=listing is not None)
    if model.api == "openrouter":
        about = _with_host(about, endpoint, model, listed or {}, earlier_pin, params)
    if params.max_cost_usd is not None and not about.prices:
        raise StudyError(
            f"max_cost_usd cannot be enforced: '{model.name}' has no prices.\n"
            "Give it `prices: {input: ..., output: ...}` in dollars a million tokens (0 for your own server)."
        )
    # Before 0.36, vLLM would write every call and return the first alone.
    version = re.findall(r"\d{1,9}", str(endpoint.probe("/version")[1].get("version"))) if model.api == "vllm" else []
    return about._replace(
        context=about.context or count_in(listed, "max_model_len"),
        hides_tools=model.api == "llama.cpp" and hides_tools(endpoint, model),
        holds_to_one_call=[*map(int, version)] >= [0, 36],
    )


def hides_tools(endpoint: Endpoint, model: ModelSpec) -> bool:
    """llama.cpp's word on its template is checked against a prompt, since it overlooks some ways to list a tool."""
    abilities = endpoint.probe("/props")[1].get("chat_template_caps")
    if not isinstance(abilities, dict) or abilities.get("supports_tools") is not False:
        return False
    asked = {"messages": [{"role": "user", "content": "?"}], "tools": [scratchpad(model)]}
    return SCRATCHPAD.name not in str(endpoint.probe("/apply-template", asked)[1].get("prompt"))


def earlier_pin(journal: Journal, model: ModelSpec) -> str | None:
    """A provider that was chosen for the user stays the choice for the rest of the run, once it has answered."""
    own = (entry for entry in reversed(journal.entries) if entry.get("pin_for") == model.model)
    return next((entry.get("pin") for entry in own if entry["reply"]["message"]), None)


def largest_cap(model: ModelSpec, params: Params) -> int:
    """A condition may have a cap of its own."""
    if model.name not in (each.name for each in params.models):
        return model.max_tokens
    own = params.model_named(model.name)
    caps = [as_asked(own, condition).max_tokens for condition in conditions_of(own, params)]
    return max([*caps, own.max_tokens] if own.name in params.helper_names or not caps else caps)


def loaded_context(endpoint: Endpoint, model: ModelSpec) -> int | None:
    """Ollama's context, which it tells only while the model is loaded."""
    loaded = _items(endpoint.probe("/api/ps")[1].get("models"))
    mine = (each for each in loaded if each.get("name") in (model.model, f"{model.model}:latest"))
    return count_in(next(mine, None), "context_length")


def count_in(item: Any, name: str) -> int | None:
    value = item.get(name) if isinstance(item, dict) else None
    return value if isinstance(value, int) and value > 0 else None


def _check_address(endpoint: Endpoint, model: ModelSpec) -> None:
    """A server without a list may still answer calls, so only a list at a nearby path shows the address wrong."""
    path = urlsplit(endpoint.base_url).path.rstrip("/")
    if model.api == "deepseek" and path == "/beta":
        return
    stem = re.sub(r"(/(api|v1|models|chat|completions))+$", "", path)
    for nearby in dict.fromkeys([f"{stem}/v1", f"{stem}/api/v1", stem if path.endswith("/chat/completions") else path]):
        if nearby != path and isinstance(endpoint.probe(f"{nearby}/models")[1].get("data"), list):
            if endpoint.probe(f"{path}/chat/completions")[0] == 405:  # it is there, and wants a POST
                return
            raise StudyError(
                f"{endpoint.base_url}, the base_url of '{model.name}', is not where that server takes calls.\n"
                f"Set `base_url: {urljoin(endpoint.base_url, nearby or '/')}`."
            )


def _with_host(
    about: Listed, endpoint: Endpoint, model: ModelSpec, listed: dict[str, Any], pin: str | None, params: Params
) -> Listed:
    """One host must serve every condition and every variant of the model."""
    details = endpoint.listing(f"/models/{model.model}/endpoints")
    hosts = _items(details.get("endpoints") if isinstance(details, dict) else None)
    pin = model.provider or pin
    hosts = [host for host in hosts if isinstance(host.get("tag"), str) and _is_eligible(host, pin)]
    kin = [each for each in params.models if identity(each) == identity(model)] or [model]
    cap = max(largest_cap(each, params) for each in kin)
    usable = [host for host in hosts if not _lack(host, kin, cap)]
    if hosts and not usable:
        lacks = "; ".join(f"{host['tag']} {_lack(host, kin, cap)}" for host in hosts[:4])
        whom = f"The provider {pin} cannot" if pin else "No provider on OpenRouter can"
        raise StudyError(f"{whom} serve '{model.name}': {lacks}.\nChange that setting, or the model's `provider`.")
    needed = 2 * cap + PROMPT_ROOM  # the second call of `forced` holds the first one's trace
    usable.sort(key=lambda host: (not _can_force(host), -min(count_in(host, "context_length") or needed, needed)))
    host = usable[0] if usable else {}
    reasoning = listed.get("reasoning")
    return about._replace(
        prices=model.prices or _prices(host or listed),
        pin=pin or host.get("tag"),
        context=count_in(host, "context_length"),
        can_force=_can_force(host),
        must_think=isinstance(reasoning, dict) and reasoning.get("mandatory") is True,
    )


def _is_eligible(host: dict[str, Any], pin: str | None) -> bool:
    """A provider's bare name covers its regions and variants, but no service tier."""
    is_tier = host.get("service_tier") not in (None, "default") or TIER.search(host["tag"])
    return pin == host["tag"] or not is_tier and pin in (None, host["tag"].split("/")[0])


def _lack(host: dict[str, Any], kin: list[ModelSpec], cap: int) -> str:
    """Why it would turn calls down whatever their condition."""
    if (most := count_in(host, "max_completion_tokens")) and most < cap:
        return f"writes at most {most:,} tokens, under max_tokens: {cap}"
    if (context := count_in(host, "context_length")) and context <= cap:
        return f"has a context of {context:,} tokens, too few for max_tokens: {cap}"
    if not _takes(host, "reasoning") and any(model.thinking != "absent" for model in kin):
        return "has no switch for thinking, which `thinking: absent` would do without"
    asked = (name for name in ("temperature", "top_p") if any(getattr(model, name) is not None for model in kin))
    return next((f"takes no {name}" for name in asked if not _takes(host, name)), "")


def _can_force(host: dict[str, Any]) -> bool:
    choices = host.get("supports_tool_choice")
    named = not isinstance(choices, dict) or choices.get("function") is not False
    return named and _takes(host, "tools") and _takes(host, "tool_choice")


def _takes(host: dict[str, Any], parameter: str) -> bool:
    return parameter in (host.get("supported_parameters") or [parameter])


def _items(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _prices(item: dict[str, Any]) -> Prices | None:
    """Listed as text, in dollars for a single token."""
    try:
        return Prices(input=float(item["pricing"]["prompt"]) * 1e6, output=float(item["pricing"]["completion"]) * 1e6)
    except (KeyError, TypeError, ValueError):
        return None
