"""What servers and models did besides what was asked: words added to the prompt, and attempts that went astray."""

import json
from collections.abc import Iterator
from textwrap import shorten
from typing import Any, NamedTuple

import pandas as pd

from scratchwork.collect.dialects import ignored_settings
from scratchwork.collect.outcomes import OUT_OF_ROOM, OVERRUN
from scratchwork.records import UNGRADED
from scratchwork.study.notebook import Study

# A switch and the opening of a reply or a thought take fewer.
MOST_OWN_WORDS, MOST_OWN_TOKENS = 12, 16
OFTEN = 0.1
COMPARED = ["benchmark", "model", "condition", "baseline", "by", "extra_tokens", "added", "removed", "added_prompt"]


class _Sent(NamedTuple):
    row: Any
    told: list[str]  # our messages
    lines: list[str]  # the rendered prompt without them
    system: bool
    tool: bool


def prompt_differences(attempts: pd.DataFrame) -> pd.DataFrame:
    """Each condition's first prompt against that of the plainest, on one problem.

    `added` and `removed` are the server's own lines. `added_prompt` says what the condition does not account for.
    """
    sent = attempts[(attempts.origin == "collected") & (attempts.turns > 0) & ~attempts.status.isin(UNGRADED)]
    rows = []
    for (benchmark, model), group in sent.groupby(["benchmark", "model"], sort=False):
        problem = group.groupby("problem_id", sort=False).condition.nunique().idxmax()
        firsts = [_sent(row) for row in group[group.problem_id == problem].drop_duplicates("condition").itertuples()]
        for own in firsts:
            ranks = [(s.row.thinking != "off", s.tool, s.told != own.told, s.row.like == "direct") for s in firsts]
            plain = firsts[ranks.index(min(ranks))]
            rows.append((benchmark, model, own.row.condition, plain.row.condition, *_against(own, plain)))
    return pd.DataFrame(rows, columns=COMPARED).astype(dict.fromkeys(COMPARED, "str") | {"extra_tokens": "Int64"})


def confound(attempts: pd.DataFrame, model: str, *conditions: str) -> str:
    """How the prompts of these conditions differ, if in more than the conditions say."""
    own = attempts[(attempts.model == model) & attempts.condition.isin(conditions)]
    added = own.reindex(columns=["added_prompt"]).added_prompt.astype("str").fillna("")
    return added.max() if added.nunique() > 1 else ""


def _sent(row: Any) -> _Sent:
    exchange = json.loads(row.conversation)
    turns, frame = exchange["messages"], exchange.get("prompt", "")
    last_question = max(place for place, turn in enumerate(turns) if turn["role"] == "user")
    told = [turn["content"] for turn in turns[: last_question + 1] if turn["content"]]
    for text in told:
        frame = frame.replace(text.strip(), "…", 1)
    lines = [line for line in frame.splitlines() if line.strip()]
    return _Sent(row, told, lines, turns[0]["role"] == "system", bool(exchange["tools"]))


def _against(own: _Sent, plain: _Sent) -> tuple[str, Any, str, str, str]:
    """A template describes a tool in its own words, and drops its own system prompt for one of ours."""
    extra = own.row.prompt_tokens - plain.row.prompt_tokens
    whose = f"under {own.row.condition} than under {plain.row.condition}"
    if own.lines and plain.lines:
        added = [line for line in own.lines if line not in plain.lines]
        removed = [line for line in plain.lines if line not in own.lines]
        strays = added * (not own.tool and own.system >= plain.system)
        strays += removed * (not plain.tool and own.system == plain.system)
        said = f"the chat template has other words {whose}, such as “{shorten(max(strays, key=len, default=''), 200)}”"
        is_confound = len(" ".join(strays).split()) > MOST_OWN_WORDS
        return "rendered prompt", extra, "\n".join(added), "\n".join(removed), said * is_confound
    if pd.isna(extra) or own.told != plain.told or own.tool and not plain.tool:
        return "not checked", extra, "", "", ""
    is_confound = extra > MOST_OWN_TOKENS or extra < -MOST_OWN_TOKENS and not plain.tool
    said = f"the same messages count {abs(extra)} tokens {'more' if extra > 0 else 'fewer'} {whose}"
    return "prompt tokens", extra, "", "", said if is_confound else ""


def warn_of_faults(study: Study, attempts: pd.DataFrame) -> None:
    """For each model and condition, what a table of statuses does not show, with its cause and remedy."""
    attempts = attempts.assign(detail=attempts.detail.mask(attempts.private, ""))
    ungraded = attempts[attempts.status.isin(UNGRADED)]
    # Causes that differ only in their counts are one cause.
    causes = ungraded.detail.str.replace(r"(?<!HTTP )\b\d+", "", regex=True).rename("cause")
    for (model, status, origin, _), group in ungraded.groupby(["model", "status", "origin", causes]):
        under, cause = ", ".join(study.style.ordered(group.condition)), group.detail.iloc[0].rstrip(".")
        why = f": {cause}" if cause else "" if origin == "collected" else " in the imported file"
        remedy = " Run again to retry them." if status != "unsupported" and origin == "collected" else ""
        text = f"{len(group)} of the attempts of '{model}' ({under}) went ungraded as `{status}`{why}.{remedy}"
        study.warn(text, model=str(model))
    asked = attempts[(attempts.origin == "collected") & (attempts.turns > 0) & ~attempts.status.isin(UNGRADED)]
    for (model, condition), group in asked.groupby(["model", "condition"]):
        for text in _faults(study, str(model), str(condition), group):
            study.warn(text, model=str(model), condition=str(condition))


def _faults(study: Study, model: str, condition: str, group: pd.DataFrame) -> Iterator[str]:
    spec, like = study.params.model_named(model), study.params.like(condition)
    of_all = f"of {len(group)} {condition} attempts"
    if leaked := (group.status == "thinking_leaked").sum():
        yield f"'{model}' thought in {leaked} {of_all}, with thinking off."
    if like == "forced":
        if empty := ((group.trace == "") & (group.status != "refused")).sum():
            yield f"'{model}' wrote nothing in the scratchpad in {empty} {of_all}."
        if group.looped.any():
            yield f"'{model}' went round in a loop in {group.looped.sum()} {of_all}."
        if (group.thinking != "off").any():
            yield f"'{model}' cannot stop thinking, so its `{condition}` ran at its lowest effort, unlike others'."
        if spec.tool_description:
            yield f"'{model}' had a tool description of its own, so its `{condition}` is not the other models'."
    if len(refused := group.detail[group.status == "refused"]) >= OFTEN * len(group):
        why = refused.mode().iloc[0].rstrip(".")[:200]
        yield f"{len(refused)} {of_all} of '{model}' were refused, and count as wrong{': ' * bool(why)}{why}."
    cut = group.detail[group.status == "truncated"]
    if len(early := cut[cut.str.startswith((OUT_OF_ROOM, OVERRUN, "the context"))]):
        why = early.iloc[0].partition(" (")[0]
        yield f"{len(early)} {of_all} of '{model}' were cut short, but not by max_tokens: {why}."
    if (capped := len(cut) - len(early)) >= OFTEN * len(group):
        yield f"{capped} {of_all} of '{model}' met the cap on tokens. Raise max_tokens."
    yield from ignored_settings(spec, thinks=like == "native")
