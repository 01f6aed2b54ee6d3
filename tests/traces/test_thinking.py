import pytest
from hypothesis import given
from hypothesis import strategies as st

from scratchwork.traces.special_tokens import CLOSING_OF, CONTROL_MARK, control_marks, without_marks, without_prompt
from scratchwork.traces.thinking import split_thinking

FINAL = "<|end|><|start|>assistant<|channel|>final<|message|>"
MARKS = [(a.upper(), b.upper()) if a[0] == "[" else (a, b) for a, b in CLOSING_OF.items()]
MARKS += [("<|channel|>analysis<|message|>", FINAL), ("analysis", "assistantfinal")]


@pytest.mark.parametrize(("opening", "closing"), MARKS)
def test_every_kind_of_mark(opening, closing):
    assert split_thinking(f"{opening}So 2 + 2.{closing}It is 4.") == ("So 2 + 2.", "It is 4.", False)
    assert split_thinking(f"So 2 + 2.{closing}It is 4.") == ("So 2 + 2.", "It is 4.", False)
    assert split_thinking(f"{opening}So \\boxed{{4}}, or") == ("So \\boxed{4}, or", "", True)


@pytest.mark.parametrize(
    ("text", "trace", "reply", "cut_off"),
    [
        (f"<|start|>assistant<|channel|>analysis<|message|>Hm.{FINAL}4<|return|>", "Hm.", "4", False),
        ("<|channel|>final<|message|>4", "", "4", False),
        ("<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant", "Hm.", "", True),
        ("analysis2 + 2.assistantanalysisYes.assistantfinal4", "2 + 2.\n\nYes.", "4", False),
        ("<|begin_of_thought|>Hm.<|end_of_thought|>\n<|begin_of_solution|>4<|end_of_solution|>", "Hm.", "4", False),
        ("<think>Hm.</thinking>4", "Hm.", "4", False),
        ("<think>a<thinking>b</thinking>c</think>4", "a<thinking>b</thinking>c", "4", False),
        ("<think>I close with `</think>` soon.</think>4", "I close with `</think>` soon.", "4", False),
        ("I am in <think> tags now.\n</think>\n4", "I am in <think> tags now.", "4", False),
        ("<think>Hm.</think>No <think> here: 4", "Hm.", "No <think> here: 4", False),
        ("<think>Hm.</think>4\n<think>Or", "Hm.\n\nOr", "4", True),
        ("<think>```py\nx</think>```py\ny\n```", "```py\nx", "```py\ny\n```", False),
        ("<think> so it is four </think> it is 4", "so it is four", "it is 4", False),
        ("<|channel>thought\n<channel|>4<turn|><eos>", "", "4", False),
        ("Hm.\n[BEGIN FINAL RESPONSE]\n4\n[END FINAL RESPONSE]\n<|end|>", "Hm.", "4", False),
        ("<think>Hm.</think><response>4</response>", "Hm.", "4", False),
        ("Hm.<|close|>think<|sep|><|open|>response<|sep|>4<|close|>response<|sep|><|end_of_msg|>", "Hm.", "4", False),
        ("<think>Hm, <|endoftext|><|endoftext|>", "Hm,", "", True),
        ("Hm.</think>4</think>Four.", "Hm.", "4\n\nFour.", False),
    ],
)
def test_where_thinking_ends(text, trace, reply, cut_off):
    assert split_thinking(text) == (trace, reply, cut_off)


@pytest.mark.parametrize(
    "text",
    [
        "I need no <think> block for this. \\boxed{4}",
        "<think> tags are not needed. \\boxed{4}",
        "\\boxed{4}. Some models close with </think> and then answer.",
        "\\boxed{4}, with no <think></think> at all.",
        "\\boxed{4}. Reasoning goes in <think>...</think>.",
        "\\boxed{4}. Use `<think>` and `</think>`.",
        "\\boxed{4}. Use `<think>your reasoning</think>` for that.",
        'def answer(text):\n    return text.split("</think>")[-1]',
        "Like so:\n```\n<think>\nHm.\n</think>\n```\n\\boxed{4}",
        "options[think] = 4",
        "analysis shows that it is 4.",
        "analysisResult = 4",
        "The word assistantfinal ends it. \\boxed{4}",
        "It writes `<|channel|>analysis<|message|>` first. \\boxed{4}",
    ],
)
def test_a_mention_is_no_thinking(text):
    assert split_thinking(text) is None


@given(st.lists(st.sampled_from([*(mark for pair in MARKS for mark in pair), "§", "§ ", "\n", "`", "```", "so "])))
def test_no_text_is_lost_or_doubled(pieces):
    text = "".join(pieces)
    if found := split_thinking(text):
        assert (found.trace + found.reply).count("§") == text.count("§")


@given(st.text("ab<>|/ \n`"), st.lists(st.sampled_from(["<|im_end|>", "</s>", "<turn|>", "<pad>\n"]), min_size=1))
def test_only_the_marks_at_the_edges_go(text, marks):
    assert without_marks(text) == text
    assert without_marks(f"x{text}{''.join(marks)}") == f"x{text}".strip()
    assert without_marks(f"x{''.join(marks)}x") == f"x{''.join(marks)}x"


QUESTION = "What is 6 times 7?"


@pytest.mark.parametrize("statement", [QUESTION, ""])
@pytest.mark.parametrize(
    "prompt",
    [
        "system\nUse <think> and </think>.\nuser\n{} Box it.\nassistant\n",
        "<|im_start|>user\n{}<|im_end|>\n<|im_start|>assistant\n",
        "user\n\n{}assistant\n\n",
        "<|start_header_id|>user<|end_header_id|>\n\n{}<|eot_id|><|start_header_id|>assistant<|end_header_id|>\n\n",
        "<｜begin▁of▁sentence｜><｜User｜>{}<｜Assistant｜>",
        "<bos><|turn>user\n{}<turn|>\n<|turn>model\n",
        "<s>[INST] {} [/INST]",
        "User: {}\nAssistant: ",
    ],
)
def test_a_reply_begins_after_its_prompt(prompt, statement):
    assert without_prompt(prompt.format(QUESTION) + "It is 42.", statement) == "It is 42."


@pytest.mark.parametrize("reply", [f"You ask: {QUESTION}\nI am an assistant\nand say 42.", "System: x = 6, y = 7\n42"])
def test_a_reply_that_quotes_its_question_is_whole(reply):
    assert without_prompt(reply, QUESTION) == reply


@given(st.lists(st.sampled_from(["<|eot|>", "<turn|>", "[/INST]", "[|end|]", "</a:think>", "thought\n", *"<[`' x"])))
def test_the_quick_search_for_marks_finds_what_the_plain_one_does(parts):
    text = "".join(parts)
    assert control_marks(text) == CONTROL_MARK.findall(text)
