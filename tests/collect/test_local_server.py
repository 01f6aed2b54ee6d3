"""The llama.cpp dialect against the real server, with the smallest model that calls the tool."""

import os
import urllib.error
import urllib.request
from pathlib import Path

import pytest

from scratchwork.collect import local
from scratchwork.collect.batch import Caller
from scratchwork.collect.conversation import Task
from scratchwork.collect.prompts import solver_messages
from scratchwork.params import Params, read_params
from scratchwork.records import StudyError

ROOT = Path(__file__).parents[2]
PROBLEM = "A shelf holds 12 books. First, Ada adds 5 more books. How many books are on the shelf now?"
pytestmark = pytest.mark.xdist_group("local server")  # or each worker would wait for the model's conversion


@pytest.fixture(scope="module")
def model():
    shipped = read_params(ROOT / "params" / "smollm2.yaml").model_named("smollm2-360m")
    spec = shipped.model_copy(update={"temperature": 0, "max_tokens": 120, "threads": 1})
    try:
        local.model_file(spec, ROOT)
    except StudyError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))
    return spec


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
