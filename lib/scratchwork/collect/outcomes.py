"""What a call came to. Derived from the raw record each time, so a mended rule repeats no call."""

import json
import re
from typing import Any, Literal, NamedTuple

from scratchwork.collect.replies import Reply, has_thought

Kind = Literal[
    "answered",
    "truncated",
    "refused",
    "must_think",  # the model's thinking cannot be switched off
    "unsupported",
    "rejected",  # sending it again at once would not help
    "transient",
    "crowded",  # too much is in flight for the balance
    "fatal",  # no other call can succeed either
]
FINAL: tuple[Kind, ...] = ("answered", "truncated", "refused", "must_think")

REFUSAL = re.compile(
    r"refusal|content_policy|content_filter|reasoning_extraction|invalid_prompt|moderation|guardrail|flagged"
    r"|content exists risk|usage polic"
)
NO_BALANCE = re.compile(r"insufficient_quota|credit_balance_exhausted|_spend_limit_exceeded|payment_required")
MUST_THINK = re.compile(
    r"(reasoning|thinking) is mandatory|(reasoning|thinking).{0,40}cannot be (disabled|turned off)"
    r"|reasoning.effort.{0,40}(not support|unsupported).{0,20}none"
)
NO_SUCH_MODEL = re.compile(r"model_not_found|not a valid model|model not exist|model \S+ (not found|does not exist)")
CANNOT_DO = re.compile(
    r"tool.choice|tool.call.parser|no endpoints found|--jinja"
    r"|(tools?|thinking|reasoning).{0,80}(not supported|unsupported)"
    r"|(not support|unsupported|unrecognized).{0,80}(tools?|thinking|reasoning)"
)
TRANSIENT_TYPES = (
    "timeout",
    "server",
    "unmapped",
    "provider_unavailable",
    "provider_overloaded",
    "rate_limit_exceeded",
)
BROKEN_FINISHES = ("error", "insufficient_system_resource", "aborted", "abort")


class Outcome(NamedTuple):
    kind: Kind
    detail: str = ""


def outcome_of(reply: Reply, max_tokens: int | None = None) -> Outcome:
    """A refusal is looked for first, since it can look like an empty reply that deserves another try."""
    message, finish = reply["message"], reply.get("finish_reason")
    if message.get("refusal") or {finish, reply.get("native_finish_reason")} & {"content_filter", "refusal"}:
        return Outcome("refused", message.get("refusal") or "the provider refused")
    if reply.get("error") or reply.get("http_status"):
        return _error_outcome(reply)
    if finish in BROKEN_FINISHES:
        return Outcome("transient", f"the reply ended with '{finish}'")
    if not finish:
        return Outcome("transient", reply.get("broken") or "the reply ended early")
    used = reply["usage"].get("completion_tokens") if isinstance(reply.get("usage"), dict) else None
    if finish == "length" or max_tokens and isinstance(used, int) and used >= max_tokens:
        return Outcome("truncated", "the token cap was reached")
    if not message.get("content", "").strip() and not message.get("tool_calls"):
        return Outcome("transient", "reasoning came, but no reply" if has_thought(reply) else "the reply was empty")
    return Outcome("answered")


def error_fields(reply: Reply) -> dict[str, Any]:
    """An error's fields in one flat dict, from whichever of the known shapes it has."""
    error = reply.get("error") or {}
    if not isinstance(error, dict):
        return {"message": str(error)}
    nested = [error[name] for name in ("availability", "metadata") if isinstance(error.get(name), dict)]
    return {name: value for part in (*nested, error) for name, value in part.items() if value is not None}


def _error_outcome(reply: Reply) -> Outcome:
    fields = error_fields(reply)
    codes = (reply.get("http_status"), fields.get("http_status"), fields.get("code"))
    status = next((int(str(code)) for code in codes if str(code).isdigit()), None)
    words = json.dumps(reply.get("error")).lower()
    said = " ".join(str(fields.get("message") or fields.get("error_type") or "no message").split())[:300]
    return Outcome(_error_kind(status, fields, words), f"HTTP {status}: {said}" if status else said)


def _error_kind(status: int | None, fields: dict[str, Any], words: str) -> Kind:
    error_type = fields.get("error_type")
    passing = status in (408, 409, 429) or (status or 0) >= 500
    if error_type in ("refusal", "content_policy_violation") or not passing and REFUSAL.search(words):
        return "refused"
    if error_type == "max_tokens_exceeded":
        return "truncated"
    if "in_flight_budget_exhausted" in words:
        return "crowded"
    if status in (401, 402, 403) or NO_BALANCE.search(words):
        return "fatal"
    if passing or fields.get("retryable") is True or error_type in TRANSIENT_TYPES:
        return "transient"
    if MUST_THINK.search(words):
        return "must_think"
    if NO_SUCH_MODEL.search(words):
        return "fatal"
    if CANNOT_DO.search(words):
        return "unsupported"
    return "rejected" if status or error_type else "transient"
