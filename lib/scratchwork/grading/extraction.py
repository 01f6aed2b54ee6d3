"""Find the answer that a reply commits to. A number that merely comes last is never one."""

import re
from collections.abc import Iterator

from scratchwork.grading.choice_phrases import ANSWER_IS, ANSWER_WORDS, Claim, picked_option
from scratchwork.grading.closing import closing_answer, closing_choice
from scratchwork.grading.grade import AnswerRule
from scratchwork.grading.maths.notation import tidy, words_in
from scratchwork.records import Grader
from scratchwork.traces.thinking import thinking_and_reply

LONGEST_LINE = 2000
BOX = re.compile(r"\\(?:boxed|fbox|framebox)(?![A-Za-z]) {0,9}|\x08oxed")
BETWEEN_PARTS = re.compile(r"(?:[\s$]|\\[()\[\], ]|\\q?quad|\\text\{|\})*+(?:,|,?\s*\b(?:and|or)\b)[^.\n]{0,25}")
# "Answer: 5" at the start of a line, GSM8K's "#### 5" and closing "A: 5", and "the answer is 5" anywhere.
ANSWER_LINE = re.compile(
    r"(?im)(?:^[ #*_>-]{0,9}|(?<=[.!] )\*{0,2})(?:(?:the|my|final|exact|correct) ){0,3}"
    rf"(?:{ANSWER_WORDS})[*_ ]{{0,4}}(?:[:：=]|(?<= )[-–—] |$)"
    r"|\bfinal answer\*{0,2}:|^#### ?(?=-?\$?\d[\d,./]{0,99} *$)|^A:(?=[^\n]{1,200}\s{0,99}\Z)|<answer>"
)
ANSWER_PHRASE = re.compile(
    r"(?i)\b(?:answer(?: to (?:the|this) \w+)?|correct (?:option|choice)) (?:is|would be|must be|should be|will be)\b"
    r"(?:,? (?:therefore|thus|indeed|then),?)?[*_ ]{0,4}:?|答案[是为]:?"
    rf"|(?:{ANSWER_IS})(?=[\s:*]{{0,6}}[-$\\\d])"  # the value must follow at once, since their "not" is unknown here
)
# Other ways to mark an answer, each with the plain way that stands for it.
RESPELLINGS = (
    (  # within a formula
        r"(?:\\[\[(]|\$\$?)\s{0,9}\\(?:text\w*|mathrm|mbox)\{([^{}]{0,60}\banswer(?:[ :][^{}]{0,80}|(?=\} ?[:=])))\}"
        r"([^\n$]{0,300}?)\s{0,9}(?:\\[\])]|\$\$?)",
        r"\1\2\n",
    ),
    (  # as a field of JSON, unless that is a call of a tool
        r"""(["'])(?<!"arguments": \{")(?:(?:final|correct)[_ ]?)?answer\1 ?: ?"""
        r"""(?:(["'])(?!\2)(.{1,300}?)\2|(-?[\d.]+))(?=\s*[,}])""",
        r"\nAnswer: \3\4\n",
    ),
    # These languages group thousands with a point, and no decimal ends in 0.
    (r"(\b(?:antwoo?r[td]|respuesta|r[ei]sposta)\b[^\n\d]{1,20}[1-9]\d{0,2})\.(\d\d0)(?![.,]?\d)", r"\1\2"),
)
SUPPOSING = re.compile(
    r"(?i)(?:\b(?:if|whether|suppose|assume|assuming|maybe|perhaps|unless|hope|wenn|falls|si|se|если)\b|もし)[^.,\n。、]*$"
)
RETRACTING = re.compile(r"(?i)\b(?:wait|no|actually|mistake|wrong|correction|oops|final answer)\b")
END_OF_ANSWER = re.compile(
    r"(?<![ap]\.m)(?<!\.)(?<!sq)\.(?:\*\*)?(?:\s|$)"
    r"|,? (?:because|since|which|as|so|but|i\.e|and (?:we|I|it|this|that)|[Cc]onfidence)\b|</answer>|[。।]"
    r"|,? (?:weil|denn|porque|car(?= (?:\d|il|elle|l[ae'’]))|parce|perché|потому|है)(?!\w)|です|である|입니다|이다"
    r"| \((?=[a-z]{2,} )|(?<=\d) \((?=\d+ ?[-+*/×] ?\d)"
)
NOT_AN_ANSWER = re.compile(r"(?i)(?:not|an? \w{3,}|in|to|correct|right|wrong|unknown|unclear|as follows|given)\b")
EMPTY_BOX = re.compile(
    r"\\(?:boxed|fbox|framebox) {0,9}\{(?:\s|~|\\[,;: ]|\\q?quad|\\(?:text|phantom)\{\s*\}|\{\})*+\}"
)
# As in "I put it in \boxed{} as asked".
BEFORE_A_NAMED_BOX = re.compile(r"(?i)\b(?:in|within|inside|into|with|use[ds]?|using|the|an?|format)[\s:`$\\(]*\Z|`\Z")
AFTER_A_NAMED_BOX = re.compile(r"[$\\)` ]*[^\W\d_]")
FENCE = re.compile(r"([ \t]*)(?:.*[:.] *)?(`{3,}|~{3,})[ \t]*([\w+#-]*)[^`]*")


def extract_answer(
    reply: str, grader: Grader = "math", truncated: bool = False, rule: AnswerRule = "marked"
) -> str | None:
    """From a reply that was cut off, only a closed box, a finished answer line or a closed code block counts."""
    reply = final_part(reply)
    if grader == "code":
        return _code(reply, truncated)
    for pattern, plain in RESPELLINGS:
        reply = re.sub(pattern, plain, reply, flags=re.IGNORECASE)
    if (withdrawn := _withdrawal(reply)) is not None:
        reply, rule = reply[withdrawn:], "marked"
        if not ANSWER_LINE.search(reply) and not ANSWER_PHRASE.search(reply):
            return None
    boxes, statement = _boxes(reply), next(_statements(reply, truncated), None)
    if boxes is None:
        return None
    box = _joined(boxes, reply)
    if box and statement and statement.start > box.end:
        if grader == "choice":
            box = None if choice_in(statement.text) else box
        elif RETRACTING.search(reply[box.end : statement.end]) and _is_bare(statement.text):
            box = box if choice_in(statement.text) else None
    claim = box or statement
    if grader == "choice":
        return _choice(reply, claim, truncated, rule)
    if claim or truncated:
        return claim.text if claim else None
    if _is_bare(reply.strip()):
        return reply.strip()
    return closing_answer(reply) if rule == "stated" else None


def final_part(reply: str) -> str:
    """Some servers leave the model's thinking in the reply, and what it tried there is not its answer."""
    return thinking_and_reply(reply).reply.replace("\r\n", "\n")


def choice_in(text: str) -> str | None:
    """The letter in `C`, `(c)`, `Option C` or `C. Paris`, but not in `A or B` or `A triangle`."""
    plain = re.sub(r"(?i)^(?:option|choice|letter) ", "", tidy(text[:LONGEST_LINE].replace("*", "")))
    found = re.fullmatch(r"[(\[{]? ?([A-Za-z]) ?[)\]}]?|\(?([A-Z])(?: ?\)|[.:]| -) ?(.+)", plain)
    found = found or re.fullmatch(r"()\(?([a-j])[.)] (?!.*\b[a-j][.)](?: |$))(.+)", plain)
    found = found or re.fullmatch(r"()([A-J]) \((?!.*\b(?:[A-J]|not|no|wrong|incorrect|maybe)\b)(.+)\)", plain)
    # A second option makes it a hedge. In `(E)-butene` and `iron(I)` the letter is part of a name.
    if not found or re.search(r"(?<!\w)\([A-J]\)(?!-\w)|^(?:or|and|,) ?[A-Z]\b|\bor [A-Z][.):]", found[3] or ""):
        return None
    return (found[1] or found[2]).upper()


def _choice(reply: str, claim: Claim | None, truncated: bool, rule: AnswerRule) -> str | None:
    """A box or an answer line outranks a plain wording, unless the reply takes it back."""
    marked = choice_in(claim.text) if claim else None
    pick = None if truncated else picked_option(reply)
    if claim and pick:
        taken_back = pick.start > claim.end and RETRACTING.search(reply, claim.end, pick.start)
        in_other_words = not marked and not BOX.match(reply, claim.start) and pick.start >= claim.start - 20
        pick = pick if taken_back or in_other_words else None
    if pick or claim or truncated:
        return pick.text if pick else (marked or claim.text) if claim else None
    text = reply.strip()
    alone = choice_in(text) if _is_bare(text) or "\n" not in text else None
    return alone or (closing_choice(reply) if rule == "stated" else None)


def _withdrawal(reply: str) -> int | None:
    """Where the last box ends, if it is empty: the reply then stands by nothing that came before."""
    for opening in reversed(list(BOX.finditer(reply))[-50:]):
        if not (box := EMPTY_BOX.match(reply, opening.start())):
            return None
        before = reply[max(0, box.start() - 20) : box.start()]
        if not (BEFORE_A_NAMED_BOX.search(before) or AFTER_A_NAMED_BOX.match(reply, box.end())):
            return box.end()
    return None


def _boxes(reply: str) -> list[Claim] | None:
    """The last few boxes that hold something, or None if the reply ends within one."""
    claims: list[Claim] = []
    for opening in reversed(list(BOX.finditer(reply))[-50:]):
        start = opening.end()
        if not reply.startswith("{", start):
            if bare := re.compile(r"-?\d[\d./]*(?=[\s$]|\Z)|[A-Z]\b").match(reply, start):
                claims.append(Claim(opening.start(), bare.end(), bare[0]))
        elif (end := closing_brace(reply, start)) is None:
            if not claims:
                return None
        elif (
            re.fullmatch(r"(?i)(?:\\text\{|\\[lc]?dots|your|final|answer|here|[\s.?<>{}])*+", reply[start:end]) is None
        ):
            claims.append(Claim(opening.start(), end + 1, reply[start + 1 : end].strip()))
    return claims


def closing_brace(text: str, start: int) -> int | None:
    depth = 0
    for brace in re.compile(r"\\.|[{}]").finditer(text, start, start + 50 * LONGEST_LINE):
        depth += (brace[0] == "{") - (brace[0] == "}")
        if depth == 0:
            return brace.start()
    return None


def _joined(boxes: list[Claim], reply: str) -> Claim | None:
    """Boxes that are linked by a comma, "and" or "or" are one answer, so that a hedge is not read as its last part."""
    if not boxes:
        return None
    parts = [boxes[0]]
    for earlier in boxes[1:]:
        between = reply[earlier.end : parts[0].start]
        linked = BETWEEN_PARTS.fullmatch(between) and set(words_in(tidy(between))) <= {"and", "or", "maybe", "perhaps"}
        if not linked:
            break
        parts.insert(0, earlier)
    return Claim(parts[0].start, parts[-1].end, ", ".join(dict.fromkeys(part.text for part in parts)))


def _statements(reply: str, truncated: bool) -> Iterator[Claim]:
    """The last first."""
    openings = [*ANSWER_LINE.finditer(reply), *(() if truncated else ANSWER_PHRASE.finditer(reply))]
    for opening in sorted(openings, key=lambda found: -found.end())[:50]:
        rest = reply[opening.end() : opening.end() + LONGEST_LINE].lstrip("*_: \t\n")
        display = re.match(r"(?s)\\\[(.*?)\\\]|\$\$(.*?)\$\$", rest)
        line, finished, _ = rest.partition("\n")
        text = (display[1] or display[2] or "") if display else END_OF_ANSWER.split(line)[0]
        text = re.sub(r"\*\*(?![\d(])|(?<![\w)])\*\*", "", text).strip("*_ \n")
        supposed = opening.re is ANSWER_PHRASE and SUPPOSING.search(reply[: opening.start()][-60:])
        vague = opening.re is ANSWER_PHRASE and NOT_AN_ANSWER.match(text) and not choice_in(text)
        unfinished = truncated and not finished and not display
        if tidy(text) and not (supposed or vague or unfinished or BOX.search(text) or text.endswith(("?", ":"))):
            yield Claim(opening.start(), opening.end(), text)


def _is_bare(text: str) -> bool:
    """Whether the text is an answer and nothing else: a formula, a quantity or a word or two."""
    if not 0 < len(text) <= 300 or BOX.search(text) or "\n" in text.strip("$\\[] \n"):
        return False
    plain = tidy(text)
    words = [word for word in words_in(plain) if word not in ("and", "or")]
    if len(words) > 1:  # the short words of a sentence count too
        words = re.findall(r"(?<![\\\w])[^\W\d_]+", plain)
    leads_up_to_a_number = words and re.search(r"\d", plain[plain.index(words[0]) :])
    return bool(plain) and len(words) <= 2 and not leads_up_to_a_number and len(re.findall(r"\w\. ", plain)) == 0


def _code(reply: str, truncated: bool) -> str | None:
    """The last Python block that defines or reads something, since a usage example or sample output may follow it."""
    blocks: list[tuple[str, list[str]]] = []
    opening = None
    for line in reply.split("\n"):
        if opening is None:
            if len(line) < 500 and (opening := FENCE.fullmatch(line)):
                blocks.append((opening[3].lower(), []))
        elif line.strip().startswith(opening[2]):
            opening = None
        elif line.rstrip().endswith(opening[2]) and "#" not in line:
            blocks[-1][1].append(line.rstrip().removesuffix(opening[2]).removeprefix(opening[1]))
            opening = None
        else:
            blocks[-1][1].append(line.removeprefix(opening[1]))
    if opening and truncated:
        return None
    texts = [(language, "\n".join(lines)) for language, lines in blocks if "".join(lines).strip()]
    programs = [text for language, text in texts if language.startswith("py")]
    programs = programs or [text for language, text in texts if not language]
    solutions = [text for text in programs if re.search(r"\b(?:def|class|return|lambda|input|stdin|open)\b", text)]
    return (solutions or programs)[-1] if programs else None
