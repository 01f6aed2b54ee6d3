"""How each kind of server spells a request. All of their differences are in one table."""

from typing import Any, NamedTuple

from scratchwork.collect.prompts import TOOL_NAME, scratchpad
from scratchwork.collect.requests import OFF, Request

NAMED = {"type": "function", "function": {"name": TOOL_NAME}}
EFFORT = "<effort>"  # stands for the model's effort in `on`


class Dialect(NamedTuple):
    base_url: str
    off: dict[str, Any]
    on: dict[str, Any]
    force: Any = NAMED  # None where the server ignores `tool_choice`
    cap: str = "max_tokens"
    pass_back: tuple[str, ...] = ()  # where reasoning goes in a tool loop; the first that can be filled
    key_env: str | None = None
    takes_seed: bool = False
    forces_while_thinking: bool = True
    never_reports_cost: bool = False


_TEMPLATE_OFF = {"chat_template_kwargs": {"enable_thinking": False}}
_TEMPLATE_ON = {"chat_template_kwargs": {"enable_thinking": True}, "reasoning_effort": EFFORT}
_LLAMA_CPP = Dialect(
    "http://127.0.0.1:8080/v1",
    _TEMPLATE_OFF,
    _TEMPLATE_ON,
    force="required",  # a named choice silently becomes "auto"
    pass_back=("reasoning_content",),
    takes_seed=True,
)
DIALECTS = {
    "openrouter": Dialect(
        "https://openrouter.ai/api/v1",
        {"reasoning": {"enabled": False}},
        {"reasoning": {"effort": EFFORT}},
        pass_back=("reasoning_details", "reasoning"),
        key_env="OPENROUTER_API_KEY",
    ),
    "openai": Dialect(
        "https://api.openai.com/v1",
        {"reasoning_effort": "none"},
        {"reasoning_effort": EFFORT},
        cap="max_completion_tokens",
        key_env="OPENAI_API_KEY",
        never_reports_cost=True,
    ),
    "deepseek": Dialect(
        "https://api.deepseek.com",
        {"thinking": {"type": "disabled"}},
        {"thinking": {"type": "enabled"}, "reasoning_effort": EFFORT},
        pass_back=("reasoning_content",),
        key_env="DEEPSEEK_API_KEY",
        forces_while_thinking=False,
        never_reports_cost=True,
    ),
    "vllm": Dialect("http://127.0.0.1:8000/v1", _TEMPLATE_OFF, _TEMPLATE_ON, pass_back=("reasoning",), takes_seed=True),
    "llama.cpp": _LLAMA_CPP,
    "ollama": Dialect(
        "http://127.0.0.1:11434/v1",
        {"reasoning_effort": "none"},
        {"reasoning_effort": EFFORT},
        force=None,
        pass_back=("reasoning",),
        takes_seed=True,
    ),
    "local": _LLAMA_CPP._replace(base_url=""),
}


def obstacle(request: Request) -> str | None:
    """Why this request cannot be sent as it is meant, where that is known without asking."""
    model, dialect = request.model, DIALECTS[request.model.api]
    if request.thinking == OFF and model.thinking == "mandatory":
        return "this model's thinking cannot be switched off"
    if request.thinking != OFF and model.thinking == "absent":
        return "this model has no native thinking"
    if request.tool_choice == "forced" and dialect.force is None:
        return f"{model.api} ignores tool_choice, so a call cannot be forced"
    if request.tool_choice == "forced" and request.thinking != OFF and not dialect.forces_while_thinking:
        return f"{model.api} cannot force a call while the model thinks"
    return None


def wire_body(request: Request, pin: str | None) -> dict[str, Any]:
    model, dialect = request.model, DIALECTS[request.model.api]
    body = {
        "model": model.model,
        "messages": request.messages,
        dialect.cap: model.max_tokens,
        "stream": True,
        "temperature": model.temperature,
        "top_p": model.top_p,
        "seed": request.seed if dialect.takes_seed else None,
    }
    if model.thinking != "absent":
        body |= dialect.off if request.thinking == OFF else _with_effort(dialect.on, request.thinking)
    if request.tool_choice:
        body["tools"] = [scratchpad(model)]
        body["tool_choice"] = dialect.force if request.tool_choice == "forced" else "auto"
    if model.api == "openrouter":
        # Unpinned, requests with tools go to other hosts than those without, which confounds the conditions.
        body["provider"] = {**({"order": [pin]} if pin else {}), "allow_fallbacks": False, "require_parameters": True}
        body["plugins"] = [{"id": "context-compression", "enabled": False}]
    else:
        body["stream_options"] = {"include_usage": True}
    return {name: value for name, value in body.items() if value is not None}


def _with_effort(fields: Any, effort: str) -> Any:
    if isinstance(fields, dict):
        return {name: _with_effort(value, effort) for name, value in fields.items()}
    return effort if fields == EFFORT else fields
