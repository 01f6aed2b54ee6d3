"""Chat turns and content blocks, in the spellings of the common APIs and data sets."""

from collections.abc import Iterator
from typing import Any, NamedTuple, TypeGuard

from scratchwork.formats import column_key
from scratchwork.traces.thinking import paragraphs, split_thinking, thinking_and_reply

ASKING = ("user", "human", "prompter")
INSTRUCTING = ("system", "developer")
ANSWERING = ("assistant", "gpt", "model", "ai", "bot", "reasoning")
# What a turn's role, type or channel is called where the turn is thinking.
THINKING = ("analysis", "commentary", "cot", "reasoning", "thinking", "thought")
TOOL_RESULTS = ("<tool_response>", "<tool_result>", "<function_results>", "<information>", "```output", "Observation:")
BLOCK_TYPES = ("text", "input_text", "output_text", "thinking", "reasoning", "redacted_thinking", "message")


class Said(NamedTuple):
    """`summary` says that the model reasoned, and that its own words were withheld."""

    trace: str = ""
    reply: str = ""
    summary: bool = False


def is_chat(value: Any) -> TypeGuard[list[dict[str, Any]]]:
    return isinstance(value, list) and bool(value) and all(isinstance(turn, dict) and _role(turn) for turn in value)


def unknown_opener(turns: list[dict[str, Any]]) -> str:
    """The role that opens the chat, if it is not known. Later ones, such as a tool's, can be passed over."""
    role = next((role for turn in turns if (role := _role(turn)) not in INSTRUCTING), "")
    return "" if role in (*ASKING, *ANSWERING) else role


def is_content(value: Any) -> bool:
    """Whether this is one message, or the blocks of one."""
    if isinstance(value, dict):
        return bool(value.keys() & {"content", "parts"})
    blocks = [block for block in value if isinstance(block, dict)] if isinstance(value, list) else []
    return any(block.get("type") in BLOCK_TYPES or block.get("thought") is True for block in blocks)


def last_exchange(turns: list[dict[str, Any]], with_feedback: bool = False) -> tuple[str, Said]:
    """The last question, and all that the model said after it. Earlier answers may be worked examples.

    `with_feedback` says that they are not, and that the user's turns after the first answer only react to it.
    """
    question, answers = "", list[Said]()
    for turn in turns:
        if _role(turn) in ANSWERING:
            answers.append(read_message(turn))
        elif (text := _question(turn)) and not (with_feedback and question and answers):
            question, answers = text, []
    if len(answers) < 2:
        return question, answers[0] if answers else Said()
    parted = [thinking_and_reply(said.reply) for said in answers]
    thoughts = [said.trace or parts.trace for said, parts in zip(answers, parted, strict=True)]
    return question, Said(paragraphs(thoughts), parted[-1].reply, any(said.summary for said in answers))


def hold_feedback(chats: list[list[dict[str, Any]]]) -> bool:
    """Whether the chats of a file go on about their first question, rather than open with worked examples.

    Examples are alike from chat to chat while the last question differs. With feedback it is the other way round.
    """
    asked = [[text for turn in turns if (text := _question(turn))] for turns in chats]
    long = [(turns, questions) for turns, questions in zip(chats, asked, strict=True) if len(questions) > 1]
    openings = {(questions[0], _first_answer(turns)) for turns, questions in long}
    if lead := len(openings) - len({questions[-1] for _, questions in long}):
        return lead > 0
    thinks = any(said.trace or split_thinking(said.reply) for _, said in openings)
    return len(set(map(len, asked))) > 1 or (thinks and all(_role(turns[-1]) in ANSWERING for turns in chats))


def read_message(message: Any) -> Said:
    """From a message or from its blocks. A server may give the same reasoning in several fields, so one is read."""
    message = message if isinstance(message, dict) else {"content": message}
    content = next(filter(None, map(message.get, ("content", "value", "parts", "prompt"))), None)
    parts = list(_parts({"type": "message", "content": content, "phase": message.get("phase")}))
    if any(message.get(name) in THINKING for name in ("role", "type", "channel")):
        parts = [("trace", text) for _, text in parts]
    details = list(_parts(message.get("reasoning_details")))
    fields = [_text(message.get(name)) for name in ("reasoning_content", "reasoning", "thinking")]
    raw, summary, reply = (
        paragraphs([text for own, text in [*parts, *details] if own == kind]) for kind in ("trace", "summary", "reply")
    )
    withheld = not raw and any(kind == "summary" for kind, _ in [*parts, *details])
    return Said(next(filter(None, [*fields, raw, summary]), ""), reply, withheld)


def _parts(content: Any) -> Iterator[tuple[str, str]]:
    """Each block's text, as `trace`, `summary` or `reply`. Images, tool calls and remarks on the way have none."""
    for block in content if isinstance(content, list) else [content]:
        if not isinstance(block, dict):
            yield "reply", _text(block)
        elif (kind := block.get("type")) == "message":
            yield from _parts(block.get("content") if block.get("phase") != "commentary" else None)
        elif kind in ("redacted_thinking", "reasoning.encrypted", "reasoning.summary") or block.get("redacted"):
            yield "summary", _text(block.get("summary"))
        elif block.get("thought") is True:  # Gemini shows only summaries
            yield "summary", _text(block.get("text"))
        elif kind in ("thinking", "reasoning", "reasoning.text") or block.get("thinking"):
            raw = _text(next(filter(None, map(block.get, ("thinking", "reasoning", "text", "content"))), ""))
            yield ("summary", _text(block["summary"])) if not raw and "summary" in block else ("trace", raw)
        else:
            yield "reply", _text(block.get("text") or block.get("refusal"))


def _text(value: Any) -> str:
    if isinstance(value, list):
        return paragraphs([_text(item) for item in value])
    if isinstance(value, dict):
        return _text(value.get("text"))
    return "" if value is None else str(value)


def _first_answer(turns: list[dict[str, Any]]) -> Said:
    return next((read_message(turn) for turn in turns if _role(turn) in ANSWERING), Said())


def _question(turn: dict[str, Any]) -> str:
    text = read_message(turn).reply if _role(turn) in ASKING else ""
    return "" if text.lstrip().startswith(TOOL_RESULTS) else text


def _role(turn: dict[str, Any]) -> str:
    return column_key(str(turn.get("role") or turn.get("from") or ""))
