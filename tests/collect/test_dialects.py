import pytest

from mock_server import calls, delta, error, obedient
from scratchwork.collect.dialects import wire_body
from scratchwork.collect.journal import journal_path, read_entries
from scratchwork.collect.requests import Request
from scratchwork.params import ModelSpec

TEMPLATE = {"chat_template_kwargs": {"enable_thinking": False, "thinking": False}}
TEMPLATE_ON = {"chat_template_kwargs": {"enable_thinking": True, "thinking": True}, "reasoning_effort": "high"}


@pytest.mark.parametrize(
    ("api", "off", "on", "cap"),
    [
        ("openrouter", {"reasoning": {"enabled": False}}, {"reasoning": {"effort": "high"}}, "max_tokens"),
        ("openai", {"reasoning_effort": "none"}, {"reasoning_effort": "high"}, "max_completion_tokens"),
        ("deepseek", {"thinking": {"type": "disabled"}}, {"thinking": {"type": "enabled"}}, "max_tokens"),
        ("vllm", TEMPLATE, TEMPLATE_ON, "max_tokens"),
        ("llama.cpp", TEMPLATE, TEMPLATE_ON, "max_tokens"),
        ("ollama", {"reasoning_effort": "none"}, {"reasoning_effort": "high"}, "max_tokens"),
    ],
)
def test_each_server_is_addressed_in_its_own_words(server, collect, api, off, on, cap):
    collect("none", "native", api=api, max_tokens=77, concurrency=1)
    for body, expected in zip(server.bodies, (off, on), strict=True):
        assert {name: body[name] for name in expected} == expected
        assert {name: body[name] for name in body if name.startswith("max_")} == {cap: 77}
        assert not {"tools", "temperature"} & set(body)


@pytest.mark.parametrize(
    ("condition", "settings"),
    [("forced", {"api": "ollama"}), ("native", {"thinking": "absent"}), ("none", {"thinking": "mandatory"})],
)
def test_what_a_server_cannot_do_is_unsupported_and_costs_no_call(server, collect, condition, settings):
    assert collect(condition, **settings).status == "unsupported"
    assert not server.bodies


def test_native_without_any_thinking_is_not_passed_off_as_native(collect):
    assert collect("native").status == "unsupported"


def test_a_host_that_cannot_force_is_unsupported_and_not_asked_another_way(server, collect):
    server.script = [error(404, "No endpoints found that support the provided 'tool_choice' value")]
    assert (collect("forced", api="openrouter").status, len(server.bodies)) == ("unsupported", 1)


def test_forced_runs_at_the_lowest_effort_where_thinking_cannot_be_off(server, collect):
    refusal = error(400, "Reasoning is mandatory for this endpoint and cannot be disabled.")
    server.respond = lambda body: refusal if body["reasoning"] == {"enabled": False} else obedient(body)
    none, forced = collect("none", "forced", api="openrouter")
    assert (none.status, forced.status, forced.thinking) == ("unsupported", "complete", "low")


def test_the_openai_key_is_not_sent_to_another_server(server, collect, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-openai-alone")
    collect("none", api_key_env=None)
    assert server.keys == ["Bearer unused"]


def test_naming_the_switch_makes_the_calls_again(server, collect):
    collect("native")
    collect("native", thinking_switch="ponder")
    assert [list(body["chat_template_kwargs"]) for body in server.bodies][1:] == [["ponder"]]


def test_past_reasoning_reaches_sglang_too_and_the_key_is_as_it_was(server, collect, tmp_path):
    server.script = [calls("2 + 2 = 4", delta(reasoning_content="hmm"))]
    collect("forced", thinking="mandatory")
    turn = server.bodies[1]["messages"][-2]
    assert turn["reasoning"] == turn["reasoning_content"] == "hmm"
    *_, last = read_entries(journal_path(tmp_path / "run"))
    assert "reasoning_content" not in last["request"]["messages"][-2]


@pytest.mark.parametrize(
    ("settings", "switches"),
    [({"api": "local"}, ["enable_thinking", "thinking"]), ({"api": "local", "thinking_switch": "ponder"}, ["ponder"])],
)
def test_a_local_model_is_sent_both_usual_switches_or_the_named_one(settings, switches):
    request = Request(ModelSpec(name="m", model="m.gguf", **settings), [{"role": "user", "content": "2 + 2?"}])
    assert wire_body(request, None)["chat_template_kwargs"] == dict.fromkeys(switches, False)
