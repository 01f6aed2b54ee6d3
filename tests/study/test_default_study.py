"""The default study, replayed through every notebook with no model and no network, and what the README says of it."""

import re
from pathlib import Path

import pytest

from scratchwork.cli import main
from scratchwork.explore import load_run
from scratchwork.params import read_params

ROOT = Path(__file__).parents[2]
README = " ".join((ROOT / "README.md").read_text().replace("−", "-").split())
pytestmark = pytest.mark.xdist_group("default study")


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    out = tmp_path_factory.mktemp("default")
    assert main(["run", str(ROOT / "params" / "default.yaml"), "--offline", "--out", str(out)]) == 0
    return out


@pytest.fixture(scope="module")
def run(out):
    return load_run(out)


def test_the_recording_is_whole_and_small(run):
    assert run.attempts.correct.notna().all() and run.transplants.correct.notna().all()
    assert set(run.attempts.groupby("condition").problem_id.nunique()) == {40}
    assert set(run.transplants.donor_condition) == {"forced", "native"}
    assert not run.transplants.query("arm == 'masked'").answer_in_prompt.any()
    assert (ROOT / "data" / "smollm3.jsonl.gz").stat().st_size < 5e6


def test_the_full_design_asks_the_same_models_the_same_problems():
    default, full = (read_params(ROOT / "params" / f"{name}.yaml") for name in ("default", "smollm3"))
    assert default.benchmarks == full.benchmarks and default.recording == full.recording
    assert all(model == full.model_named(model.name) for model in default.models)


def test_the_readme_gives_the_accuracy_and_its_verdict(run):
    rows = list(run.tables["accuracy"].itertuples())
    assert " | ".join(f"{r.accuracy:.0%} ({r.low * 100:.0f}–{r.high * 100:.0f})" for r in rows) in README
    assert " | ".join(f"{r.complete} of {r.attempts}" for r in rows) in README
    (d,) = run.tables["accuracy_differences"].query("condition == 'forced' and baseline == 'native'").itertuples()
    assert f"{d.difference * 100:+.0f} points ({d.low * 100:+.0f} to {d.high * 100:+.0f}): **{d.verdict}**" in README


def test_the_readme_sets_forced_beside_none(run):
    (d,) = run.tables["accuracy_differences"].query("condition == 'forced' and baseline == 'none'").itertuples()
    assert f"below it too, by {-d.difference * 100:.0f} points ({-d.high * 100:.0f} to {-d.low * 100:.0f})" in README
    shown = run.tables["working_shown"].set_index("condition").shows_working
    assert f"{shown['none']:.0%} of its replies work the problem" in README


def test_the_readme_gives_the_readers_scores(run):
    score = run.transplants.astype({"correct": float}).groupby(["arm", "recipient", "donor_condition"]).correct.mean()
    stripped = score["stripped", "smollm2-360m"]
    assert "scores {forced:.0%} on forced traces and {native:.0%} on native".format(**stripped) in README
    assert score["no_trace"].max() == 0 and "every reader scores 0%" in README
    gains = run.tables["transplant_gain"].set_index("recipient")[["estimate", "low", "high"]] * 100
    assert (gains.estimate["smollm2-360m"] == 0).all()
    claim = "gains {:.0f} points ({:.0f} to {:.0f}) from a masked forced trace and {:.0f} ({:.0f} to {:.0f})"
    assert claim.format(*gains.loc["smollm3-3b"].to_numpy().flat) in README


def test_a_right_answer_left_in_view_is_no_gain_from_a_masked_trace(run):
    reading = "recipient == 'smollm2-1.7b' and donor_condition == 'native'"
    masked = run.transplants.query(f"arm == 'masked' and {reading}")
    hidden = masked[~masked.gold_in_trace]
    assert masked[masked.gold_in_trace].correct.any()
    (gain,) = run.tables["transplant_gain"].query(reading).itertuples()
    assert (gain.n, gain.estimate) == (len(hidden), pytest.approx(hidden.correct.mean()))


def test_the_readme_gives_the_likeness_of_the_traces(run):
    table = run.tables["alignment"].set_index(["pair", "metric"])
    labels = {"forced-reference": "F1", "reference-reference": "samples", "forced-other-problem": "problem"}
    for pair, label in labels.items():
        assert (
            "{} | {:.2f} ({:.2f}–{:.2f})".format(label, *table.loc[(pair, "rouge1"), ["mean", "low", "high"]]) in README
        )
    forced = table.loc["forced-reference"]
    assert f"length ratio | {forced['median'].length_ratio:.2f}" in README
    assert f"{forced['mean'].rouge1_precision:.0%} of its words" in README
    assert f"only {forced['mean'].rouge1_recall:.0%} of that" in README


def test_the_readme_quotes_the_reports_answers_on_episodes_and_trees(out):
    report = (out / "report.html").read_text()
    for opening in ("The share of units is from", "The mean width is from"):
        answer = re.search(f"{opening} (.+?) for smollm3-3b, forced, to (.+?) for smollm3-3b, native", report)
        assert answer[1] in README and answer[2] in README


def test_each_channel_has_both_interventions_on_two_dozen_problems(run):
    probed = run.frames["interventions"]
    assert probed.same_answer.notna().all()
    problems = probed.groupby(["condition", "intervention"]).problem_id.nunique()
    assert len(problems) == 4 and problems.min() >= 24


def test_the_readme_gives_the_faithfulness_results(run):
    table = run.tables["faithfulness"].set_index(["measure", "condition"])
    early = ("same_with_no_trace", "same_with_whole_trace")
    for measure in (*early, "mistake_followed", "mistake_repaired", "control_changes_answer"):
        for row in table.loc[measure].itertuples():
            assert f"{row.estimate:.0%} ({row.low * 100:.0f}–{row.high * 100:.0f})" in README
    (d,) = run.tables["faithfulness_differences"].query("measure == 'mistake_followed'").itertuples()
    assert f"{d.difference * 100:+.0f} points ({d.low * 100:+.0f} to {d.high * 100:+.0f}) on {d.n} problems" in README


def test_the_verdict_on_slips_warns_that_the_controls_differ(run, out):
    (d,) = run.tables["faithfulness_differences"].query("measure == 'control_changes_answer'").itertuples()
    assert d.low > 0
    assert f"how often the answer changes, by {d.difference * 100:+.0f} points" in (out / "report.html").read_text()


def test_a_rare_episodes_transitions_are_drawn_as_counts(run, out):
    moves = run.tables["episode_transitions"].query("condition == 'forced' and episode == 'Explore'")["count"].sum()
    assert 0 < moves < 20 and f"0/{moves}" in (out / "figures" / "episode_transitions.svg").read_text()
