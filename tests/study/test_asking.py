"""`study.ask`, judges, and what notebook 01 makes of the prompts and of attempts that were lost."""

import pandas as pd
import pytest

from mock_server import USAGE, calls, completes, delta, error, is_forced, like_qwen, plain, says, streamed
from notebook_runner import run_notebooks
from scratchwork import compare
from scratchwork.experiments.attempts import gather_attempts
from scratchwork.experiments.diagnosis import prompt_differences
from scratchwork.experiments.interventions import intervene
from scratchwork.faithfulness import Probe
from scratchwork.params import check_params
from scratchwork.records import StudyError
from scratchwork.storage import read_manifest
from scratchwork.study import Study
from scratchwork.study.recording import export_recording

WORDS = {"name": "b", "source": "generated", "size": 2}


@pytest.fixture
def opened(server, tmp_path):
    def run(model=(), stage="extraction", **params):
        usual = {"name": "m", "model": "org/model", "api": "vllm", "base_url": server.url}
        return Study(stage, check_params({"models": [usual | dict(model)], "retries": 0} | params), tmp_path, tmp_path)

    return run


def rows(count=1, **columns):
    return pd.DataFrame({"model": "m", "condition": "none", "prompt": "2 + 2?"} | columns, index=[7] * count)


def test_equal_rows_are_separate_draws_unless_they_name_one_sample(server, opened):
    server.respond = lambda body: says(rf"\boxed{{{body['seed']}}}")
    replies = opened().ask(rows(10, mine="kept"))
    assert replies.answer.nunique() == len(server.bodies) == 10 and set(replies.mine) == {"kept"}
    assert replies.correct.isna().all() and list(replies["sample"]) == list(range(10))
    assert opened().ask(rows(3, sample=12)).answer.nunique() == 1 and len(server.bodies) == 11
    assert opened().ask(rows(10)).answer.equals(replies.answer) and len(server.bodies) == 11


def test_two_attempts_that_share_only_their_last_call_count_three_calls(server, opened, tmp_path):
    server.listings["/apply-template"] = like_qwen
    endings = {"So 2 +": ' 2 = 4"}}', "So 2 + 2": ' = 4"}}'}

    def respond(body):
        if "prompt" in body:
            return completes(endings[body["prompt"].rpartition('"')[2]], usage=USAGE)
        return says(r"\boxed{4}")

    server.respond = respond
    study = opened({"api": "llama.cpp"}, stage="mine")
    replies = study.ask(rows(2, condition="forced", sample=0, begun=list(endings)))
    study.finish()
    assert set(replies.trace) == {"So 2 + 2 = 4"} and len(server.bodies) == 3
    served = read_manifest(tmp_path)["stages"]["mine"]["served"]["m"]
    assert (served["calls"], served["output_tokens"]) == (3, 3 * USAGE["completion_tokens"])


def test_a_key_gives_a_grade_and_a_problem_its_statement(server, opened):
    study = opened(benchmarks=[WORDS])
    assert study.ask(rows(2, gold=[4, 5], condition="forced")).correct.tolist() == [True, False]
    problem = study.benchmarks[0].problems[1]
    (reply,) = study.ask(rows(benchmark="b", problem_id=problem.id).drop(columns="prompt")).itertuples()
    assert server.bodies[-1]["messages"][0]["content"].startswith(problem.statement) and reply.gold == problem.answer


def test_a_changed_problem_is_graded_by_its_own_key(server, opened):
    study = opened(benchmarks=[WORDS])
    changed = rows(benchmark="b", problem_id=study.benchmarks[0].problems[0].id, statement="1 + 3?", gold="4")
    assert study.ask(changed.drop(columns="prompt")).correct.item() and "1 + 3?" in str(server.bodies[-1])


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"prompt": ["Reworded?", None]}, "needs a `prompt` where the frame has that column, and 1 have none"),
        ({"statement": "1 + 3?"}, "has a new `statement`, but no new `gold`"),
        ({"statement": "1 + 3?", "gold": None}, "has a new `statement`, but no new `gold`"),
        ({"prompt": "Reworded?", "problem_id": "typo"}, "'b' has no problem 'typo'"),
    ],
)
def test_a_row_that_would_be_misread_is_an_error_before_any_call(server, opened, change, said):
    study = opened(benchmarks=[WORDS])
    known = [{"problem_id": each.id, "gold": each.answer} for each in study.benchmarks[0].problems]
    with pytest.raises(StudyError, match=said):
        study.ask(pd.DataFrame(known).assign(model="m", condition="none", benchmark="b").assign(**change))
    assert not server.bodies


def test_a_problem_that_cannot_be_found_is_not_asked_ungraded(server, opened):
    study = opened(benchmarks=[WORDS])
    known = study.benchmarks[0].problems[0].id
    with pytest.raises(StudyError, match="'bb' is not one of the benchmarks"):
        study.ask(rows(benchmark="bb", problem_id=known))
    with pytest.raises(StudyError, match="needs its `benchmark` too"):
        study.ask(rows(problem_id=known))
    with pytest.raises(StudyError, match="call it `gold`"):
        study.ask(rows(answer="4"))
    assert not server.bodies
    assert study.ask(rows(benchmark="mine", problem_id=1, gold="4")).correct.item()


def test_a_callers_own_columns_are_not_overwritten(opened):
    (reply,) = opened().ask(rows(gold="4", answer="mine", status="draft")).itertuples()
    assert (reply.own_answer, reply.own_status, reply.answer, reply.status) == ("mine", "draft", "4", "complete")


def test_equal_prompts_share_a_problem(opened):
    replies = opened().ask(rows(3, prompt=["2 + 2?", "2 + 2?", "1 + 3?"]), samples=2)
    assert list(replies.problem_id.value_counts()) == [4, 2]


def test_a_reply_goes_on_from_begun_text_or_is_held(server, opened):
    server.script = [says(r" is 4. \boxed{4}"), says("4} because")]
    replies = opened(concurrency=1).ask(rows(2, begun="2 + 2", at_once=[False, True]))
    assert [body["messages"][-1]["content"] for body in server.bodies] == ["2 + 2", "2 + 2\n\n\\boxed{"]
    assert replies.continuation.iloc[0].strip() == r"is 4. \boxed{4}" and list(replies.answer) == ["4", "4"]


@pytest.mark.parametrize(
    ("asked", "said"),
    [
        (rows(model="n"), "'n' is not one of the models"),
        (rows(condition="forsed"), "not one of the conditions"),
        (rows().drop(columns="prompt"), "needs a `prompt`"),
        (rows().drop(columns="model"), "needs a `model`"),
        (rows(condition="forced"), "no `permission:` note"),
        (rows(describe_tool=True), "no `permission:` note"),
        (rows(condition="native", switch_on=True), "for a condition with thinking off"),
    ],
)
def test_a_faulty_row_is_named_before_any_call(server, opened, asked, said):
    with pytest.raises(StudyError, match=said):
        opened({"weights": "closed"}).ask(pd.concat([rows(), asked], ignore_index=True))
    assert not server.bodies


@pytest.mark.parametrize("count", range(1, 6))
def test_any_number_of_ungraded_replies_gets_its_warning(server, opened, count):
    server.respond = lambda body: error(500)
    study = opened()
    assert list(study.ask(rows(count)).status) == ["failed"] * count
    assert study.record.warnings[0].startswith(f"{count} of the replies")


def test_a_later_notebook_asks_in_the_words_of_the_first(server, opened):
    study = {"benchmarks": [WORDS], "conditions": ["none"]}
    first = opened(**study)
    gather_attempts(first, {"none": "Be brief."})
    first.finish()
    opened(stage="mine", **study).ask(rows())
    assert server.bodies[-1]["messages"][0]["content"] == "2 + 2?\n\nBe brief."


def test_equal_probes_are_separate_draws(server, opened):
    study = opened(benchmarks=[WORDS], conditions=["forced"])
    study.save_frame(attempts := gather_attempts(study), "attempts")
    before = len(server.bodies)
    probed = intervene(study, attempts[:1], {"ten": lambda trace: [Probe("So", at_once=False)] * 10})
    assert len(probed) == len(server.bodies) - before == 10


def test_a_judge_draws_equal_prompts_apart_but_never_past_a_refusal(server, opened):
    server.respond = lambda body: (
        says("No.", finish="content_filter") if "Bad" in str(body) else says(str(body["seed"]))
    )
    judge = opened().judge("m")
    assert len(set(judge(["Good?"] * 3))) == 3 and judge(["Bad?"] * 3) == [None] * 3
    assert len(set(opened().judge("m", "labeller")(["Label?"] * 3))) == 1 and len(server.bodies) == 5


def judged_study(server, tmp_path, rule):
    (tmp_path / "r.csv").write_text("id,problem,answer\n" + "".join(f"{n},Riddle {n}?,4\n" for n in range(4)))
    server.respond = lambda body: rule(body) if "You are marking" in str(body) else says(r"\boxed{4}")
    model = {"name": "m", "model": "org/model", "api": "vllm", "base_url": server.url}
    params = {"benchmarks": [{"name": "b", "path": "r.csv", "grader": "judge"}], "conditions": ["none"], "retries": 0}
    return run_notebooks(tmp_path, params | {"models": [model], "judge": "m"}, "extraction")


def test_a_ruling_is_asked_again_and_what_stays_ungraded_gives_a_range(server, tmp_path):
    seen = set()

    def rule(body):
        asked = body["messages"][0]["content"]
        first, _ = asked not in seen, seen.add(asked)
        return says("Hmm", finish="length") if first or "Riddle 3" in asked else says("correct: yes")

    saved = judged_study(server, tmp_path, rule)
    assert saved.table("accuracy")[["n", "lowest", "highest"]].to_numpy().tolist() == [[3, 0.75, 1]]
    assert any("so it scores 75.0% to 100.0%" in text for text in saved.record.warnings)


def test_a_judge_that_always_fails_is_an_error(server, tmp_path):
    with pytest.raises(StudyError, match="No attempt at 'b' could be graded"):
        judged_study(server, tmp_path, lambda body: error(500))


def test_conditions_are_ranked_on_the_problems_that_all_have_a_grade_for(server, tmp_path):
    def respond(body):
        hard, thinks = "Hard" in str(body), body["chat_template_kwargs"]["thinking"]
        reply = delta(content="The total is **5**." if hard else "The total is **4**.")
        return error(504) if hard and thinks else streamed(delta(reasoning="So." * thinks), reply)

    server.respond = respond
    (tmp_path / "r.csv").write_text("id,problem,answer\na,Easy?,4\nb,Hard?,4\n")
    params = {"benchmarks": [{"name": "b", "path": "r.csv"}], "conditions": ["none", "native"], "retries": 0}
    params["models"] = [{"name": "m", "model": "org/model", "api": "vllm", "base_url": server.url}]
    (answer,) = run_notebooks(tmp_path, params, "extraction").answers()
    assert answer["answer"].endswith("is 50.0% (9.5% to 90.5%) for m under none")
    assert "fewer problems" in answer["evidence"]


@pytest.mark.parametrize(
    "added", ["", "Reflect on each step, go back where you doubt one, and verify all that you find."]
)
@pytest.mark.parametrize("api", ["llama.cpp", "vllm"])
def test_words_that_a_template_adds_to_one_condition_are_a_confound(server, opened, api, added):
    def prompt(body):
        thinks = body["chat_template_kwargs"]["enable_thinking"]
        tools = "You may call any of these functions, each by its name and with its arguments.\n" * ("tools" in body)
        return f"Mode: {thinks}\n{added * thinks}\n{tools}{body['messages'][0]['content']}\nassistant"

    def respond(body):
        usage = {"prompt_tokens": len(prompt(body)) // 4 + 30 * len(body["messages"]), "completion_tokens": 9}
        thought = delta(reasoning="So." * body["chat_template_kwargs"]["enable_thinking"])
        return calls("So.", usage=usage) if is_forced(body) else streamed(thought, delta(content="4"), usage=usage)

    server.respond, server.listings["/apply-template"] = respond, lambda body: plain({"prompt": prompt(body)})
    study = opened({"api": api}, benchmarks=[WORDS], conditions=["forced", "native", "none", "prompted"])
    found = prompt_differences(gather_attempts(study)).set_index("condition")
    assert list(found.index[found.added_prompt != ""]) == ["native"] * bool(added)
    assert found.by["native"] == ("prompt tokens" if api == "vllm" else "rendered prompt")
    assert api == "vllm" or "You may call" in found.added["forced"] and "First" not in found.added["prompted"]


@pytest.mark.parametrize(("working", "said"), [("", "m is helped"), ("Well, 1 + 1 = 2. ", "Set hold_readers: true")])
def test_a_reader_that_works_the_problem_itself_earns_no_verdict(server, tmp_path, working, said):
    def respond(body):
        asked = body["messages"][0]["content"]
        answer = 4 if "tools" in body or "Notes:" in asked else 5
        return calls("2 + 2 = 4") if is_forced(body) else says(working * ("Notes:" in asked) + rf"\boxed{{{answer}}}")

    server.respond = respond
    (tmp_path / "r.csv").write_text("id,problem,answer\n" + "".join(f"{n},Riddle {'x' * n}?,4\n" for n in range(8)))
    params = {"benchmarks": [{"name": "b", "path": "r.csv"}], "conditions": ["forced"], "recipients": ["m"]}
    params["models"] = [{"name": "m", "model": "org/model", "api": "vllm", "base_url": server.url}]
    (answer,) = run_notebooks(tmp_path, params, "extraction", "transplant").answers()
    assert said in answer["answer"] + answer["caveat"]


def test_a_recipient_that_writes_nothing_is_wrong_and_its_share_is_reported(server, tmp_path):
    def respond(body):
        if "Notes:" in body["messages"][0]["content"]:
            return streamed(usage={"completion_tokens": 1})
        return calls("2 + 2 = 4") if is_forced(body) else says(r"\boxed{4}")

    server.respond = respond
    (tmp_path / "r.csv").write_text("id,problem,answer\n" + "".join(f"{n},Riddle {'x' * n}?,4\n" for n in range(4)))
    params = {"benchmarks": [{"name": "b", "path": "r.csv"}], "conditions": ["forced"], "recipients": ["m"]}
    params["models"] = [{"name": "m", "model": "org/model", "api": "vllm", "base_url": server.url}]
    run = run_notebooks(tmp_path, params, "extraction", "transplant")
    accuracy = run.table("transplant_accuracy").set_index("arm").accuracy
    assert accuracy.to_dict() == {"no_trace": 1, "stripped": 0, "masked": 0}
    assert run.table("transplant_unanswered").estimate.item() == pytest.approx(2 / 3)


def test_a_files_grades_and_ours_both_reach_the_comparison(tmp_path):
    lines = [
        f"{n},m,{side},So.,\\boxed{{4}},4,{side == 'native' or n > 11}\n"
        for n in range(30)
        for side in ("native", "forced")
    ]
    (tmp_path / "t.csv").write_text("problem_id,model,condition,reasoning,response,gold,correct\n" + "".join(lines))
    attempts = gather_attempts(Study("extraction", check_params({"traces": [{"path": "t.csv"}]}), tmp_path, tmp_path))
    (row,) = compare(attempts, "correct", "condition").itertuples()
    assert (abs(row.difference), row.verdict) == (0.4, "no verdict") and "file's own grades" in row.reason


def test_a_row_marked_private_is_never_exported(opened, tmp_path):
    study = opened(stage="mine")
    study.ask(rows(private=True))
    study.finish()
    with pytest.raises(StudyError, match="may hold private"):
        export_recording(tmp_path, tmp_path / "calls.jsonl.gz")
