"""The condition, status and trace that an attempt's texts imply, where its file does not give them."""

import re
from collections import defaultdict
from collections.abc import Mapping
from statistics import median
from typing import Any

from scratchwork.records import STATUSES, UNGRADED

Attempt = dict[str, Any]

TRACE_KINDS = {"direct": "none", "none": "none", "prompted": "reply", "native": "raw", "forced": "scratchpad"}
SHORTEST_RUNAWAY, LONGEST_BARE_REPLY = 2000, 200
# Raw text runs to about four characters a token, and never to as few as this.
FEWEST_CHARS_PER_TOKEN = 0.5
# Each API has its own finish reasons, made of the same few words. The first that fits counts.
FINISH_REASONS = {
    **{f"^{status}$": status for status in STATUSES},
    "length|max.*tokens|token.?limit|context|incomplete": "truncated",
    "filter|refus|safety|recitation|block|prohibited|spii|guardrail|sensitive": "refused",
    "error|time.?out|abort|cancel|expired|insufficient": "failed",
    "repetition": "looping",
    "malformed": "malformed",
    "stop|end.?(?:of.?)?turn|eos|^(?:ok|success|succeeded|completed|done|finished|word)$": "complete",
    r"^\d*$|unknown|unspecified|other|pause|tool.?(?:call|use)|function.?call|^(?:none|null|nan|n_?a)$": None,
}
# Closed models, whose APIs show their thinking only in summary.
SUMMARIZING_MODELS = re.compile(r"(?i)(?:^|[/.])(?:claude(?!-3)|gemini|gpt-[5-9]|o[134](?:-|$))[^/]*$")


def settle(attempts: list[Attempt], likes: Mapping[str, str]) -> list[str]:
    """Completes the attempts of one entry, and returns what the user should be told."""
    thinkers = {
        (a["run"], a["model"])
        for a in attempts
        if (a["trace"] and a["marks"] != "repeated") or a["withheld"] or a["reasoning_tokens"]
    }
    runs_with_text = {attempt["run"] for attempt in attempts if attempt["trace"]} | {run for run, _ in thinkers}
    groups = defaultdict(list)
    for attempt in attempts:
        unfilled = attempt["has_trace_column"] and attempt["run"] not in runs_with_text
        thinks = (attempt["run"], attempt["model"]) in thinkers or unfilled
        implied = "native" if thinks else "prompted" if attempt["has_replies"] else "none"
        if attempt["marks"] == "repeated" and (not thinks or len(attempt["trace"]) > LONGEST_BARE_REPLY):
            attempt["reply" if thinks else "trace"] = ""  # among finished traces, this is one that never ended
        attempt["condition"] = attempt["condition"] or implied
        attempt["like"] = likes[attempt["condition"]]
        groups[attempt["model"], attempt["condition"]].append(attempt)
    runaways = [each for group in groups.values() if group[0]["like"] == "native" for each in _unmarked_runaways(group)]
    guessed = sum(attempt["status"] is None for attempt in runaways)
    for attempt in runaways:
        attempt.update(trace=attempt["reply"], reply="", status="truncated")
    for attempt in attempts:
        _settle_one(attempt)
    notes = []
    if runaways:
        how = f" For {guessed}, the file gives no finish reason, so this is judged by their length." if guessed else ""
        notes.append(
            f"Replies that never reach the end of their thinking, and are read as traces: {len(runaways)}.{how}"
        )
    if credited := [attempt for attempt in attempts if attempt["unfinished"] and attempt["correct"]]:
        notes.append(
            f"Attempts that the file marks right but that never stop thinking, and count as no answer: {len(credited)}."
        )
    if summaries := sum(attempt["trace_kind"] == "summary" for attempt in attempts):
        notes.append(f"Attempts whose reasoning is hidden or only summarized, and is not measured: {summaries}.")
    if bare := sum(a["like"] == "native" and a["status"] == "complete" and a["trace_kind"] == "none" for a in attempts):
        notes.append(f"Complete `native` attempts with no reasoning to measure: {bare}.")
    for attempt in credited:
        attempt["correct"] = False
    return notes


def _unmarked_runaways(group: list[Attempt]) -> list[Attempt]:
    """Where the template opens the thinking and the cap comes before it closes, the text bears no mark at all."""
    finished = [attempt for attempt in group if attempt["trace"] and attempt["reply"]]
    lengths = [len(attempt["trace"]) for attempt in finished]
    if not finished:
        least = float("inf")
    elif any(attempt["marks"] == "closing" for attempt in finished):
        least = min(lengths)
    else:
        least = max(SHORTEST_RUNAWAY, median(lengths), 2 * max(len(attempt["reply"]) for attempt in finished))
    hides_reasoning = any(attempt["withheld"] for attempt in group)
    return [
        attempt
        for attempt in group
        if attempt["reply"]
        and not (attempt["trace"] or attempt["marks"] or attempt["reasoning_tokens"] or hides_reasoning)
        and (attempt["status"] == "truncated" or (attempt["status"] is None and len(attempt["reply"]) >= least))
    ]


def _settle_one(attempt: Attempt) -> None:
    like, trace, reply, status = (attempt[name] for name in ("like", "trace", "reply", "status"))
    stopped_in_thought = bool(trace or attempt["withheld"]) and not reply and like != "prompted"
    if stopped_in_thought and attempt["has_replies"] and status is None:
        status = "truncated"
    # An answer that a file extracted from unfinished thinking is a draft.
    unfinished = status == "truncated" and not reply and bool(attempt["has_replies"] or attempt["marks"])
    answer = None if unfinished else attempt["answer"]
    reply = reply or answer or ""
    if status is None and not (trace or reply) and attempt["correct"] is None:
        status = "failed"
    elif status is None:
        status = "thinking_leaked" if trace and TRACE_KINDS[like] == "none" else "complete"
    summary = attempt["withheld"] and like == "native"
    if TRACE_KINDS[like] == "none" or summary:
        trace = ""
    elif like == "prompted":
        trace = trace or attempt["reply"]
    kind = "summary" if summary else TRACE_KINDS[like] if trace else "none"
    attempt.update(status=status, trace=trace, trace_kind=kind, reply=reply, answer=answer, unfinished=unfinished)
    if status in UNGRADED:
        attempt["correct"] = None
