"""What may leave a run folder: no private text, no key, and no call that params do not ask for."""

import gzip
import json
import shutil

import pytest

from mock_server import error, says
from scratchwork.collect.conversation import Task
from scratchwork.collect.journal import journal_path, read_entries
from scratchwork.collect.locks import DRIVER_VARIABLE
from scratchwork.params import check_params
from scratchwork.records import StudyError
from scratchwork.study import Study
from scratchwork.study.recording import export_recording

OPEN = {"name": "open", "path": "open.csv"}
HIDDEN = {"name": "hidden", "path": "hidden.csv", "private": True}
TRACES = {"path": "traces.csv"}


@pytest.fixture
def out(tmp_path):
    (tmp_path / "open.csv").write_text("problem,answer\nOne and three?,4\nTwo and two?,4\n")
    (tmp_path / "hidden.csv").write_text("problem,answer\nThe hidden sum?,4\n")
    (tmp_path / "traces.csv").write_text("problem_id,model,reasoning\n1,other,The hidden working.\n")
    return tmp_path / "run"


@pytest.fixture
def run(server, tmp_path, out, monkeypatch):
    monkeypatch.setenv(DRIVER_VARIABLE, str(out))

    def stage(*benchmarks, name="extraction", instruction="", **more):
        model = {"name": "m", "model": "org/model", "api": "vllm", "base_url": server.url}
        params = check_params({"models": [model], "benchmarks": benchmarks, "concurrency": 1, **more})
        study = Study(name, params, tmp_path, out)
        texts = [instruction + problem.statement for each in study.benchmarks for problem in each.problems]
        study.caller.run([Task(params.models[0], "none", [{"role": "user", "content": t}]) for t in texts], "calls")
        study.finish()

    return stage


@pytest.fixture
def export(tmp_path, out):
    def prompts(add=False):
        export_recording(out, target := tmp_path / "recording.jsonl.gz", add)
        assert b"hidden" not in gzip.decompress(target.read_bytes())
        return [entry["request"]["messages"][0]["content"] for entry in read_entries(target)]

    return prompts


def as_an_earlier_release_left_it(out):
    shutil.rmtree(out / "journal" / "asked")
    (out / "journal" / "private").unlink(missing_ok=True)
    manifest = json.loads((out / "manifest.json").read_text())
    (out / "manifest.json").write_text(json.dumps({key: value for key, value in manifest.items() if key != "asked"}))


@pytest.mark.parametrize("add", [False, True])
def test_a_private_benchmark_that_is_removed_stays_behind(server, run, export, capsys, add):
    run(OPEN, HIDDEN), run(OPEN, HIDDEN, name="later", instruction="Again: ")
    with pytest.raises(StudyError, match="may hold private"):
        export(add)
    run(OPEN)
    assert export(add) == ["One and three?", "Two and two?"] and len(server.bodies) == 6
    assert "Left out 4 calls" in capsys.readouterr().out


@pytest.mark.parametrize("earlier_release", [False, True])
def test_what_was_once_private_stays_so(run, export, out, earlier_release):
    run(HIDDEN)
    if earlier_release:
        as_an_earlier_release_left_it(out)
    for name in ["hidden"] if earlier_release else ["renamed", "hidden"]:
        run(HIDDEN | {"private": False, "name": name}, instruction="Anew: ")
        with pytest.raises(StudyError, match="may hold private"):
            export()


@pytest.mark.parametrize(("benchmarks", "private"), [([OPEN], True), ([OPEN, HIDDEN], False)])
def test_imported_traces_may_be_private_once_anything_was(run, export, benchmarks, private):
    run(*benchmarks, traces=[TRACES | {"private": private}])
    run(OPEN, traces=[TRACES])
    with pytest.raises(StudyError, match="may hold private"):
        export()
    run(OPEN)
    assert len(export()) == 2


def test_every_stage_gives_its_calls_of_today(run, export, tmp_path):
    run(OPEN, instruction="First: ")
    (tmp_path / "open.csv").write_text("problem,answer\nTwo and two?,4\n")
    run(OPEN), run(OPEN, name="later", instruction="Again: ")
    assert export() == ["Two and two?", "Again: Two and two?"]


@pytest.mark.parametrize("before", [[], [HIDDEN]])
def test_a_run_can_be_exported_in_its_first_stage(server, run, export, before):
    for benchmark in before:
        run(benchmark)
    server.script = [says("4"), error(402)]
    with pytest.raises(StudyError, match="402"):
        run(OPEN)
    assert export(add=True) == ["One and three?"]


def test_a_journal_alone_can_be_added(collect, export):
    collect("none", samples=2)
    assert len(export(add=True)) == 2


def test_a_journal_alone_remembers_what_was_private(run, export, out):
    run(OPEN, HIDDEN), run(OPEN)
    (out / "manifest.json").unlink()
    with pytest.raises(StudyError, match="may hold private"):
        export(add=True)


@pytest.mark.parametrize("add", [False, True])
def test_an_earlier_releases_folder_must_show_what_it_asks_for(server, run, export, out, add):
    run(OPEN, HIDDEN), run(OPEN)
    as_an_earlier_release_left_it(out)
    with pytest.raises(StudyError, match="Run the study there once more"):
        export(add)
    run(OPEN)
    assert (len(export(add)), len(server.bodies)) == (2, 3)


def test_a_stored_call_that_holds_a_key_stays_behind(collect, export, out):
    collect("none"), collect("none", extra_body={"note": "hidden"})
    journal_path(out).write_text(journal_path(out).read_text().replace('"note"', '"hf_token"'))
    assert len(export(add=True)) == 1


@pytest.mark.parametrize(
    "body",
    [
        *({name: "hidden"} for name in ("token", "hf_token", "X-Auth-Key", "apiKey", "auth", "credentials", "Cookie")),
        {"headers": [{"Authorization": "hidden"}]},
        {"user": "Bearer hidden-value"},
        {"user": "hf_hidden" + "a" * 30},
        {"callback": "https://me:hidden@example.org"},
        {"user": "hidden-in-the-environment"},
    ],
)
def test_extra_body_takes_no_secret(monkeypatch, body):
    monkeypatch.setenv("SOME_SERVICE_KEY", "hidden-in-the-environment")
    with pytest.raises(StudyError, match="extra_body") as raised:
        check_params({"models": [{"name": "m", "model": "m", "api": "vllm", "extra_body": body}]})
    assert "hidden" not in str(raised.value)


def test_extra_body_takes_the_tokens_and_keys_of_sampling():
    body = {"stop_token_ids": [2], "min_tokens": 5, "prompt_cache_key": "a", "add_bos_token": True, "top_k": 5}
    body |= {"chat_template_kwargs": {"eos_token": "</s>"}, "thinking_token_budget": 99}
    params = check_params({"models": [{"name": "m", "model": "m", "api": "vllm", "extra_body": body}]})
    assert params.models[0].extra_body == body
