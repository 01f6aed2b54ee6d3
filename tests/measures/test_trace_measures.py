import math
import random
import zlib

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from notebook_runner import attempts_of, run_notebooks
from scratchwork.measures import (
    density,
    describe_coverage,
    episode_units,
    label_episodes,
    label_traces,
    labelling,
    measurable,
    measure_lengths,
    split_at,
    window_density,
)
from scratchwork.measures.tokens import tokenize

TRACE = "We have 12 apples. Add them: 12 + 5 = 17.\n\nWait, let me check that. So the answer is 17."


def test_density_is_zlib_9_over_utf8():
    text = "größer ≤ " * 40
    assert density(text) == len(zlib.compress(text.encode(), 9)) / len(text.encode())
    assert math.isnan(density("")) and math.isnan(window_density("x" * 1023))


def test_length_lowers_density_but_not_on_windows():
    text = " ".join(random.Random(0).choices(TRACE.split(), k=20_000))
    assert density(text) < 0.8 * density(text[:2048])
    assert window_density(text) == pytest.approx(window_density(text[:2048]), abs=0.01)


@given(st.text(max_size=40))
def test_tokens_counted_piece_by_piece_are_those_of_the_whole_text(text):
    assert measure_lengths(pd.Series([text], dtype=object)).tokens[0] == len(tokenize(text, "symbols"))


def test_billed_tokens_leave_out_reasoning_that_is_not_the_trace(tmp_path):
    conditions = ["forced", "native", "prompted", "forced"]
    attempts = attempts_of([{"condition": name, "problem_id": 0, "trace": "先求总数。"} for name in conditions])
    attempts["output_tokens"] = pd.array([100, 100, 100, None], dtype="Int64")
    attempts["reasoning_tokens"] = pd.array([30, 80, None, None], dtype="Int64")
    lengths = run_notebooks(tmp_path, {}, "characterization", attempts=attempts, offline=True).table("trace_measures")
    assert lengths.billed_tokens.tolist() == pytest.approx([70, 100, 100, math.nan], nan_ok=True)


def test_empty_and_foreign_traces_get_no_labels():
    labelled = label_traces(pd.Series([TRACE, " ", "先求总数。再检查一遍。"], index=[7, 8, 9]))
    assert labelled.labels.to_dict() == {7: label_episodes(split_at(TRACE)), 8: None, 9: None}


def test_a_judge_replaces_the_classifier_and_its_failures_stay_missing():
    labelled = label_traces(pd.Series(["先求总数。", "Two."]), judge=lambda prompts: ["1: Other", "no idea"])
    assert labelled.labels.tolist() == [["Other"], None]


def test_a_second_run_computes_nothing_and_gives_the_same(tmp_path, monkeypatch):
    texts = pd.Series([TRACE, ""])
    first = label_traces(texts, tmp_path), measure_lengths(texts, tmp_path)
    monkeypatch.setattr(labelling, "label_episodes", None)
    monkeypatch.setattr(zlib, "compress", None)
    assert label_traces(texts, tmp_path).equals(first[0]) and measure_lengths(texts, tmp_path).equals(first[1])
    assert not any("apples" in path.read_text() for path in tmp_path.iterdir())


def test_every_attempt_that_is_not_measured_is_accounted_for():
    rows = [
        ("native", "complete", "raw", "Hm."),
        ("native", "truncated", "raw", "Hm"),
        ("native", "complete", "summary", ""),
        ("forced", "complete", "scratchpad", " \n"),
        ("forced", "malformed", "scratchpad", "{"),
        ("none", "complete", "none", ""),
    ]
    attempts = pd.DataFrame(rows, columns=["condition", "status", "trace_kind", "trace"])
    attempts = attempts.assign(like=attempts.condition, model="m", benchmark="b", problem_id="p")
    assert measurable(attempts).tolist() == [True, True, False, False, False, False]
    assert describe_coverage(attempts) == (
        "2 of 5 attempts that should have a trace are measured. Left out: 1 empty, 1 malformed, 1 only a summary. "
        "Cut off, and measured as far as they go: 1."
    )
    assert "same problems" in describe_coverage(attempts.assign(model=list("mnmnmn"), problem_id=list("pqpqpq")))


def test_an_unknown_episode_is_an_error_and_not_left_out_of_the_count():
    with pytest.raises(ValueError, match="'Guess' is not an episode"):
        episode_units(["Read", "Guess"])
