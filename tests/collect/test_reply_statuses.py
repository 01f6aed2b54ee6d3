"""Every way in which a reply can end, and every body that the openai package mishandles."""

import json

import pytest

from mock_server import RESET, USAGE, Response, calls, delta, error, event, plain, says, streamed
from scratchwork.collect.journal import journal_path, read_entries
from scratchwork.records import StudyError

PART = delta(content=r"\boxed{5}")
WHOLE = {"choices": [{"message": {"content": r"\boxed{4}"}, "finish_reason": "stop"}], "usage": USAGE}

FINAL = {
    "content filter": (says("I", finish="content_filter"), "refused"),
    "refusal as finish": (streamed(finish="refusal"), "refused"),
    "refusal as native finish": (streamed(native_finish_reason="refusal"), "refused"),
    "refusal in the message": (streamed(delta(refusal="No.")), "refused"),
    "refusal as error type": (error(400, metadata={"error_type": "refusal"}), "refused"),
    "policy error in a 200": (plain({"error": {"error_type": "content_policy_violation"}}), "refused"),
    "moderation 403": (error(403, "Your input was flagged by moderation"), "refused"),
    "guardrail 403": (error(403, "Request blocked by a guardrail"), "refused"),
    "length": (says("2 + 2", finish="length"), "truncated"),
    "length with no content": (streamed(finish="length"), "truncated"),
    "max_tokens_exceeded": (error(400, metadata={"error_type": "max_tokens_exceeded"}), "truncated"),
    "usage at the cap": (says("2 + 2", usage={"completion_tokens": 16384}), "truncated"),
    "unknown finish": (says("4", finish="eos"), "complete"),
    "the model ends its turn at once": (streamed(usage={"completion_tokens": 1}), "complete"),
    "the model writes white space": (says("\n\n", usage={"completion_tokens": 3}), "complete"),
    "mandatory thinking": (
        error(400, "Reasoning is mandatory for this endpoint and cannot be disabled."),
        "unsupported",
    ),
}
TRANSIENT = {
    "error finish": streamed(PART, finish="error"),
    "error in the choice": Response([PART, event({"choices": [{"error": {"code": 502}, "finish_reason": "error"}]})]),
    "insufficient_system_resource": streamed(PART, finish="insufficient_system_resource"),
    "aborted": streamed(PART, finish="aborted"),
    "20 tokens, but no content and no calls": streamed(),
    "no content and no tokens": streamed(usage={"completion_tokens": 0}),
    "no content and no usage": streamed(usage=None),
    "200 with only an error, to a stream": plain({"error": {"code": 503, "message": "overloaded"}}),
    "white space": Response([" \n"]),
    "broken event": Response([PART, 'data: {"choices": [{"del\n\n']),
    "HTML": Response(["<html>Bad gateway</html>"], headers={"content-type": "text/html"}),
    "JSON of another kind": plain(["no", "completion"]),
    "error event": Response([PART, event({"error": {"code": "server_error", "message": "lost"}})]),
    "closed with no finish": Response([PART]),
    "reset in mid-stream": Response([PART, 0.02, RESET]),
    "retryable 404": plain({"error": {"http_status": 404, "availability": {"retryable": True}}}, 404),
    **{f"HTTP {status}": error(status) for status in (408, 429, 500, 502, 503, 504)},
}


@pytest.mark.parametrize(("reply", "status"), FINAL.values(), ids=FINAL)
def test_a_final_outcome_is_never_asked_for_again(server, collect, reply, status):
    server.script = [reply]
    assert [collect("none").status for _ in range(2)] == [status] * 2
    assert len(server.bodies) == 1


@pytest.mark.parametrize("reply", TRANSIENT.values(), ids=TRANSIENT)
def test_a_passing_fault_is_retried_within_bounds_then_by_a_later_run(server, collect, tmp_path, reply):
    server.script = [reply] * 3
    failed = collect("prompted", retries=2)
    assert (failed.status, failed.reply, failed.trace, len(server.bodies)) == ("failed", "", "", 3)
    assert collect("prompted", offline=True).status == "failed"
    assert collect("prompted").reply == r"\boxed{4}"
    assert len(list(read_entries(journal_path(tmp_path / "run")))) == len(server.bodies) == 4


def test_a_model_that_writes_nothing_after_its_note_is_not_asked_again(server, collect):
    server.script = [calls("Four."), streamed(usage={"completion_tokens": 2})]
    made = collect("forced")
    assert (made.status, made.trace, made.reply, len(server.bodies)) == ("complete", "Four.", "", 2)


@pytest.mark.parametrize("parts", [[3], [PART, 3]], ids=["before any byte", "in mid-stream"])
def test_a_time_out_is_one_request_and_not_three(server, collect, parts):
    server.script = [Response(parts)]
    assert collect("none", call_timeout_s=0.3, retries=0).detail == "no whole reply within 0.3 s"
    assert len(server.bodies) == 1


@pytest.mark.parametrize("status", [400, 413, 422])
def test_a_rejected_request_fails_at_once(server, collect, status):
    server.script = [error(status, "a field is wrong")]
    assert (collect("none").status, len(server.bodies)) == ("failed", 1)


@pytest.mark.parametrize(
    "reply", [error(401, "bad key"), error(402), error(403, "key disabled"), error(429, type="insufficient_quota")]
)
def test_a_bad_key_or_an_empty_balance_stops_the_run(server, collect, reply):
    server.script = [reply]
    with pytest.raises(StudyError, match="Stopped"):
        collect("none", samples=9, concurrency=1)
    assert len(server.bodies) == 1


def test_a_whole_body_with_leading_space_keeps_its_extra_fields(server, collect):
    message = {"content": "4", "reasoning_details": [{"type": "reasoning.text", "text": "two\u2028and two"}]}
    body = WHOLE | {"provider": "Host", "choices": [{"message": message, "finish_reason": "stop"}]}
    server.script = [Response(["\n \n", json.dumps(body, indent=1, ensure_ascii=False)])]
    attempt = collect("native")
    assert (attempt.provider, attempt.trace, attempt.trace_kind) == ("Host", "two\u2028and two", "raw")


@pytest.mark.parametrize(
    ("raw", "saved"),
    [('{"reasoning": "say "four""}', 'say "four"'), ('{"notes": "four"}', "four"), ('"four"', "four"), ("{}", "")],
)
def test_broken_arguments_are_malformed_kept_raw_and_never_sent_back(server, collect, tmp_path, raw, saved):
    server.script = [calls(raw, raw=True)]
    attempt = collect("forced")
    assert (attempt.status, attempt.trace) == ("malformed", saved)
    assert json.loads(server.bodies[1]["messages"][-2]["tool_calls"][0]["function"]["arguments"]) == {
        "reasoning": saved
    }
    assert next(read_entries(journal_path(tmp_path / "run")))["reply"]["message"]["tool_calls"][0]["arguments"] == raw


def test_calls_continue_the_loop_whatever_the_finish_reason(server, collect):
    server.script = [calls("one", finish="stop"), calls(r'{"reasoning": "\frac{8}{2} = \sqrt{16}"}', raw=True)]
    attempt = collect("forced")
    assert (attempt.status, attempt.trace, attempt.repaired) == (
        "complete",
        "one\n\n" + r"\frac{8}{2} = \sqrt{16}",
        True,
    )
    assert (attempt.turns, attempt.output_tokens, attempt.reasoning_tokens) == (3, 60, None)


def test_the_loop_ends_at_the_turn_limit(server, collect):
    server.respond = lambda body: calls("again")
    assert (collect("forced", max_turns=3).status, len(server.bodies)) == ("turn_limit", 3)


@pytest.mark.parametrize("headers", [{"retry_after": "0.4"}, {"retry_after_ms": "400"}])
def test_no_call_comes_before_retry_after(server, collect, headers):
    server.script = [error(429, headers=headers)]
    collect("none")
    assert server.times[1] - server.times[0] >= 0.4


def test_a_very_long_retry_after_stops_the_run(server, collect):
    server.script = [error(429, headers={"retry_after": "Wed, 01 Jan 2098 00:00:00 GMT"})]
    with pytest.raises(StudyError, match="asks for a pause"):
        collect("none")
    assert len(server.bodies) == 1


@pytest.mark.parametrize(
    ("part", "settings"),
    [
        ({"reasoning_details": [{"type": "reasoning.summary", "summary": "I added."}]}, {}),
        ({"reasoning_details": [{"type": "reasoning.text", "text": "I added.", "format": "anthropic-claude-v1"}]}, {}),
        ({"reasoning": "I added."}, {"weights": "closed"}),
    ],
)
def test_a_summary_is_not_a_trace(server, collect, part, settings):
    server.script = [streamed(delta(**part), delta(content="4"))]
    attempt = collect("native", **settings)
    assert (attempt.trace_kind, attempt.trace, attempt.summary) == ("summary", "", "I added.")
