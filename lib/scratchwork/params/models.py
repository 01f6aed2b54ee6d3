"""One entry of `models`."""

import json
import os
import re
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, NonNegativeFloat, PositiveInt, model_validator

from scratchwork.params.base import Name, Spec
from scratchwork.params.conditions import Effort

Api = Literal["openrouter", "openai", "deepseek", "vllm", "llama.cpp", "ollama", "local"]
# Each of these would change the condition, the model or the cap behind the study's back.
SET_BY_THE_STUDY = {
    "model", "models", "route", "provider", "messages", "tools", "tool_choice", "functions", "function_call", "stream",
    "stream_options", "n", "max_tokens", "max_completion_tokens", "temperature", "top_p", "seed", "reasoning_effort",
}  # fmt: skip
# Sampling has its own "tokens" and "keys", such as eos_token, stop_token_ids and prompt_cache_key.
SECRET_NAME = re.compile(
    r'(?i)"(?!([be]os|pad|unk|\w*(start|end|stop))_token"|\w*cache_key")'
    r'[^"]*(token|key|keys|auth|authorization|secret|passw(or)?d|credentials?|cookie|bearer|jwt|signature)"'
    r": (?!true|false|null)"
)
SECRET_VALUE = re.compile(
    r"\b(sk-|hf_|gsk_|ghp_|xai-|AIza|AKIA|eyJ)[\w-]{16}|\b[Bb]earer \S{8}|://[^/\s\"]+:[^/\s\"]+@"
)


def holds_secret(extra_body: object) -> bool:
    """By a field's name, by the look of a value, or by a value that the environment keeps as a key."""
    text = json.dumps(extra_body, default=str, skipkeys=True)
    kept = [value for name, value in os.environ.items() if re.search("(KEY|TOKEN|SECRET|PASSWORD)$", name)]
    return bool(SECRET_NAME.search(text) or SECRET_VALUE.search(text)) or any(len(k) > 11 and k in text for k in kept)


class Prices(Spec):
    """US dollars for a million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat


class ModelSpec(Spec):
    name: Name
    model: Name
    api: Api
    weights: Literal["open", "closed"] | None = None
    permission: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    provider: str | None = None
    prices: Prices | None = None
    same_as: Name | None = None  # whose stored replies it may take over
    conditions: tuple[Name, ...] | None = None  # narrows the study's; empty for a mere recipient or judge

    thinking: Literal["optional", "mandatory", "absent"] = "optional"
    thinking_switch: str | None = Field(default=None, pattern=r"^[A-Za-z_]\w*$")
    effort: Effort = "high"
    lowest_effort: Effort = "low"
    max_tokens: PositiveInt = 16384
    temperature: float | None = Field(default=None, ge=0)
    top_p: float | None = Field(default=None, gt=0, le=1)
    tool_description: str | None = None
    worked_example: bool = False
    text_calls: bool = True
    system_prompt: Name | None = None
    extra_body: dict[str, Any] = {}
    context: PositiveInt = 8192  # on a server of the user's own it counts only if given

    # For `api: local` alone.
    revision: str | None = None
    quantization: Literal["Q4_0", "Q8_0", "F16"] = "Q8_0"
    chat_template: Literal["chatml-tools", "smollm3", "own"] | None = None
    threads: PositiveInt | None = None
    slots: PositiveInt = 1

    @property
    def closed(self) -> bool:
        """Where `weights` is left out, a hosted model counts as closed unless its service has open ones only."""
        return self.weights == "closed" if self.weights else self.api in ("openai", "openrouter")

    @property
    def is_gguf(self) -> bool:
        return self.model.lower().endswith(".gguf")

    @property
    def may_be_forced(self) -> bool:
        return not self.closed or bool((self.permission or "").strip())

    @model_validator(mode="after")
    def _check_fields(self) -> Self:
        if self.thinking_switch and self.api not in ("vllm", "llama.cpp", "local"):
            raise ValueError("thinking_switch names a chat template's variable, so it is for vllm, llama.cpp and local")
        if taken := sorted(SET_BY_THE_STUDY & set(self.extra_body)):
            raise ValueError(f"extra_body cannot set '{taken[0]}', which comes from the model's keys and the condition")
        if holds_secret(self.extra_body):
            raise ValueError("extra_body is written to the journal, so it may hold no key; use api_key_env")
        # Params are copied into the run folder, so they must not be able to hold a key.
        if self.api_key_env and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", self.api_key_env):
            raise ValueError("api_key_env takes the name of an environment variable in capitals, never the key itself")
        if self.base_url:
            address = urlsplit(self.base_url)
            if address.scheme not in ("http", "https") or not address.hostname:
                raise ValueError("base_url must start with http:// or https:// and name a host")
            if address.username or address.password or address.query:
                raise ValueError("base_url may hold no login and no query; name the key's variable in api_key_env")
        return self
