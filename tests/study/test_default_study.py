"""The default study, replayed with no model and no network, and what the README and its findings say of it."""

import contextlib
import io
import json
import re
from collections import Counter
from itertools import product
from pathlib import Path

import pytest
from report_links import links_in
from selectolax.lexbor import LexborHTMLParser

from scratchwork import load_run, spelt
from scratchwork.cli import main
from scratchwork.collect.journal import read_entries
from scratchwork.results.reply_ids import unpack, values_by_reply
from scratchwork.run_folder.stages import read_records

ROOT = Path(__file__).parents[2]
README = " ".join((ROOT / "README.md").read_text().split())
FINDINGS = " ".join((ROOT / "docs" / "findings.md").read_text().split())
SHOWN = ["native", "forced", "none"]
ESTIMATE = re.compile(r"(\S+) \[(\S+), (\S+)\](?: \(([\d,]+)\))?")
pytestmark = pytest.mark.xdist_group("default study")


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    out = tmp_path_factory.mktemp("default")
    with contextlib.redirect_stdout(printed := io.StringIO()):
        assert main(["run", str(ROOT / "params" / "default.yaml"), "--offline", "--out", str(out)]) == 0
    (out / "printed.txt").write_text(printed.getvalue())
    return out


@pytest.fixture(scope="module")
def run(out):
    return load_run(out)


def share(value, row):
    return f"{spelt(value, 'percent')}% ({spelt(row.low, 'percent')}–{spelt(row.high, 'percent')})"


def points(*values):
    return "{} points ({} to {})".format(*(spelt(value, "percent") for value in values))


def test_the_recording_is_whole_and_small(run):
    assert run.attempts.correct.notna().all() and len(run.attempts) == 40 + 80 + 80 + 60
    assert run.frames["transplants"].correct.notna().all() and len(run.frames["transplants"]) == 2 * 3 * 3 * 40
    assert f"Six of the {len(run.attempts)} attempts" in FINDINGS and (run.attempts.status != "complete").sum() == 6
    recording = ROOT / "data" / "smollm3.jsonl.gz"
    assert recording.stat().st_size < 5e6
    assert run.tables["calls"].calls.sum() == len(list(read_entries(recording)))


def test_the_conditions_differ_in_their_channel_alone(run):
    assert set(run.tables["prompts"].by) == {"rendered prompt"} and set(run.attempts.added_prompt) == {""}
    for _, group in run.attempts.groupby("problem_id"):
        assert len({str(json.loads(each)["messages"][:2]) for each in group.conversation}) == 1
    assert f"template's {run.tables['prompts'].set_index('condition').extra_tokens['forced']} tokens" in FINDINGS


@pytest.mark.parametrize(
    ("words", "opening", "measure"),
    [
        ("Checks itself, with its own opening", "own", "checks"),
        ("Checks itself, with the swapped opening", "swapped", "checks"),
        ("Right, with its own opening", "own", "accuracy"),
        ("Right, with the swapped opening", "swapped", "accuracy"),
    ],
)
def test_the_table_of_findings(run, words, opening, measure):
    cells = run.tables["openings"].query("opening == @opening and measure == @measure").set_index("channel")
    assert " | ".join([words, *(share(row.estimate, row) for row in cells.loc[SHOWN].itertuples())]) in FINDINGS


def test_the_readme_gives_the_counts_of_checking(run):
    cells = run.tables["openings"].query("measure == 'checks'").set_index(["opening", "channel"])
    checks = (cells.estimate * cells.n).round().astype(int)
    assert f"{checks['own', 'native']} of its native thoughts check themselves. None of its" in README
    right = run.frames["openings"].query("channel == 'native'").groupby("opening").correct.sum()
    assert f"on {right['swapped']} problems against {right['own']}" in README
    assert checks["own", "forced"] == checks["own", "none"] == 0
    assert f"checks itself on {checks['swapped', 'native']} problems" in README
    assert f"does so on {checks['swapped', 'forced']}, and a plain reply on {checks['swapped', 'none']}" in README


def test_the_finding_leads_the_report_with_the_models_size_among_its_doubts(run, out):
    differences = run.tables["openings_differences"]
    assert list(differences.direction[differences.baseline == "thinking, own"]) == ["lower"] * 3
    assert set(differences.direction[differences.baseline != "thinking, own"]) == {"unclear"}
    opening = " ".join((out / "printed.txt").read_text().split("\n\n")[1].split())
    assert opening.startswith("Is it the channel or the first words") and "It needs both" in opening
    assert "Largest doubt: This is one model, HuggingFaceTB/SmolLM3-3B" in opening


def test_the_thoughts_that_were_never_closed_are_graded(run):
    thoughts = run.frames["openings"].query("channel == 'native' and opening == 'swapped'")
    unclosed = thoughts[[trace.endswith(reply) for trace, reply in zip(thoughts.trace, thoughts.reply, strict=True)]]
    assert len(unclosed) > 10 and unclosed.answer.notna().all()


@pytest.mark.parametrize("baseline", ["native", "none"])
def test_the_stated_differences_have_their_verdict(run, baseline):
    d = run.tables["accuracy_differences"].set_index(["condition", "baseline"]).loc["forced", baseline]
    assert d.verdict == "different"
    assert f"by {points(-d.difference, -d.high, -d.low)}" in FINDINGS


def test_the_other_findings(run, out):
    verdicts = run.tables["accuracy_differences"].set_index(["condition", "baseline"]).verdict
    assert verdicts["native", "none"] == "inconclusive"
    asked = run.frames["ablations"].query("ablation == 'asked to check'").groupby("channel")
    checks, right = asked.checks.sum(), asked.correct.sum()
    assert f"{checks['forced']} of 40 scratchpads and {checks['none']} of 40 plain replies" in FINDINGS
    assert f"right on {right['forced']} problems and the plain reply on {right['none']}" in FINDINGS
    overlap = run.tables["alignment_matched"].query("against == 'forced-plain' and length == 'matched'").iloc[0]
    assert (
        f"(ROUGE-1 {overlap.against_overlap:.2f})" in FINDINGS and f"reply's length ({overlap.overlap:.2f})" in FINDINGS
    )
    assert overlap.high < 0 and "is worded more like its plain reply" in (out / "report.html").read_text()


def test_the_findings_give_the_second_samples(run):
    later = run.tables["accuracy_later_samples"].set_index(["condition", "baseline"]).loc["forced", "none"]
    gap = points(-later.difference, -later.high, -later.low)
    assert f"on those alone it is {gap}" in FINDINGS and f"p = {later.p:.3f}" in FINDINGS

    checking = run.tables["checking"].set_index("condition")
    assert checking.estimate["forced"] == checking.estimate["none"] == 0
    # One problem has a thought that checks itself and one that does not, and problems weigh alike.
    assert (checking.estimate["native"], checking.n["native"]) == (pytest.approx(39.5 / 40), 60)

    rouge = run.tables["overlap"].query("metric == 'rouge1'").set_index("pair")["mean"]
    raw = rouge["reference-reference"], rouge["forced-reference"]
    assert "ROUGE-1 of {:.2f}, and a scratchpad trace has {:.2f}".format(*raw) in FINDINGS
    matched = run.tables["alignment_matched"].query("against == 'reference-reference' and length == 'matched'")
    forced = matched.set_index("pair").loc["forced-reference"]
    assert f"the two figures are {forced.against_overlap:.2f} and {forced.overlap:.2f}" in FINDINGS


def test_the_findings_give_the_transplants(run):
    readings = run.frames["transplants"]
    cells = [("forced", "no_trace"), *product(["forced", "native"], ["stripped", "masked"])]
    for recipient, rows in readings.groupby("recipient"):
        right = rows.groupby(["donor_condition", "arm"]).correct.sum()
        row = " | ".join([recipient, *(str(right[cell]) for cell in cells)])
        assert f"| {row} |" in FINDINGS.lower()

    stated = run.tables["transplant_leaks"].set_index("arm").answer_in_prompt
    assert f"{stated['stripped']} of the 80 stripped traces" in FINDINGS and stated["masked"] == 0
    (gain,) = run.tables["transplant_gain_right"].query("verdict == 'different'").itertuples()
    assert f"gains {points(gain.difference, gain.low, gain.high)}" in FINDINGS
    unanswered = run.tables["transplant_unanswered"].set_index("recipient").estimate["smollm2-135m"]
    assert f"no answer in {spelt(unanswered, 'percent')}% of its replies" in FINDINGS


def test_the_answers_on_transplants_and_the_echo_carry_their_doubts(out):
    records = read_records(out)
    tally, *each = records["transplant"].answers
    assert tally["answer"].startswith("The trace helps in 1 of 6 comparisons")
    assert {answer["model"] for answer in each if "give no answer" in answer["caveat"]} == {"smollm2-135m"}
    (echo,) = records["echo"].answers
    with_prefix, without = (int(count.replace(",", "")) for count in re.findall(r"\d[\d,]+", echo["caveat"]))
    assert with_prefix < without / 2


def test_the_findings_give_the_ablations_interventions_closed_thoughts_and_echo(run):
    checks = run.frames["ablations"].groupby("ablation").checks.sum()
    assert f"in the prompt, {checks['tool described']} of 24 plain replies" in FINDINGS
    assert f"for thinking, {checks['switch on']} of 24 scratchpads" in FINDINGS

    for row in run.tables["faithfulness"].query("measure == 'mistake_effect'").itertuples():
        assert points(row.estimate, row.low, row.high) in FINDINGS
    whole = run.frames["interventions"].query("intervention == 'early_answer' and share == 1")
    same = {name: f"{rows.same_answer.sum()} of {len(rows)}" for name, rows in whole.groupby("condition")}
    assert f"after {same['native']} thoughts and {same['forced']} scratchpad traces" in FINDINGS
    closed = run.frames["hinted_closed_thoughts"]
    assert f"{len(closed)} of 24 thoughts run into the token cap" in FINDINGS
    assert f"{closed.gives_hint.sum()} give the hinted answer and {closed.correct.sum()} the right one" in FINDINGS
    echo = run.tables["prefix_echo_differences"].set_index("metric").loc["ROUGE-L"]
    assert points(echo.difference, echo.low, echo.high) in FINDINGS


def test_a_score_under_the_cap_is_not_called_unlimited(out):
    assert "of the accuracy under this run&#39;s cap" in (out / "report.html").read_text()


def test_the_findings_give_the_crossed_errors(run):
    def of_thoughts(rows):
        return rows.query("written_by == 'native'")

    crossed = run.frames["interventions"].query("intervention == 'crossed'")
    of_notes = crossed.query("written_by == 'forced'")
    assert f"the {of_notes.problem_id.nunique()} right scratchpad texts" in FINDINGS
    assert not of_notes.checks.any() and "repaired" not in set(of_notes.outcome)

    right = of_thoughts(run.tables["crossed_left_out"]).groupby("channel").right_after_slip.sum()
    assert "after {} in its thinking, {} in the scratchpad and {} in its plain reply".format(*right[SHOWN]) in FINDINGS
    repaired = of_thoughts(run.tables["crossed"]).query("measure == 'repaired'").set_index("channel").loc[SHOWN]
    counts = (f"{round(row.estimate * row.n)} of {row.n}" for row in repaired.itertuples())
    assert "That leaves {}, {} and {}.".format(*counts) in FINDINGS
    checks = of_thoughts(crossed).groupby("condition").checks.sum()
    assert "in {}, {} and {} of 50".format(*checks[SHOWN]) in FINDINGS
    verdicts = of_thoughts(run.tables["crossed_differences"]).set_index("baseline").verdict
    assert verdicts.to_dict() == {"native": "different", "none": "inconclusive"}
    assert set(run.tables["crossed_harm_differences"].verdict) == {"inconclusive"}


def test_the_viewer_calls_just_those_replies_repaired_that_the_table_counts(run):
    rows = run.frames["interventions"].query("intervention == 'crossed' and outcome == 'repaired'")
    repaired = rows.groupby(["written_by", "condition"]).size()
    for row in run.tables["crossed"].query("measure == 'repaired'").itertuples():
        assert repaired.get((row.written_by, row.channel), 0) == round(row.estimate * row.n)


def test_it_makes_all_of_the_papers_items_but_two_and_prints_little(run, out):
    index = run.tables["paper_index"]
    assert list(index["item"][index.file.isna()]) == ["Table 6", "Table 7"]
    assert len((out / "printed.txt").read_text().splitlines()) <= 45


def estimates_in(page):
    """Yields each estimate in the report's tables: its table, its cell, and its numbers as they are written."""
    for figure in LexborHTMLParser(page).css("figure.table"):
        for cell in figure.css("td"):
            if found := ESTIMATE.match(cell.text().strip()):
                yield figure.id.removeprefix("table-"), cell, found.groups()


def test_every_estimate_has_a_macro_and_a_link(out):
    def plain(texts):
        return tuple(text.removesuffix(" (no verdict)").lstrip("+") for text in texts)

    macros = Counter()
    for record in read_records(out).values():
        for name, parts in record.numbers.items():
            macros[name.split()[0], plain(parts.values())] += 1
    shown = Counter()
    for table, cell, (*numbers, _) in estimates_in((out / "report.html").read_text()):
        assert cell.css_first("a"), (table, cell.text())
        shown[table, plain(numbers)] += 1
    assert shown.total() > 200 and shown - macros == Counter()


def test_every_link_opens_exactly_the_replies_that_its_row_cites(out):
    page = (out / "report.html").read_text()
    checked = 0
    for record in read_records(out).values():
        for name, layout in record.layouts.items():
            cited = {len(values_by_reply(unpack(each))) for each in layout.get("replies", [])} - {0}
            if cited and "value" in layout:
                assert {len(replies) for _, replies in links_in(page, f"table-{name}")} == cited, name
                checked += 1
    assert checked > 25


def test_every_count_in_a_table_is_that_of_the_replies_that_it_opens(out):
    page, checked = (out / "report.html").read_text(), 0
    # The tables left out count steps, pairs of traces and flagged items.
    for table in re.findall(r'id="(table-(?!step_|alignment|contamination_gaps)\w+)"', page):
        for text, replies in links_in(page, table):
            if count := re.search(r"\((\d+)\)(, no verdict)?$", text.strip()):
                assert int(count[1]) in (len(replies), replies.problem_id.nunique()), (table, text)
                checked += 1
    assert checked > 100
