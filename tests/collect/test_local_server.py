"""The llama.cpp dialect against the real server, with the smallest model that calls the tool. It runs on demand:

LIVE_MODEL=1 pytest tests/collect/test_local_server.py
"""

import os
import re
import urllib.error
import urllib.request
from contextlib import closing
from pathlib import Path

import jinja2
import pytest
from huggingface_hub import hf_hub_download

from scratchwork.collect import local
from scratchwork.collect.batch import Caller
from scratchwork.collect.conversation import Task
from scratchwork.collect.endpoint import Endpoint
from scratchwork.collect.prompts import BOX_OPENING, note_turn, solver_messages
from scratchwork.collect.rendering import render
from scratchwork.collect.templates import DATE_LINE
from scratchwork.params import Params, read_params
from scratchwork.records import StudyError

ROOT = Path(__file__).parents[2]
PROBLEM = "A shelf holds 12 books. First, Ada adds 5 more books. How many books are on the shelf now?"
pytestmark = [
    pytest.mark.skipif(not os.environ.get("LIVE_MODEL"), reason="set LIVE_MODEL=1 to download and call a model"),
    pytest.mark.xdist_group("local server"),  # or each worker would wait for the model's conversion
]


@pytest.fixture(scope="module")
def model():
    shipped = read_params(ROOT / "params" / "smollm2.yaml").model_named("smollm2-360m")
    return shipped.model_copy(update={"temperature": 0, "max_tokens": 120, "threads": 1})


def test_a_live_forced_attempt(model, tmp_path):
    task = Task(model, "forced", solver_messages(model, "forced", PROBLEM, "math"))
    (attempt,) = Caller(Params(models=(model,)), tmp_path, tmp_path).run([task], "attempts")
    assert (attempt.status, attempt.trace_kind, attempt.turns) == ("complete", "scratchpad", 2)
    assert "12" in attempt.trace and attempt.reply and attempt.output_tokens > 10


def test_slots_answer_side_by_side_and_each_reply_finds_its_task(model, tmp_path):
    two = model.model_copy(update={"slots": 2, "max_tokens": 12, "worked_example": False})
    words = ["red", "green", "blue"]
    tasks = [Task(two, "none", [{"role": "user", "content": f"Repeat this word: {word}"}]) for word in words]
    made = Caller(Params(models=(two,)), tmp_path, tmp_path).run(tasks, "attempts")
    assert [word in attempt.reply.lower() for word, attempt in zip(words, made, strict=True)] == [True] * 3


def test_the_server_is_on_loopback_behind_a_key_and_stops_afterwards(model):
    with local.serve(model, local.model_file(model, ROOT)) as (address, _):
        assert address.startswith("http://127.0.0.1:")
        with pytest.raises(urllib.error.HTTPError, match="401"):
            urllib.request.urlopen(f"{address}/chat/completions", b"{}")
    with pytest.raises(urllib.error.URLError, match="refused"):
        urllib.request.urlopen(f"{address}/models")


def test_a_file_that_is_no_model_gives_a_short_error(model, tmp_path):
    (tmp_path / "broken.gguf").write_text("not a model")
    with pytest.raises(StudyError, match="could not serve"), local.serve(model, tmp_path / "broken.gguf"):
        pass


def test_each_prompt_of_smollm3_is_what_its_own_template_writes(model, monkeypatch):
    """Any weights can render a template, so the small model's serve."""
    own = Path(hf_hub_download("HuggingFaceTB/SmolLM3-3B", "chat_template.jinja")).read_text(encoding="utf-8")
    monkeypatch.setattr(local.serving, "own_template", lambda path: own)
    spec = model.model_copy(update={"chat_template": "smollm3", "thinking": "optional", "system_prompt": "Help."})
    bare = re.sub(r"\{% (end)?generation %\}", "", DATE_LINE.sub("", own))  # a mark for training, which writes nothing
    template = jinja2.Environment(trim_blocks=True, lstrip_blocks=True).from_string(bare)
    asked, (call, noted) = [{"role": "user", "content": "2 + 2?"}], note_turn("c", "So.")
    written = '<tool_call>\n{"name": "forced-reasoning", "arguments": {"reasoning": "So."}}\n</tool_call>'
    turns = [{"role": "assistant", "content": f"Well:\n{written}"}, noted]
    cases = [
        (Task(spec, "none", asked), [], ""),
        (Task(spec, "direct", asked, opening=BOX_OPENING), [], "\\boxed{"),
        (Task(spec, "native", asked), [], "<think>\n"),
        (Task(spec, "native", asked, begun="", opening=BOX_OPENING), [], "<think>\n\n</think>\n\\boxed{"),
        (Task(spec, "forced", asked, begun="So."), [], written.partition('"}}')[0]),
        (Task(spec, "forced", [*asked, call | {"content": "Well:\n"}, noted], has_note=True), turns, ""),
    ]
    with local.serve(spec, local.model_file(model, ROOT)) as served, closing(Endpoint(spec, 60, *served)) as endpoint:
        for task, later, begun in cases:
            request = task.first_request
            due = template.render(
                messages=[*request.sent_messages[:2], *later],
                tools=request.logical.get("tools"),
                enable_thinking=task.condition == "native",
                add_generation_prompt=True,
            )
            assert render(request, endpoint.probe).prompt == due + begun
