"""Read a call that the model wrote out, and that the server's parser passed on as plain text."""

import re

from scratchwork.collect.arguments import read_arguments
from scratchwork.collect.habits import CALL_AS_TEXT
from scratchwork.collect.prompts import Tool
from scratchwork.collect.replies import Reply

# SmolLM3 often writes <think> or </think> where <tool_call> belongs. Their embeddings are nearly the same.
STRAY_TAGS = r"(?:\s*+</?(?:tool_call|think)>)*+\s*+"


def with_call_from_text(reply: Reply, tool: Tool, call_id: str) -> Reply | None:
    """The reply as a parser would have given it. None unless it ends in one whole call of this tool."""
    message = reply["message"]
    content = message.get("content", "")
    written = re.compile(
        rf'\{{\s*"name"\s*:\s*"{re.escape(tool.name)}"\s*,\s*"(?:arguments|parameters)"\s*:\s*'
        rf"(?P<arguments>\{{.*\}})\s*\}}{STRAY_TAGS}\Z",
        re.DOTALL,
    ).search(content)
    if message.get("tool_calls") or not written or read_arguments(written["arguments"], tool.argument).malformed:
        return None
    before = content[: written.start()].rstrip().removesuffix("<tool_call>")
    if re.fullmatch(STRAY_TAGS, before):  # around any text, a tag stays, since it may mark leaked thinking
        before = ""
    if CALL_AS_TEXT.search(before):
        return None
    call = {"id": call_id, "name": tool.name, "arguments": written["arguments"]}
    return reply | {"message": message | {"content": before, "tool_calls": [call]}}
