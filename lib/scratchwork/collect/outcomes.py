"""Say what a call came to.

That is derived from the raw record each time, so fixing a rule repeats no call.
"""

from typing import Literal, NamedTuple

from scratchwork.collect import server_errors
from scratchwork.collect.journal import Reply
from scratchwork.collect.replies import has_thought, read_usage, reasoning_text
from scratchwork.collect.reply_quirks import ANSWER
from scratchwork.collect.server_errors import (
    error_fields,
    error_message,
    error_status,
    error_words,
    is_refusal,
)

Kind = Literal[
    "answered",
    "truncated",
    "refused",
    "must_think",  # the model's thinking cannot be switched off
    "unsupported",
    "too_long",  # the prompt, or the prompt and the token cap, do not fit the context
    "rejected",  # sending it again at once would not help
    "transient",
    "crowded",  # too much is in flight for the balance
    "fatal",  # no other call can succeed either
]
# A stored call with one of these outcomes is not made again.
FINAL: tuple[Kind, ...] = ("answered", "truncated", "refused", "must_think")

UNREACHABLE = "no connection"
AT_THE_CAP = "the token cap was reached"
OUT_OF_ROOM = (
    "the server ended the reply short of max_tokens, so its context or its own cap is too small"
)
OVERRUN = "the server sent far more than max_tokens allows, and was cut off"

# OpenRouter's `error_type`, where it settles the matter.
# Its other values leave room for the message to say more.
KIND_OF_ERROR_TYPE: dict[str, Kind] = {
    "refusal": "refused",
    "content_policy_violation": "refused",
    "max_tokens_exceeded": "truncated",
    "context_length_exceeded": "too_long",
    "authentication": "fatal",
    "payment_required": "fatal",
    "token_limit_exceeded": "fatal",  # this is a budget
    "timeout": "transient",
    "server": "transient",
    "unmapped": "transient",
    "rate_limit_exceeded": "transient",
    "provider_unavailable": "transient",
    "provider_overloaded": "transient",
}
BROKEN_FINISHES = ("error", "insufficient_system_resource", "aborted", "abort")
ENDING_CHARS = 300  # an answer this near to the end of a thought is its conclusion
NEARLY_THE_CAP = 0.95  # a reply that is cut off before this share of the cap ran out of room
# A model that writes nothing still spends a token or two on white space and on ending its turn.
# An empty reply of more tokens than this has lost its text on the way.
MOST_TOKENS_OF_SILENCE = 3


class Outcome(NamedTuple):
    """What a call came to, and the reason in words."""

    kind: Kind
    detail: str = ""


def outcome_of(reply: Reply, max_tokens: int | None = None) -> Outcome:
    """Return what a call came to, given the token cap that it asked for."""
    message = reply["message"]
    finish = reply.get("finish_reason")

    # A refusal comes first, since it can look like an empty reply that deserves another try.
    reasons = (finish, reply.get("native_finish_reason"))
    if message.get("refusal") or "content_filter" in reasons or "refusal" in reasons:
        return Outcome("refused", message.get("refusal") or "the provider refused")
    if reply.get("error") or reply.get("http_status"):
        return _error_outcome(reply)
    if reply.get("overrun"):
        return Outcome("truncated" if message else "rejected", OVERRUN)
    if finish in BROKEN_FINISHES:
        return Outcome("transient", f"the reply ended with '{finish}'")
    if not finish:
        return Outcome("transient", reply.get("broken") or "the reply ended early")

    truncation = _truncation(reply, max_tokens)
    if truncation:
        return Outcome("truncated", truncation)
    if message.get("content", "").strip() or message.get("tool_calls"):
        return Outcome("answered")
    return _textless_outcome(reply)


def may_be_billed(reply: Reply) -> bool:
    """Return whether a call may have been charged for.

    Only a call that never arrived, or was turned down before any text, is surely free.
    """
    if reply["message"]:
        return True
    if error_status(reply) in (408, 504, 524) or error_fields(reply).get("error_type") == "timeout":
        return True
    turned_down = reply.get("error") or reply.get("http_status")
    never_arrived = reply.get("broken") == UNREACHABLE
    return not (turned_down or never_arrived)


def remedy(reply: Reply) -> str:
    """Return what the user can do about a fatal outcome."""
    words = error_words(reply)
    if server_errors.ACCOUNT_POLICY.search(words):
        return "That is a setting of your account: change it, or name a `provider` that it allows"
    if server_errors.NO_SUCH_MODEL.search(words):
        return "Check the model id or its `provider`"
    if error_status(reply) in (404, 405):
        return "Check `base_url`, which usually ends in /v1, or the model id"
    return "Check the API key and the account's balance"


def _truncation(reply: Reply, max_tokens: int | None) -> str | None:
    """Return what cut a reply short, or None if nothing did."""
    written = read_usage(reply).output
    cap = reply.get("fitted_cap") or max_tokens
    reached_cap = cap and written and written >= cap
    if reply["finish_reason"] != "length" and not reached_cap:
        return None

    ended_early = max_tokens and written and written < NEARLY_THE_CAP * max_tokens
    if "fitted_cap" in reply or ended_early:
        return OUT_OF_ROOM
    return AT_THE_CAP


def _textless_outcome(reply: Reply) -> Outcome:
    """Return the outcome of a whole reply that has neither text nor a call."""
    thought = reasoning_text(reply)
    # A server's reasoning parser takes all text for thinking until a closing tag comes.
    # OpenRouter's details may be a mere summary, so there only an answer shows that it is whole.
    is_all_it_wrote = thought and not reply["message"].get("reasoning_details")
    ends_on_answer = ANSWER.search(thought[-ENDING_CHARS:])
    if reply["finish_reason"] == "stop" and (is_all_it_wrote or ends_on_answer):
        return Outcome("answered")  # the model ended its turn without closing its thought
    if has_thought(reply):
        return Outcome("transient", "reasoning came, but no reply")

    written = read_usage(reply).output or 0
    if reply["finish_reason"] == "stop" and 0 < written <= MOST_TOKENS_OF_SILENCE:
        # The model chose to write nothing. Another try would favour the draws that give an answer.
        return Outcome("answered")
    return Outcome("transient", "the reply was empty")


def _error_outcome(reply: Reply) -> Outcome:
    kind = _error_kind(reply)
    detail = error_message(reply)
    if kind == "too_long":
        detail = f"the context is too small ({detail}). Give the server a longer one"
    return Outcome(kind, detail)


def _error_kind(reply: Reply) -> Kind:
    """Classify an error by the first rule that fits it."""
    status = error_status(reply)
    fields = error_fields(reply)
    words = error_words(reply)
    error_type = str(fields.get("error_type") or "")
    is_servers_own = status is not None and status >= 500
    is_transient = status in (408, 409, 429) or is_servers_own or fields.get("retryable") is True

    if server_errors.IN_FLIGHT.search(words):
        return "crowded"
    if server_errors.NO_BALANCE.search(words):
        return "fatal"
    if status != 429 and server_errors.ACCOUNT_POLICY.search(words):
        return "fatal"
    if error_type in KIND_OF_ERROR_TYPE:
        return KIND_OF_ERROR_TYPE[error_type]
    if not is_transient and is_refusal(reply):
        return "refused"
    if status in (401, 402, 403) or error_type == "permission_denied":
        return "fatal"
    if is_transient:
        return "transient"

    if server_errors.MUST_THINK.search(words):
        return "must_think"
    if server_errors.TOO_LONG.search(words):
        return "too_long"
    if server_errors.NO_SUCH_MODEL.search(words):
        return "fatal"
    if server_errors.CANNOT_DO.search(words):
        return "unsupported"
    if status in (404, 405) or error_type == "not_found":
        return "fatal"  # the address or the id is wrong, whatever the prompt
    if status or error_type:
        return "rejected"
    return "transient"
