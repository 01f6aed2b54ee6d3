"""The default study, replayed through every notebook with no model and no network, and what the README says of it."""

import json
from pathlib import Path

import pytest

from scratchwork import load_run
from scratchwork.cli import main

ROOT = Path(__file__).parents[2]
README = " ".join((ROOT / "README.md").read_text().split())
SHOWN = ["none", "none-check", "forced", "forced-check", "native"]
pytestmark = pytest.mark.xdist_group("default study")


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    out = tmp_path_factory.mktemp("default")
    assert main(["run", str(ROOT / "params" / "default.yaml"), "--offline", "--out", str(out)]) == 0
    return out


@pytest.fixture(scope="module")
def run(out):
    return load_run(out)


def line(table, cell):
    return " | ".join(map(cell, table.set_index("condition").loc[SHOWN].itertuples()))


def share(value, row):
    return f"{value:.0%} ({row.low * 100:.0f}–{row.high * 100:.0f})"


def test_the_recording_is_whole_and_small(run):
    assert run.attempts.correct.notna().all() and len(run.attempts) == 5 * 40 + 23
    assert (ROOT / "data" / "smollm3.jsonl.gz").stat().st_size < 5e6


def test_the_conditions_differ_in_their_channel_alone(run):
    assert set(run.tables["prompts"].by) == {"rendered prompt"} and set(run.attempts.added_prompt) == {""}
    for _, group in run.attempts[~run.attempts.condition.str.endswith("-check")].groupby("problem_id"):
        assert len({str(json.loads(each)["messages"][:2]) for each in group.conversation}) == 1
    assert f"template's {run.tables['prompts'].set_index('condition').extra_tokens['forced']} tokens" in README


def test_the_readmes_table(run):
    accuracy, lengths = run.tables["accuracy"], run.tables["characterization"].query("measure == 'chars'")
    assert "themselves | " + line(run.tables["checking"], lambda row: share(row.estimate, row)) in README
    assert "characters | " + line(lengths, lambda row: f"{row.median:,.0f}") in README
    assert "Accuracy | " + line(accuracy, lambda row: share(row.accuracy, row)) in README
    assert "meant | " + line(accuracy, lambda row: f"{row.complete} of {row.attempts}") in README
    rouge = run.tables["alignment"].query("metric == 'rouge1'").set_index("pair")["mean"]
    for kind, conditions in (("reference", SHOWN[:4]), ("plain", SHOWN[2:4])):
        assert " | ".join(f"{rouge[f'{condition}-{kind}']:.2f}" for condition in conditions) + " | |" in README


@pytest.mark.parametrize(
    ("condition", "baseline", "words"),
    [
        ("forced", "native", "than `native`"),
        ("forced", "none", "than `none`"),
        ("forced-check", "native", "below `native`"),
    ],
)
def test_the_readmes_differences_have_their_verdict(run, condition, baseline, words):
    d = run.tables["accuracy_differences"].set_index(["condition", "baseline"]).loc[condition, baseline]
    assert d.verdict == "different"
    assert f"{words}, by {-d.difference * 100:.0f} points ({-d.high * 100:.0f} to {-d.low * 100:.0f})" in README


def test_the_readmes_other_claims(run, out):
    verdicts = run.tables["accuracy_differences"].set_index(["condition", "baseline"]).verdict
    assert verdicts["forced-check", "none"] == verdicts["forced-check", "none-check"] == "inconclusive"
    forced = run.attempts.query("condition == 'forced'")
    assert f"In {(~forced.trace.str.contains('=|equals')).sum()} of the 40 forced attempts" in README
    assert f"the model scores {run.attempts[run.attempts.like == 'direct'].correct.mean():.0%}." in README
    assert "is worded more like its plain reply" in (out / "report.html").read_text()


def test_a_score_under_the_cap_is_not_called_unlimited(out):
    assert "80% under its cap on tokens, which 3 of 40 attempts met" in (out / "report.html").read_text()


def test_a_conditions_meaning_quotes_its_prompt_and_claims_no_repeats(run):
    meanings = run.tables["conditions"].set_index("condition").meaning
    assert "system_prompt “You are" in meanings["forced-check"] and "repeated" not in meanings["native"]
