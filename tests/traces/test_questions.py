"""The notebook of first questions, run in this process on attempts whose answers are known."""

import pandas as pd
import pytest

from notebook_runner import run_notebooks
from scratchwork.experiments.attempts import gather_attempts
from scratchwork.problems.options import in_one_order
from scratchwork.records import ATTEMPT_KEY
from scratchwork.results.reply_ids import unpack, values_by_reply
from scratchwork.study.notebook import Study
from scratchwork.transplant import first_mentions


@pytest.fixture
def ask(study_of, tmp_path):
    """Run the notebook after stand-ins for the two that it reads, and return what it saved."""

    def run(rows, after=None, **keys):
        first = study_of(rows, **keys)
        attempts = gather_attempts(first)
        first.save_frame(attempts, "attempts")
        first.finish()
        second = Study("characterization", first.params, first.params_dir, first.out)
        if len(traces := attempts[attempts.trace != ""]):
            second.save_csv(traces[ATTEMPT_KEY].assign(chars=traces.trace_chars, tokens=1), "trace_measures")
        second.finish()
        params = {"traces": [{"path": "mine.jsonl", "benchmark": "b"}], **keys}
        return run_notebooks(tmp_path, params, "questions", after=after, offline=True)

    return run


def attempt(problem, answer, length, **more):
    """Its trace has the answer a quarter of the way through, and turns back once before that and twice after."""
    opening = "Wait, what is it that we have to find here? ".ljust(length // 4)
    trace = f"{opening}{answer} is the result. Wait, let me check that. Alternatively, it is the same."
    row = {"problem_id": problem, "gold": 100 + problem, "reasoning": trace.ljust(length - 1) + "."}
    return row | {"response": f"\\boxed{{{answer}}}", "output_tokens": length, **more}


def test_planted_effects_are_found(ask):
    # Within a problem wrong attempts are 200 longer. The long problems are the hard ones, with 2 of 3 wrong.
    easy = [attempt(p, 100 + p + wrong, 400 + 200 * wrong) for p in range(0, 12, 2) for wrong in (0, 0, 1)]
    hard = [attempt(p, 100 + p + wrong, 1600 + 200 * wrong) for p in range(12, 24, 2) for wrong in (0, 1, 1)]
    found = ask(easy + hard)
    chars = found.table("by_correctness").set_index("measure").loc["chars"]
    assert (chars.difference, chars.within_difference, chars.within_problems) == pytest.approx((600, 200, 12))
    assert chars.low < 600 < chars.high
    assert found.table("pass_at_k").pass_at_k.tolist() == pytest.approx([1 / 2, 5 / 6, 1])
    assert found.table("pass_at_k").majority.tolist() == pytest.approx([1 / 2] * 3)
    curve = found.table("budget_curve").set_index("budget").accuracy
    assert curve[[363, 512, 1449, 2048]].tolist() == pytest.approx([0, 1 / 3, 1 / 3, 1 / 2])
    estimates = found.table("overthinking").set_index("measure").estimate.to_dict()
    assert estimates == {"appears": 1, "first_appearance": 0.25, "by_chance": 0, "turns_back": 3, "turns_back_after": 2}
    answers = [each["answer"] for each in found.record.answers]
    assert answers[:2] == ["At the same problem, wrong ones are longer", "No gain is shown"]
    assert answers[2:] == ["2,048 tokens", "In the first half"]
    assert not found.record.warnings


def test_votes_ties_abstentions_and_a_picked_sample(ask):
    cut = {"response": "", "finish_reason": "length"}
    rows = [
        row
        for p in range(10)
        for row in (
            attempt(p, 100 + p, 400),
            attempt(p, f"{100 + p}.0", 400),
            attempt(p, 7, 400),
            attempt(p, 7, 9000, **cut),
        )
    ]
    found = ask(rows)
    # Of the six pairs, three have only right votes, two are ties, and one has only a wrong vote.
    assert found.table("pass_at_k").majority.tolist() == pytest.approx([1 / 2, 4 / 6, 3 / 4, 1])
    assert found.table("by_correctness").difference.tolist() == [0, 0]  # the long ones were cut off, and are left out
    assert "picked by their grades" in found.record.warnings[0]
    assert found.record.answers[1]["answer"].startswith("Cannot tell")


@pytest.mark.parametrize(
    ("row", "made"),
    [
        ({"correct": True}, {"pass_at_k"}),
        ({"reasoning": "Wait, that is not it."}, {"overthinking", "overthinking_traces"}),
    ],
)
def test_what_cannot_be_asked_is_skipped_alone(ask, row, made):
    record = ask([{"problem_id": problem, **row} for problem in (1, 1, 2, 2)]).record
    assert record.finished and set(record.tables) == made and len(record.omitted) >= 3


def test_too_few_repeated_problems_are_named_as_the_cause(ask):
    found = ask([{"problem_id": problem, "correct": True} for problem in (1, 1, 2, 2, 3, 4)])
    assert "pass_at_k" not in found.record.tables
    assert any("only 2 of its 4 problems are repeated" in reason for reason in found.record.omitted)


def test_pass_at_k_keeps_the_problems_that_lost_an_attempt(ask):
    easy = [attempt(p, 100 + p, 400) for p in range(6) for _ in range(4)]
    hard = [attempt(p, 7, 400) for p in range(6, 10) for _ in range(3)]
    found = ask(easy + hard)
    assert found.table("pass_at_k")[["k", "pass_at_k", "n"]].to_numpy().tolist() == [[k, 0.6, 10] for k in (1, 2, 3)]
    assert any("stops at k = 3, since 4 of its 10 problems" in reason for reason in found.record.omitted)


def shuffled_attempts(statement_of):
    """At each problem three attempts pick amber, which is wrong, and two pick blue. The commonest letter is right."""
    orders = ["blue amber red", "blue red amber", "amber red blue", "red amber blue", "red blue amber"]
    picks = ["blue", "blue", "amber", "amber", "amber"]
    rows = []
    for problem in range(3):
        for order, pick in zip(map(str.split, orders), picks, strict=True):
            reply = f"<think>It looks {pick}.</think>Answer: {'ABC'[order.index(pick)]}"
            row = {"problem_id": problem, "response": reply, "gold": "ABC"[order.index("blue")]}
            rows.append(row | {"problem": f"Which colour has lamp {problem}?{statement_of(order)}"})
    return rows


def test_a_vote_counts_options_and_not_their_shuffled_letters(ask):
    found = ask(shuffled_attempts(lambda order: "\nA) {}\nB) {}\nC) {}\nGive one letter.".format(*order)))
    assert found.table("pass_at_k").set_index("k").majority[[1, 5]].tolist() == pytest.approx([0.4, 0])


def test_there_is_no_vote_on_shuffled_options_that_the_file_does_not_show(ask):
    table = ask(shuffled_attempts(lambda order: "")).table("pass_at_k")
    assert table.majority.isna().all() and table.pass_at_k.iloc[-1] == 1


def test_letters_are_matched_only_between_the_same_options():
    inline = ["Which? (A) red (B) blue (C) green", "Which? (A) green (B) red (C) blue"]
    assert in_one_order(inline, ["A, C", "A, B"]) == ["A, C", "A, C"]
    assert in_one_order(inline, [None, "blue"]) == [None, "blue"]
    assert in_one_order([inline[0], "Which? (A) red (B) pink (C) green"], ["B", "B"]) is None


def test_answers_of_one_value_are_one_group(ask):
    code = r"""
numbers = answer_groups(["0.5", None, "2", r"\frac12", "2.0", pd.NA])
study.save_csv(pd.DataFrame({"number": numbers}), "numbers")
"""
    found = ask([{"problem_id": 1, "correct": True}], after={"answer_groups": code})
    assert found.table("numbers").number.tolist() == [0, -1, 1, 0, 1, -1]


def test_a_difference_links_to_both_sides_and_within_a_problem_only_to_the_mixed_problems(ask):
    mixed = [attempt(p, 100 + p + wrong, 400 + 200 * wrong) for p in (0, 2) for wrong in (0, 1)]
    found = ask([*mixed, attempt(4, 104, 400), attempt(4, 104, 400)])
    attempts = found.frame("attempts")

    def linked(table):
        return set(values_by_reply(unpack(found.record.layouts[table]["replies"][0])))

    assert linked("by_correctness") == linked("pass_at_k") == set(attempts.reply_id)
    assert linked("by_correctness_within") == set(attempts.reply_id[attempts.problem_id != "4"])


def test_the_turns_are_split_by_a_column_of_ones_own(ask):
    rows = [attempt(p, 100 + p, 400, level="easy" if p < 2 else "hard") for p in range(5)]
    split = ask(rows, split_by=["level"]).table("overthinking_split").query("measure == 'turns_back'")
    assert split[["level", "estimate", "n"]].to_numpy().tolist() == [["easy", 3, 2], ["hard", 3, 3]]


def test_the_first_mention_is_found_in_any_spelling_and_paragraph():
    texts = pd.Series(["120 or 1.2" + " and so" * 200 + "\n\nso twelve, 12", "only 120"])
    assert first_mentions(texts, pd.Series(["12", "12"])).fillna(-1).tolist() == [texts[0].index("twelve"), -1]


def test_a_mention_is_sought_only_before_the_given_place():
    texts = pd.Series(["It is 12 or 123.", "It is 12 or 123."])
    found = first_mentions(texts, pd.Series(["123", "123"]), before=pd.Series([8, 16]))
    assert found.fillna(-1).tolist() == [-1, 12]
