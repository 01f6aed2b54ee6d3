"""What llama.cpp is sent as plain text, by a mock that renders prompts, and which stored replies are made again."""

import json
from pathlib import Path

import psutil
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from mock_server import calls, completes, delta, error, like_qwen, plain, says, streamed
from planned import planned_tasks
from scratchwork.collect.batch import Caller
from scratchwork.collect.conversation import Task
from scratchwork.collect.journal import Journal, journal_path
from scratchwork.collect.local import serve
from scratchwork.collect.open_calls import CallForm
from scratchwork.collect.prompts import BOX_OPENING, OPENINGS, note_turn
from scratchwork.collect.rendering import Rendered, as_chat_reply, spoiled
from scratchwork.params import ModelSpec, check_params, read_params
from scratchwork.records import Benchmark, Problem, StudyError

ROOT = Path(__file__).parents[2]
ASKED = [{"role": "user", "content": "2 + 2?"}]
OPEN_CALL = '<tool_call>{"name": "forced-reasoning", "arguments": {"reasoning": "'


@pytest.fixture
def ask(server, tmp_path):
    server.listings["/apply-template"] = like_qwen

    def run(condition, settings=(), **task):
        model = ModelSpec(name="m", model="org/model", api="llama.cpp", base_url=server.url, **dict(settings))
        caller = Caller(check_params({"models": [model], "retries": 0}), tmp_path, tmp_path)
        return caller.run([Task(model, condition, ASKED, **task)], "attempts")[0]

    return run


@pytest.mark.parametrize("begun", [None, 'So "x"\n'])
def test_a_forced_call_starts_at_once_and_can_be_begun(server, ask, begun):
    server.script = [completes(r'2 + 2 = 4\n"}}' + "\n"), says(r"\boxed{4}")]
    made = ask("forced", begun=begun)
    assert (made.status, made.trace, made.turns) == ("complete", (begun or "") + "2 + 2 = 4\n", 2)
    first, second = server.bodies
    assert first["prompt"].endswith("</think>\n\n" + OPEN_CALL + json.dumps(begun or "")[1:-1]) and first["grammar"]
    assert second["tool_choice"] == "auto" and json.loads(made.conversation)["prompt"] == first["prompt"]


@pytest.mark.parametrize("begun", [None, "First, let's"])
def test_a_thought_that_ends_on_its_answer_without_closing_is_answered(server, ask, begun):
    server.script = [completes(" try \\boxed{3}? No.\n\nSo it is\n\\[\\boxed{4}\\]")]
    made = ask("native", begun=begun)
    assert (made.status, made.reply) == ("complete", "So it is\n\\[\\boxed{4}\\]")
    assert made.trace.startswith(begun or "try") and made.trace.endswith(made.reply)


def test_such_a_thought_is_not_drawn_again_behind_a_reasoning_parser(server, ask):
    server.listings.pop("/apply-template")
    server.script = [streamed(delta(reasoning_content="2 + 2.\n\nSo \\boxed{4}"))]
    made = ask("native")
    assert (made.status, made.reply, len(server.bodies)) == ("complete", "So \\boxed{4}", 1)


@pytest.mark.parametrize(("renders", "status"), [(True, "complete"), (False, "thinking_leaked")])
@pytest.mark.parametrize("text", ["2 + 2 = 4\n</think>\n\\boxed{4}", "2 + 2 = 4\n\n\\boxed{4}</think>"])
def test_text_before_a_stray_closing_tag_is_kept(server, ask, text, renders, status):
    if not renders:
        server.listings.pop("/apply-template")
    server.script = [says(text)]
    made = ask("none")
    assert (made.status, made.reply) == (status, "2 + 2 = 4\n\n\\boxed{4}")


def with_header(body):
    """A template that also names its mode before the question, as SmolLM3's does."""
    mode = "/think" if body["chat_template_kwargs"]["enable_thinking"] else "/no_think"
    return plain({"prompt": f"Mode: {mode}\n" + json.loads(like_qwen(body).parts[0])["prompt"]})


def test_the_switch_alone_changes_the_header_of_every_call_and_nothing_else(server, ask):
    server.listings["/apply-template"] = with_header
    server.script = [completes('2 + 2 = 4"}}'), says(r"\boxed{4}"), completes('2 + 2 = 4"}}'), completes(r"\boxed{4}")]
    ask("forced")
    made = ask("forced", switch_on=True)
    usual, _, switched, second = server.bodies
    assert (made.status, made.trace, made.reply) == ("complete", "2 + 2 = 4", r"\boxed{4}")
    assert switched["prompt"] == usual["prompt"].replace("/no_think", "/think") != usual["prompt"]
    assert second["prompt"].startswith("Mode: /think") and second["prompt"].endswith("</think>\n\n")


def test_a_switch_that_changes_only_the_reply_makes_no_call(server, ask):
    assert ask("forced", switch_on=True).status == "unsupported" and not server.bodies


@pytest.mark.parametrize(("text", "status"), [(r"\boxed{4}", "complete"), (OPEN_CALL + '4"}}', "malformed")])
def test_a_tool_can_be_described_but_not_called(server, ask, text, status):
    server.script = [says(text)]
    assert ask("none", describes_tool=True).status == status
    assert [(len(body["tools"]), body["tool_choice"]) for body in server.bodies] == [(1, "none")]


def test_a_note_that_meets_the_cap_is_kept_as_far_as_it_goes(server, ask):
    server.script = [completes("2 + 2 is", "length")]
    made = ask("forced")
    assert (made.status, made.trace) == ("truncated", "2 + 2 is")


def test_a_prompt_that_cannot_be_rendered_just_now_is_not_sent_another_way(server, ask):
    server.listings["/apply-template"] = error(503)
    assert ask("forced").status == "failed" and not server.bodies


def test_a_server_that_renders_no_prompt_cannot_go_on_inside_a_call(server, ask):
    del server.listings["/apply-template"]
    assert ask("forced", begun="So").status == "unsupported" and not server.bodies


@pytest.mark.parametrize(
    ("condition", "task", "ending", "written", "trace"),
    [
        ("direct", {"opening": BOX_OPENING}, "<think>\n\n</think>\n\n\\boxed{", "4}", ""),
        ("native", {}, "[assistant]\n<think>\n", "Four.\n</think>\n\\boxed{4}", "Four."),
        ("native", {"begun": "So"}, "[assistant]\n<think>\nSo", " four.</think>\\boxed{4}", "So four."),
        ("native", {"begun": "So", "opening": BOX_OPENING}, "<think>\nSo\n</think>\n\n\\boxed{", "4}", "So"),
    ],
)
def test_a_begun_turn_has_the_templates_bytes(server, ask, condition, task, ending, written, trace):
    server.script = [completes(written)]
    made = ask(condition, **task)
    assert server.bodies[0]["prompt"].endswith(ending)
    assert (made.status, made.trace, made.reply) == ("complete", trace, r"\boxed{4}")


@pytest.mark.parametrize(
    ("condition", "task", "reply", "trace"),
    [
        ("direct", {"opening": BOX_OPENING}, "\\boxed{", ""),
        ("direct", {"opening": OPENINGS["code"]}, OPENINGS["code"].text, ""),
        ("none", {"begun": "So it is 4."}, "So it is 4.", ""),
        ("native", {"begun": "So", "opening": BOX_OPENING}, "\\boxed{", "So"),
        ("native", {"begun": r"So it is \boxed{4}"}, r"So it is \boxed{4}", r"So it is \boxed{4}"),
    ],
)
def test_a_model_that_adds_nothing_to_its_prefill_has_finished(server, ask, condition, task, reply, trace):
    server.script = [streamed(usage={"completion_tokens": 1})]
    made = ask(condition, **task)
    assert (made.status, made.reply, made.trace) == ("complete", reply, trace)
    assert ask(condition, **task) == made and len(server.bodies) == 1


@pytest.mark.parametrize("task", [{"opening": BOX_OPENING}, {"begun": "So it is 4."}])
def test_an_empty_reply_to_a_prefill_that_the_server_added_is_not_graded(server, ask, task):
    del server.listings["/apply-template"]
    server.script = [streamed(usage={"completion_tokens": 1})]
    made = ask("none", **task)
    assert made.status == "unsupported" and "whole turn" in made.detail
    assert ask("none", **task) == made and len(server.bodies) == 1


def test_prose_after_a_rendered_start_of_a_program_is_the_models_own_answer(server, ask):
    server.script = [completes("I cannot write this program.")]
    assert ask("direct", opening=OPENINGS["code"]).status == "complete"


@given(st.text(), st.text(min_size=1), st.sampled_from(["", "}}", "}\n"]))
def test_any_note_comes_back_as_it_was_written(begun, rest, tail):
    request = Task(ModelSpec(name="m", model="m", api="local"), "forced", ASKED, begun=begun).first_request
    for form, written in [
        (CallForm(OPEN_CALL), json.dumps(rest)[1:] + tail),
        (CallForm("<value>\n", "</value>", "\n"), f"{rest}\n</value>{tail}"),
    ]:
        reply = as_chat_reply({"message": {"content": written}}, request, Rendered(call=form))
        assert json.loads(reply["message"]["tool_calls"][0]["arguments"]) == {"reasoning": begun + rest}


def with_xml_calls(body):
    prompt = ""
    for turn in body["messages"]:
        notes = [json.loads(call["function"]["arguments"])["reasoning"] for call in turn.get("tool_calls", [])]
        prompt += f"[{turn['role']}]\n{turn['content']}" + "".join(f"<call><value>{note}</value>" for note in notes)
    return plain({"prompt": prompt + "[assistant]\n"})


def test_a_call_in_xml_is_opened_only_for_a_prefill(server, ask):
    server.listings["/apply-template"] = with_xml_calls
    server.script = [completes(' "four"\n</value>'), says(r"\boxed{4}")]
    made = ask("forced", begun="So\n")
    assert (made.status, made.trace) == ("complete", 'So\n "four"\n')
    assert server.bodies[0]["prompt"].endswith("[assistant]\n<call><value>So\n")
    assert '"</value>"' in server.bodies[0]["grammar"]
    assert ask("forced").status == "complete" and server.bodies[2]["tool_choice"] == "required"


def test_a_call_in_xml_that_is_never_closed_is_malformed(server, ask):
    server.listings["/apply-template"] = with_xml_calls
    server.script = [completes(" four")]
    assert ask("forced", begun="So").status == "malformed"


def test_an_effort_that_the_template_rejects_gives_way_to_the_nearest(server, ask):
    def picky(body):
        return like_qwen(body) if body.get("reasoning_effort", "low") in ("low", "medium", "xhigh") else error(500)

    server.listings["/apply-template"] = picky
    server.script = [completes("Four.</think>4")]
    made = ask("native")
    assert (made.status, made.thinking, server.bodies[0]["reasoning_effort"]) == ("complete", "xhigh", "xhigh")


def test_only_the_stated_sampling_is_used(server, ask):
    ask("none", {"temperature": 0.6}), ask("none", {"top_p": 0.9, "extra_body": {"top_k": 20}}), ask("none")
    sent = [[body.get(name) for name in ("top_k", "top_p", "min_p")] for body in server.bodies]
    assert sent == [[0, 1, 0], [20, 0.9, 0], [None] * 3]


@pytest.mark.parametrize(
    ("condition", "task", "stored", "made_again"),
    [
        ("forced", {}, calls("Four.", delta(content="Let me see.")), True),
        ("forced", {}, says("On and on", finish="length"), True),
        ("direct", {"opening": BOX_OPENING}, says("4}"), True),
        ("forced", {}, calls("Four.", delta(content="\n")), False),
        ("none", {}, says("4"), False),
    ],
)
def test_a_spoiled_reply_is_made_again_once(server, ask, tmp_path, condition, task, stored, made_again):
    del server.listings["/apply-template"]
    server.script = [stored]
    ask(condition, **task)
    path = journal_path(tmp_path)
    path.write_text(path.read_text().replace('"prompt":null,', ""))
    first = Journal(path).entries[0]["key"]
    server.script = [stored] * made_again
    ask(condition, **task), ask(condition, **task)
    assert [entry["key"] for entry in Journal(path).entries].count(first) == 1 + made_again


@pytest.mark.parametrize(("before", "doubled"), [("So:\n", True), ("So:", False), ("\n", False)])
def test_two_newlines_before_a_call_spoil_a_reply_of_smollm3(before, doubled):
    call, noted = note_turn("c", "Four.")
    model = ModelSpec(name="m", model="HuggingFaceTB/SmolLM3-3B", api="local")
    request = Task(model, "forced", [*ASKED, call | {"content": before}, noted], has_note=True).first_request
    assert spoiled(request, {"reply": {"message": {"content": "4"}}}) == doubled


def tasks_of(conditions):
    params = check_params({"models": [{"name": "m", "model": "m", "api": "vllm"}], "conditions": conditions})
    params = params.model_copy(update={"benchmarks": read_params(ROOT / "params" / "vllm.yaml").benchmarks})
    return planned_tasks(params, Benchmark("b", (Problem("1", "2 + 2?", "4"),)))


def test_forced_adds_the_papers_tool_and_nothing_else():
    none, native, forced = (task.first_request.logical for task in tasks_of(["none", "native", "forced"]))
    assert none["messages"] == native["messages"] == forced["messages"]
    function = forced["tools"][0]["function"]
    assert (function["name"], function["parameters"]["required"]) == ("forced-reasoning", ["reasoning"])


def test_a_variant_has_its_own_system_prompt_and_tool():
    own = {"name": "own", "like": "forced", "system_prompt": "Check.", "tool": {"argument": "note"}}
    plain, varied = (task.first_request.logical for task in tasks_of(["forced", own]))
    assert varied["messages"] == [{"role": "system", "content": "Check."}, *plain["messages"]]
    assert varied["tools"][0]["function"]["parameters"]["required"] == ["note"]
    with pytest.raises(StudyError, match="no 'reasoning'"):
        tasks_of([own | {"tool": {"parameters": {"properties": {"note": {}}}}}])


def test_the_changelogs_wording_is_that_of_the_recorded_smollm2_study():
    block = (ROOT / "CHANGELOG.md").read_text().split("```yaml\n")[1].partition("```")[0]
    assert block in (ROOT / "params" / "smollm2.yaml").read_text()
    assert tasks_of(yaml.safe_load(block))[0].tool.acknowledgment == "Noted."


def test_a_server_of_ones_own_gets_its_key_unseen_and_ends_with_the_run(tmp_path, monkeypatch):
    program = tmp_path / "llama-server"
    program.write_text(
        f'#!/bin/sh\necho "$$ $LLAMA_API_KEY $*" > {tmp_path}/said\n'
        'echo "listening on http://127.0.0.1:1" >&2\nexec sleep 60\n'
    )
    program.chmod(0o700)
    monkeypatch.setenv("SCRATCHWORK_LLAMA_SERVER", str(program))
    with serve(ModelSpec(name="m", model="m.gguf", api="local", slots=16), tmp_path / "m.gguf") as (address, key):
        number, given, options = (tmp_path / "said").read_text().split(" ", 2)
        process = psutil.Process(int(number))
    assert (address, given) == ("http://127.0.0.1:1/v1", key) and key not in options and "--parallel 16" in options
    alive = psutil.wait_procs([process], timeout=5)[1]
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in alive)


def test_a_converted_checkpoint_has_no_template_of_its_own():
    with pytest.raises(StudyError, match="is for a GGUF file"):
        check_params({"models": [{"name": "m", "model": "org/model", "api": "local", "chat_template": "own"}]})
