"""The published arm: a trace less its final-answer statement. The working often still holds the answer."""

import re

from scratchwork.transplant.leaks import states_answer

ANNOUNCEMENT = re.compile(r"(?i)\\boxed|\\fbox|\banswer\W{0,3}(?:is\b|[:=])|\bfinal answer\b|^\s*####")
CONCLUSION = re.compile(r"(?i)\W*(?:so|thus|therefore|hence)\b")
LEAD_IN = re.compile(r"(?i)[\W_]*(?:(?:final )?answer[\W_]*)?")
SENTENCE_END = re.compile(r"(?<=[.!?])[ \t]+(?=[A-Z*$\\])|\n+")
CALCULATION = re.compile(r"[\d)}]\s*(?:[-+*/×÷^]|\\times|\\cdot|\\div)\s*[\d(\\]")


def strip_final_answer(trace: str, answer: str = "") -> str:
    """Drops the closing sentences that announce the answer. One that calculates it is working, and stays."""
    starts = [0, *(end.end() for end in SENTENCE_END.finditer(trace))]
    cut, kept_until = len(trace), len(trace)
    for start in reversed(starts):
        sentence = trace[start:cut]
        concludes = CONCLUSION.match(sentence) and states_answer(sentence, answer)
        alone = not re.search(r"[A-Za-z]{2}", sentence) and states_answer(sentence, answer)
        works = CALCULATION.search(re.split(r"\\boxed|\\fbox|(?i:answer)", sentence)[0])
        if (ANNOUNCEMENT.search(sentence) or concludes or alone) and not works:
            kept_until = start
        elif LEAD_IN.fullmatch(sentence):
            kept_until = start if kept_until < len(trace) else kept_until
        else:
            break
        cut = start
    return trace[:kept_until].rstrip()
