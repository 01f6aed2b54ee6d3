"""The answer in a reply's closing statement, for `answer_rule: stated`.

The key plays no part here. A statement yields one answer or none, so a number is never credited for appearing.
"""

import re

from scratchwork.grading.maths.notation import tidy, words_in

LONGEST_STATEMENT = 600
MATHS = r"\\\[.+?\\\]|\$\$.+?\$\$|\\\(.+?\\\)|(?<!\\)\$(?!\s|[\d,.]+[,.]? [a-z]{2,})[^$\n]+(?<![\s\\])\$(?!\d)"
NUMBER = r"(?<![\w.^/])[-−]?(?:\\?[$€£])?(?:\d+(?:,\d{3})*(?:\.\d+)?|\.\d+)(?:[/:]\d+)?(?:\\?%|°)?(?![\w^]|\.\d)"
VALUE = re.compile(f"(?s){MATHS}|{NUMBER}")
SENTENCE_END = re.compile(rf"(?s){MATHS}|(?P<end>(?<=[.!?])\*{{0,2}} +(?=[A-Z*])|(?<![:\s])[ \t]*\n\s*)")
COURTESY = re.compile(
    r"(?i)\W*(?:(?:I )?hope (?:this|that)|let me know|feel free|Q\.?E\.?D).*|[\W_]*|\W*(?:black)?square\W*"
)
# With one of these, a sentence tries, doubts, bounds, checks or goes on, and does not conclude.
OPEN_ENDED = re.compile(
    r"(?i)\b(?:maybe|perhaps|might|possibly|probably|guess|suppose|assume|assuming|whether|unless|wait|but|however"
    r"|fails?|wrong|incorrect|contradiction|impossible|either|so far)\b|[?…]|\.\.\."
    r"|\A\W*(?:if|first|now|next|try|test|check\w*|verif\w+|step|case|note|recall|let|for example)\b"
    r"|\b(?:we|I) (?:still |now )?(?:need|must|will|should|want|try|test|check)\b|\blet(?:['’]s| us| me)\b"
    # "Not" may describe the question, as in "the ways that are not allowed number 5", but never stand by a value.
    r"|(?:\b(?:not|no|never|cannot|could|than|at least|at most)|n['’]t)(?: (?!is\b|are\b)\w+){0,2}[ :*$]+#[^#]*\Z"
    r"|#[^#]*(?:\b(?:not|never|cannot)|n['’]t)\b[^#]*\Z"
)
CONCLUDING = re.compile(
    r"(?i)\b(?:so|thus|therefore|hence|consequently|finally|in (?:all|total|conclusion)|altogether)\b"
)
ASSERTING = re.compile(
    r"(?i)(?:\b(?:is|are|was|were|be|equals?|has|have|had|gives?|gets?|becomes|(?:simplifies|evaluates|comes) to"
    r"|total of)\b|:)(?:[\s:]|\b(?:exactly|approximately|about|equal to|therefore|thus|just|only)\b)*\Z"
)
CIRCUMSTANCE = re.compile(r"(?i)\b(?:of|in|on|at|for|from|to|by|with|per|after|before|than|over|under|when|the|all) \Z")
VARIABLE = re.compile(r"(?<![\\A-Za-z])[A-Za-z](?![A-Za-z])")
LINK = re.compile(r"\s*(?:,\s*(?:and|or)?|and|or)\s*")
ARITHMETIC = re.compile(r"[-+*/×÷^√]\s*\(?\Z|\dx ?\Z| x \Z")


def closing_answer(reply: str) -> str | None:
    """What the last sentence sets in bold, else where its last equation ends, else the one value that it asserts."""
    sentence = _last_sentence(reply)
    if not sentence or OPEN_ENDED.search(VALUE.sub("#", sentence)):
        return None
    if _stands_alone(sentence, reply):
        return _result(sentence)
    if emphasized := _emphasized(sentence):
        return _result(emphasized[0]) if len(emphasized) == 1 else None
    sentence = sentence.replace("**", "")
    values = list(VALUE.finditer(sentence))
    return _equation_result(sentence, values) or _asserted(sentence, values, _last_result(reply))


def closing_choice(reply: str) -> str | None:
    """The one option that the last sentence names, if it concludes with it."""
    sentence = _last_sentence(reply)
    named = re.findall(r"(?:\(|\*\*|\b(?:[Oo]ption|[Cc]hoice) )([A-J])\b(?! [a-z]{2,}\*)", sentence)
    if alone := re.fullmatch(r"(?:\\text\w*|[\W_])*([A-J])[\W_]*", sentence):
        return alone[1] if _stands_alone(sentence, reply) else None
    against = OPEN_ENDED.search(sentence) or re.search(
        r"(?i)\b(?:not\b|eliminat|exclud|rule|reject|false)|n't", sentence
    )
    concludes = CONCLUDING.search(sentence) or "**" in sentence
    return named[0] if len(set(named)) == 1 and concludes and not against else None


def _last_sentence(reply: str) -> str:
    """A display that follows its lead-in belongs to that sentence."""
    tail, start = reply.rstrip()[-4 * LONGEST_STATEMENT :], 0
    sentences: list[str] = []
    for found in SENTENCE_END.finditer(tail):
        displayed = tail.startswith(("\\[", "$$"), found.end()) and tail[found.start() - 1].isalpha()
        if found["end"] and not displayed:
            sentences.append(tail[start : found.start()] + "*" * found[0].count("*"))
            start = found.end()
    last = next((each for each in reversed([*sentences, tail[start:]]) if not COURTESY.fullmatch(each)), "")
    return last.strip() if len(last) <= LONGEST_STATEMENT else ""


def _stands_alone(sentence: str, reply: str) -> bool:
    """A last paragraph that is a value and nothing else. `3.` is more likely a list that broke off."""
    plain = tidy(sentence)
    if words_in(plain) or "=" in plain or re.fullmatch(r"\d+[.)]|[-*] .*", sentence) or re.search(r"[-+*/^(]\Z", plain):
        return False
    return len(plain) <= 40 and bool(re.search(r"\n\s*\n\Z", reply.rpartition(sentence)[0][-10:]))


def _emphasized(sentence: str) -> list[str]:
    """Bold values and names. A bold heading or clause is no answer."""
    found = []
    for bold in re.finditer(r"\*\*(?=\S)([^*\n]{1,80}?)\*\*(:?)", sentence):
        text, words = bold[1].strip(" ."), re.findall(r"[^\W\d_]{2,}", VALUE.sub(" ", bold[1]))
        is_name = (
            len(words) <= 3 and ASSERTING.search(sentence[: bold.start()]) and not VALUE.search(sentence, bold.end())
        )
        if not (bold[2] or text.endswith(":")) and (is_name or (VALUE.match(text) and len(words) <= 2)):
            found.append(text)
    return list(dict.fromkeys(found))


def _equation_result(sentence: str, values: list[re.Match[str]]) -> str | None:
    """For an equation in plain text, such as `3 * 4 = 12 apples`. Of `x = 1 or x = 2`, both."""
    ends = [value for value in values if re.search(r"[=≈]\s*\Z", sentence[: value.start()])]
    if not ends or re.search(r"\A\s*[-+*/×÷^(√π]|\A[a-z]\b|=", sentence[ends[-1].end() :]):
        return None
    later = [value for value in values if value.start() > ends[-1].start()]
    if not all(CIRCUMSTANCE.search(sentence[: value.start()]) for value in later):
        return None
    finals = [end for end in ends if re.match(r"[^=]*?(?:,|\b(?:and|or)\b)[^=]*=", sentence[end.end() :])]
    return ", ".join(_result(end[0]) for end in [*finals, ends[-1]])


def _last_result(reply: str) -> str:
    """The number on which the last equation ends."""
    _, equals, rest = reply[-4 * LONGEST_STATEMENT :].rpartition("=")
    return found[1] if equals and (found := re.match(rf"\s*({NUMBER})", rest)) else ""


def _asserted(sentence: str, values: list[re.Match[str]], last_result: str) -> str | None:
    """A sentence with any verb concludes if it says "so", or restates what was last worked out."""
    if not values or not re.search(r"[.!$]\Z|\\[\])]\Z", sentence) or re.search(r"=", VALUE.sub("", sentence)):
        return None
    claimed = [n for n, value in enumerate(values) if ASSERTING.search(sentence[: value.start()])]
    free = [n for n, value in enumerate(values) if not CIRCUMSTANCE.search(sentence[: value.start()])]
    if not claimed and len(free) == 1:
        only = values[free[0]][0]
        claimed = free if CONCLUDING.search(sentence) or "=" in only or only == last_result else []
    if not claimed:
        return None
    first = last = claimed[-1]
    while last + 1 < len(values) and LINK.fullmatch(sentence[values[last].end() : values[last + 1].start()]):
        last += 1
    rivals = len(claimed) > 1 and re.search(
        r"\b(?:and|or|while)\b", sentence[values[claimed[-2]].end() : values[first].start()]
    )
    unfinished = re.match(r"\s*[-+*/×÷^√π]", sentence[values[last].end() :])
    if rivals or unfinished or any(n > last for n in free) or ARITHMETIC.search(sentence[: values[first].start()]):
        return None
    scale = re.match(r" (?:hundred|thousand|[mb]illion|dozen|percent)\b", sentence[values[last].end() :])
    return ", ".join(dict.fromkeys(_result(value[0]) for value in values[first : last + 1])) + (
        scale[0] if scale else ""
    )


def _result(value: str) -> str:
    """Without its delimiters. A calculation gives its right-hand side, while `y = 2x + 1` stays whole."""
    text = re.sub(r"\A(?:\\[\[(]|\$\$?(?=.*\$\Z))|(?:\\[\])]|\$\$?)\Z", "", value.strip(), flags=re.DOTALL)
    text = re.sub(r"\\(?:begin|end)\{align\w*\*?\}|&(?=\s*=)", "", text).strip(" \n.")
    sides = re.split(r"(?<![<>!])=|≈|\\approx", text)
    several = re.search(r"=[^=]*(?:,|\b(?:and|or)\b|\\quad)[^=]*=", text)
    is_formula = VARIABLE.search(sides[0]) and (VARIABLE.search(sides[-1]) or re.search(r"[-+]", sides[0]))
    calculation = len(sides) > 2 or not is_formula
    return sides[-1].strip() if calculation and not several else text
