"""Recognize and remove the special tokens that open models' chat templates put around text."""

import re

# The tag that closes thinking, for each tag that opens it. They are found in any case, except for
# those in square brackets, which are found in upper case.
CLOSING_OF = {
    "<think>": "</think>",
    "<thinking>": "</thinking>",
    "<thought>": "</thought>",  # EXAONE Deep
    "<seed:think>": "</seed:think>",  # Seed-OSS
    "<mm:think>": "</mm:think>",  # MiniMax M3
    "<longcat_think>": "</longcat_think>",
    "[think]": "[/think]",  # Magistral
    "◁think▷": "◁/think▷",  # Kimi
    "<|open|>think<|sep|>": "<|close|>think<|sep|>",  # Kimi K3
    "<|begin_of_thought|>": "<|end_of_thought|>",  # OpenThoughts, Sky-T1
    "<|start_thinking|>": "<|end_thinking|>",  # Command A
    "<|channel>thought": "<channel|>",  # Gemma 4
    "<|inner_prefix|>": "<|inner_suffix|>",  # Apertus
    "<|think|>": "<|end|><|begin|>assistant<|content|>",  # Solar Open
    "<|plamo:begin_think:plamo|>": "<|plamo:end_think:plamo|>",
}
CLOSING_ALONE = "[begin final response]"  # Apriel opens its thinking with plain words

# These only say that the reply begins or ends.
WRAPPER_TOKENS = (
    "<|begin_of_solution|>", "<|end_of_solution|>",
    "<|START_RESPONSE|>", "<|END_RESPONSE|>",
    "<|START_TEXT|>", "<|END_TEXT|>",
    "<|open|>response<|sep|>", "<|close|>response<|sep|>", "<|close|>message<|sep|>",
    "<|begin_of_box|>", "<|end_of_box|>",
    "[END FINAL RESPONSE]",
)  # fmt: skip
# Ends of turns, and padding. Within a text they may be spoken of, so they count only at its edges.
EDGE_TOKENS = (
    "<|im_end|>", "<|endoftext|>", "<|end_of_text|>", "<|begin_of_text|>", "<|eot_id|>",
    "<|eom_id|>", "<|eot|>", "<|end|>", "<|return|>", "<|finetune_right_pad_id|>", "<|user|>",
    "<|observation|>", "<|END_OF_TURN_TOKEN|>", "<|assistant_end|>", "<|end_of_msg|>",
    "<|role_end|>", "<|endofturn|>", "<|plamo:tag|>", "<|eos|>", "<|pad|>",
    "<｜end▁of▁sentence｜>", "<｜begin▁of▁sentence｜>", "<｜▁pad▁｜>", "<end_of_turn>", "<turn|>",
    "<eos>", "<bos>", "<pad>", "</s>", "<s>", "<seed:eos>", "</longcat_s>", "[|endofturn|]",
    "[e~[", "[EOS]", "[PAD]", "<response>", "</response>",
)  # fmt: skip
# These open the model's turn.
MODEL_TURN_TOKENS = ("<｜Assistant｜>", "<|assistant|>", "<|assistant_start|>", "[/INST]")


def _any_of(tokens: tuple[str, ...]) -> str:
    """Return a pattern that matches any of the tokens."""
    return "|".join(re.escape(token) for token in tokens)


WRAPPER = re.compile(_any_of(WRAPPER_TOKENS))
WRAPPER_STARTS = {token[:2] for token in WRAPPER_TOKENS}
BOX = re.compile(r"<\|begin_of_box\|>([^\n]{1,500}?)<\|end_of_box\|>")  # GLM's \boxed{}
EDGE_TOKEN = rf"(?:{_any_of(EDGE_TOKENS)})\s*"
RUN_OF_EDGE_TOKENS = re.compile(rf"{EDGE_TOKEN}(?:{EDGE_TOKEN})*+")
# The header of a user's or the system's turn: <|im_start|>user, [INST] or ### Instruction:
USER_TURN = re.compile(
    r"(?im)(?:^|[>|｜\[]|^### )"
    r"(?:system|user|human|inst|instruction)"
    r"(?:$|[:|｜<\]])"
)
# The end of the header of the model's turn.
MODEL_TURN = re.compile(
    # ChatML, Llama 3 and gpt-oss, among others
    r"(?m)(?<! )assistant(?:\n|<\|end_header_id\|>|<\|im_(?:sep|middle)\|>|(?=<\|channel))"
    r"|(?:^|>)model\n"  # Gemma
    r"|^(?:Assistant|ASSISTANT|### Response):"
    rf"|{_any_of(MODEL_TURN_TOKENS)}"
)
# What looks like a special token, known or not, and is not quoted.
CONTROL_MARK = re.compile(
    r"(?<![`\"'])(?:"
    r"<[|｜][\w▁:/]{3,40}[|｜]?>"  # <|im_start|>
    r"|<\w{3,40}\|>"  # <turn|>
    r"|\[\|\w{3,40}\|\]"  # [|endofturn|]
    r"|</[\w:]{0,20}th(?:ink|ought)[\w:]{0,20}>"  # </seed:think>
    r"|</?(?:start|end)_of_\w{1,20}>"  # <end_of_turn>
    r"|\[/INST\]"
    r"|\Athought(?=\n)"  # Gemma 4's thinking, decoded without its special tokens
    r")(?![`\"'])"
)
OPENING_BRACKET = re.compile(r"[<\[]")

# A reply may start with a statement up to this long by chance.
LONGEST_CHANCE_MATCH = 12
# Where the statement is not found, a user's header must come within so many characters.
HEADER_SEARCH_CHARS = 40


def without_marks(text: str) -> str:
    """Remove the special tokens that wrap a text or stand at its edges.

    A text that has none comes back as it is, to the last space.

    >>> without_marks("It is 5. <|im_end|><|endoftext|>")
    'It is 5.'
    """
    if not _may_have_marks(text):
        return text
    unwrapped = BOX.sub(r"\\boxed{\1}", text)
    unwrapped = WRAPPER.sub("", unwrapped)
    start = len(unwrapped) - len(unwrapped.lstrip())

    def drop_at_edge(run: re.Match[str]) -> str:
        at_edge = run.start() == start or run.end() == len(unwrapped)
        return "" if at_edge else run.group()

    plain = RUN_OF_EDGE_TOKENS.sub(drop_at_edge, unwrapped)
    return text if plain == text else plain.strip()


def control_marks(text: str) -> list[str]:
    """Return all that looks like a special token in a text.

    >>> control_marks("If x < 5, stop.<|im_end|>")
    ['<|im_end|>']
    """
    # Trying the pattern only where a mark can start is many times quicker than a search.
    starts = {0, *(bracket.start() for bracket in OPENING_BRACKET.finditer(text))}
    marks = [CONTROL_MARK.match(text, start) for start in sorted(starts)]
    return [mark.group() for mark in marks if mark]


def _may_have_marks(text: str) -> bool:
    """Return False for most texts that `without_marks` leaves alone, far faster than it would."""
    if any(start in text for start in WRAPPER_STARTS):
        return True
    stripped = text.strip()
    return stripped.startswith(EDGE_TOKENS) or stripped.endswith(EDGE_TOKENS)


def without_prompt(text: str, statement: str) -> str:
    r"""Remove the prompt from a text that starts with it, as a whole decoded sequence does.

    >>> without_prompt("user\nWhat is 2 + 3?\nassistant\nIt is 5.", "What is 2 + 3?")
    'It is 5.'
    """
    if len(statement) > LONGEST_CHANCE_MATCH and text.startswith(statement):
        rest = text.removeprefix(statement).lstrip()
        header = MODEL_TURN.match(rest)
        return rest[header.end() :].strip() if header else rest

    statement_start = text.find(statement)
    if statement_start > 0:
        user_header_before = statement_start
        model_header_after = statement_start + len(statement)
    else:
        user_header_before = HEADER_SEARCH_CHARS
        model_header_after = 0
    if not USER_TURN.search(text, 0, user_header_before):
        return text
    header = MODEL_TURN.search(text, model_header_after)
    return text[header.end() :].strip() if header else text
