"""Read a reply that was begun for the model."""

import re

from scratchwork.collect.prompts import Opening
from scratchwork.collect.replies import Reply

# The first statement of a program, after any comments. Prose, which a server that ignored the opening gives, is none.
STATEMENT = re.compile(
    r"""(?:\s|#.*)*+(?:(?:import|from|def|class|async|for|while|if|try|with|return|pass)\b|[rf]?["']|[@(\[]"""
    r"|[\w.]+(?:[(\[]|(?:, *\*?\w+)*,? *(?:: *\w+\S* *)?=))"
)


def whole_text(begun: str, returned: str) -> str:
    """Some servers repeat the begun text, and others return only what follows it."""
    return returned if returned.lstrip().startswith(begun.strip()) else begun + returned


def held_answer(opening: Opening, begun: str, returned: str, cut_off: bool) -> str | None:
    """The answer alone, without what the model went on to say. None if the reply never closes what was opened."""
    answer = whole_text(begun, returned).strip()[len(begun.lstrip()) - len(opening.text) :].partition(opening.stop)[0]
    if opening.closer:
        return answer + opening.closer if not cut_off and STATEMENT.match(answer, len(opening.text)) else None
    depth = 0
    for brace in re.finditer(r"\\.|[{}]", answer):
        depth += (brace[0] == "{") - (brace[0] == "}")
        if depth == 0 and brace[0] == "}":
            return answer[: brace.end()]
    return None


def without_stray_tag(opening: Opening, begun: str, reply: Reply) -> Reply:
    """A model may close its answer and then a thought that it never opened, which would make the answer a thought."""
    before, *tagged = re.split(r"</?think(?:ing)?>", reply["message"].get("content", ""), maxsplit=1)
    if tagged and not opening.closer and held_answer(opening, begun, before, cut_off=False):
        return reply | {"message": reply["message"] | {"content": before}}
    return reply
