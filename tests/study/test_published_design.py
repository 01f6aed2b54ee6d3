"""params/paper.yaml as it stands, but for a mock in place of OpenRouter and two problems of each set."""

import base64
import gzip
import json
import re
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from scripted_study import run

from mock_server import MockServer, calls, delta, is_forced, says, streamed
from scratchwork.explore import load_run
from scratchwork.problems import generate_problems

SECRET = "quokka"
KNOWN = {problem.statement: problem for problem in generate_problems(2, 0, "clear")}
pytestmark = pytest.mark.xdist_group("published design")


def respond(body):
    asked = body["messages"][0]["content"]
    if count := re.search(r"Reply with exactly (\d+) lines", asked):
        entry = "Plan" if "Give each unit one label" in asked else "[1]"
        return says("\n".join(f"{number + 1}: {entry}" for number in range(int(count[1]))))
    if "List, in order, the steps" in asked:
        return says("1: add")
    if "You are marking" in asked:
        return says(f"extracted_final_answer: {SECRET}\nreasoning: The same.\ncorrect: yes")
    known = KNOWN.get(asked.partition("\n\n")[0])
    sums = (
        "".join(f" So {step.left} {step.operator} {step.right} = {step.value}." for step in known.steps)
        if known
        else ""
    )
    working = f"The task says: {asked.splitlines()[0]}\n\nAdding gives 42.{sums}"
    key = SECRET if SECRET in asked else known.answer if known else 42
    answer = "```python\nprint(2)\n```" if "Python" in asked else rf"\boxed{{{key}}}"
    thinks = "effort" in body.get("reasoning", {}) or "thinking" in body
    details = {"completion_tokens_details": {"reasoning_tokens": 5 * thinks}}
    usage = {"prompt_tokens": 50 + len(json.dumps(body["messages"])), "completion_tokens": 9} | details
    if is_forced(body):
        return calls(working, usage=usage)
    return streamed(*[delta(reasoning=working)] * thinks, delta(content=answer), usage=usage)


def made_up(source, number):
    if source == "math":
        return {"problem_idx": number, "problem": f"What is {number} + {42 - number}?", "answer": "42"}
    if source == "hle":
        return {
            "id": f"q{number}",
            "question": f"{SECRET} {number}?",
            "answer": SECRET,
            "image": "",
            "category": "Other",
        }
    names = dict.fromkeys(["question_id", "question_title", "question_content"], f"Print two, take {number}")
    rest = dict.fromkeys(["starter_code", "private_test_cases", "metadata"], "")
    return names | rest | {"difficulty": "hard", "public_test_cases": '[{"input": "", "output": "2"}]'}


@pytest.fixture(scope="module")
def study(tmp_path_factory, need_program):
    need_program("bwrap")
    folder = tmp_path_factory.mktemp("paper")
    params = yaml.safe_load((Path(__file__).parents[2] / "params" / "paper.yaml").read_text())
    *from_hub, generated = params["benchmarks"]
    generated |= {"size": 2, "seed": 0}
    for benchmark in from_hub:
        name = benchmark["source"]
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(made_up(name, n)) + "\n" for n in range(2)))
        benchmark |= {"path": f"{name}.jsonl", "size": 2, "exclude_categories": []}
    with MockServer(respond) as server:
        for model in params["models"]:
            address = server.url + "/beta" * (model["api"] == "deepseek")
            model |= {"base_url": address, "api_key_env": "MOCK_KEY", "prices": {"input": 1, "output": 1}}
        offline = run(folder, params, "--offline", expect=1)
        run(folder, params)
    out = folder / "runs" / "study"
    return SimpleNamespace(out=out, run=load_run(out), bodies=server.bodies, offline=offline)


def test_offline_says_how_many_calls_are_missing(study):
    assert "at least 272 calls are missing" in study.offline


def test_every_grader_works_and_only_open_models_are_forced(study):
    assert study.run.attempts.correct.all() and study.run.attempts.correct.notna().all()
    assert {body["model"] for body in study.bodies if "tools" in body} == {
        "deepseek/deepseek-v4-flash",
        "z-ai/glm-5.2",
        "moonshotai/kimi-k3",
    }
    assert study.run.transplants.groupby(["donor", "recipient"]).ngroups == 3 * 5
    assert set(study.run.transplants.query("recipient == 'kimi-k3'").status) == {"unsupported"}


def test_the_judge_labels_the_open_models_traces(study):
    episodes = study.run.episodes
    assert set(episodes.model) == {"deepseek-v4-flash", "glm-5.2", "kimi-k3"}
    assert set(episodes.labeller) == {"deepseek-v4-flash"}
    assert set(episodes.tree_method.dropna()) == {"judge", "known steps"}
    assert set(episodes.labels.explode()) == {"Plan"}


def test_private_text_stays_in_the_journal_and_the_frames(study):
    holding = {file.parent.name for file in study.out.rglob("*.*") if SECRET.encode() in file.read_bytes()}
    assert "journal" in holding and holding <= {"journal", "frames"}
    packed = re.findall(r'id="chunk-\d+">([^<]+)', (study.out / "report.html").read_text())
    texts = b"".join(gzip.decompress(base64.b64decode(chunk)) for chunk in packed).decode()
    assert "Adding gives 42" in texts and SECRET not in texts


def test_every_item_of_the_paper_is_made(study):
    index = study.run.tables["paper_index"]
    assert {*index["item"]} == {*(f"Fig. {n}" for n in range(1, 15)), *(f"Table {n}" for n in range(1, 12))}
    assert index.reason.dropna().tolist() == [] and all((study.out / file).exists() for file in index.file)


@pytest.mark.parametrize(
    "name", ["accuracy", "tree_medians", "overlap", "token_lengths", "transplant_errors", "prefix_echo"]
)
def test_the_runs_rows_stand_beside_the_published_ones(study, name):
    measures = study.run.tables[f"published_{name}"].groupby("source").measure.agg(set)
    assert measures["this run"] == measures["published"]
