"""`scratchwork bundle`: it names nobody, holds nothing private, and replays to the same tables."""

import gzip
import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace

import nbformat
import pandas as pd
import pytest
import yaml
from scripted_study import KEY, benchmark, model, respond

from mock_server import MockServer, calls, is_forced, says
from own_notebooks import opening, write_notebook
from scratchwork.cli import main
from scratchwork.collect.journal import journal_path
from scratchwork.params import BenchmarkSpec
from scratchwork.problems import load_benchmark
from scratchwork.problems.frozen import freeze
from scratchwork.problems.sources import GSM8K
from scratchwork.records import StudyError

pytestmark = pytest.mark.xdist_group("bundle")

USER = "qvplanted"
WEIGHTS = "/scratch/planted-lab/weights"
PRIVATE_PROBLEM = "How many planted zebras guard the sealed vault of the examiners?"
PRIVATE_TRACE = "The examiners whisper that four planted zebras stand guard."
OWN_NOTEBOOK = """import pandas as pd
from helpers import politely
# Ask {user}@planted.edu about this; it was last run at commit {commit}.
words = open("{project}/data/words.txt").read()
rows = study.attempts().query("benchmark == 'words' and condition == 'none' and sample == 0").head(2)
asked = study.ask(rows.drop(columns="sample").assign(prompt=politely(rows.statement, words)), samples=2)
study.save_csv(asked[["problem_id", "sample", "correct"]], "polite")"""


def answer(body):
    if PRIVATE_PROBLEM not in json.dumps(body):
        return respond(body)
    return calls(PRIVATE_TRACE) if is_forced(body) else says(r"\boxed{4}", model=f"{WEIGHTS}/m")


def git(project, *arguments):
    return subprocess.run(["git", "-C", project, *arguments], check=True, capture_output=True, text=True).stdout


def slim(project):
    """Put empty copies in place of the slow analyses. The paper waits for the first two."""
    for name in ("02_alignment", "03_characterization"):
        write_notebook(project, name, opening(name.partition("_")[2]))
    for name in ("02b_power", "03b_questions", "03c_steps"):
        write_notebook(project, name, "pass")


def write_traces(file, model, trace):
    row = {"benchmark": "logs", "problem_id": 1, "model": model, "reasoning": trace, "response": "4", "gold": "4"}
    file.write_text(json.dumps(row | {"log": str(file)}))


@pytest.fixture(scope="module")
def planted(tmp_path_factory, need_program):
    """A run in a git project that is full of what a bundle must not hold, and its two bundles."""
    need_program("git")
    project = tmp_path_factory.mktemp("planted") / USER / "project"
    (project / "data").mkdir(parents=True)
    (project / "params").mkdir()
    git(project, "init")
    git(project, "config", "user.name", "Planted Author")
    git(project, "config", "user.email", "author@planted.org")
    git(project, "commit", "--allow-empty", "-m", "Start")
    commit = git(project, "rev-parse", "HEAD").strip()

    slim(project)
    source = OWN_NOTEBOOK.format(user=USER, commit=commit[:9], project=project)
    file = write_notebook(project, "07_polite", opening("polite"), source)
    notebook = nbformat.read(file, 4)
    notebook.metadata["authors"] = [{"name": "Planted Author"}]
    notebook.cells[1].outputs = [nbformat.v4.new_output("stream", text=PRIVATE_PROBLEM)]
    nbformat.write(notebook, file)
    helpers = "# By Planted Author, of Planted University.\ndef politely(text, words):\n    return text + words"
    (project / "notebooks" / "helpers.py").write_text(helpers)
    (project / "data" / "words.txt").write_text("\n\nPlease.")
    (project / "data" / "sealed.csv").write_text(f"problem,answer\n{PRIVATE_PROBLEM},4\n")
    outside = project.parent / "traces.jsonl"
    write_traces(outside, "open", "Two and two make four.")
    write_traces(project / "data" / "sealed.jsonl", "internal", "Our own model counted the planted zebras twice.")

    with MockServer(answer) as server, pytest.MonkeyPatch.context() as patch:
        patch.chdir(project)
        for name, value in {"MOCK_KEY": KEY, "LOGNAME": USER}.items():
            patch.setenv(name, value)
        server.listings.clear()
        tuned = model(server, "tuned", model=f"{WEIGHTS}/{USER}-7b", weights="closed", permission="From Planted Corp")
        public = {"benchmarks": [benchmark(6)], "models": [tuned], "conditions": ["none", "forced"], "samples": 2}
        public["traces"] = [{"path": str(outside)}]
        sealed = {"name": "sealed", "path": "../data/sealed.csv", "private": True}
        private = public | {"benchmarks": [benchmark(6), sealed]}
        private["traces"] = [*public["traces"], {"path": "../data/sealed.jsonl", "private": True}]
        for name, params in (("private", private), ("public", public)):
            # One folder for both, so that the public study's journal holds private calls too.
            Path("params/mine.yaml").write_text(f"# {USER}'s study\n{yaml.safe_dump(params)}")
            assert main(["run", "params/mine.yaml"]) == 0
            assert main(["bundle", "runs/mine", f"{name}.zip", "--hide", "Planted University"]) == 0
        address = server.url.split("/")[2]

    out = project / "runs" / "mine"
    source = json.loads(journal_path(out).read_text().splitlines()[1])["source"]
    secrets = [address, source, str(project.parents[1]), WEIGHTS, commit[:7], USER, "planted zebras"]
    secrets += ["planted.edu", "planted.org", "Planted Author", "Planted University", "Planted Corp"]
    of_scratchwork = json.loads((out / "manifest.json").read_text())["commit"]
    if of_scratchwork:
        secrets.append(of_scratchwork[:7])
    return SimpleNamespace(project=project, out=out, secrets=secrets)


def contents(bundle):
    with zipfile.ZipFile(bundle) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    return {name: gzip.decompress(data) if name.endswith(".gz") else data for name, data in files.items()}


@pytest.mark.parametrize("name", ["private", "public"])
def test_no_file_holds_an_address_path_commit_user_name_or_private_text(planted, name):
    secrets = [each.lower().encode() for each in planted.secrets]
    in_project = b"".join(file.read_bytes().lower() for file in planted.project.rglob("*") if file.is_file())
    assert [each for each in secrets if each not in in_project] == []

    files = contents(planted.project / f"{name}.zip")
    assert {"recording.jsonl.gz", "notebooks/helpers.py", "data/words.txt", "paper/paper.tex"} <= files.keys()
    assert [
        (file, each) for file, data in files.items() for each in secrets if each in file.encode() + data.lower()
    ] == []


def test_a_bundle_replays_offline_in_an_empty_folder_to_the_same_tables(planted, tmp_path):
    shutil.unpack_archive(planted.project / "public.zip", tmp_path)
    moved = planted.project.parent.rename(planted.project.parent.with_name("away"))
    try:
        command = [sys.executable, "-m", "scratchwork", "run", "params/study.yaml", "--offline"]
        subprocess.run(command, cwd=tmp_path, check=True)
    finally:
        moved.rename(planted.project.parent)

    def tables(folder):
        return {file.name: file.read_text() for file in (folder / "tables").iterdir()}

    replayed = tables(tmp_path / "runs" / "study")
    original = tables(planted.out)
    assert replayed == tables(tmp_path)
    assert {"accuracy.csv", "polite.csv", "attempts.csv"} <= original.keys() == replayed.keys()
    # These alone say whether a call was replayed, and the attempts give the path of the weights.
    differing = {name for name in original if original[name] != replayed[name]}
    assert differing == {"attempts.csv", "calls.csv", "calls.tex"}
    attempts = [pd.read_csv(folder / "tables" / "attempts.csv") for folder in (tmp_path, planted.out)]
    assert list(attempts[0].compare(attempts[1]).columns.unique(0)) == ["base_model", "replayed", "log"]


def test_a_benchmark_from_the_hub_and_a_corpus_replay_without_the_hub(tmp_path, monkeypatch):
    project = tmp_path / "project"
    slim(project)
    statements = [
        f"A ferry carries {n} lorries over the strait on each of its daily crossings. How many does it carry in two?"
        for n in (2, 3)
    ]
    snapshot = tmp_path / "hub" / "datasets--openai--gsm8k" / "snapshots" / GSM8K.revision / "main"
    snapshot.mkdir(parents=True)
    pd.DataFrame({"question": statements, "answer": ["#### 4", "#### 6"]}).to_parquet(snapshot / "test-0.parquet")
    (project / "crawl.jsonl").write_text(json.dumps({"text": f"Homework. {statements[0]}"}))
    for name, value in {"MOCK_KEY": KEY, "HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "1"}.items():
        monkeypatch.setenv(name, value)

    def command(folder, *arguments):
        subprocess.run([sys.executable, "-m", "scratchwork", *arguments], cwd=folder, check=True)

    with MockServer(lambda body: says(r"\boxed{4}")) as server:
        server.listings.clear()
        params = {"benchmarks": [{"name": "gsm8k"}], "models": [model(server, "m")], "conditions": ["none"]}
        params["corpora"] = [{"name": "crawl", "path": "crawl.jsonl"}]
        (project / "study.yaml").write_text(yaml.safe_dump(params))
        command(project, "run", "study.yaml")
    command(project, "bundle", "runs/study", "study.zip")

    shutil.rmtree(tmp_path / "hub")
    reviewer = tmp_path / "reviewer"
    shutil.unpack_archive(project / "study.zip", reviewer)
    command(reviewer, "run", "study.yaml", "--offline", "--only", "extraction", "contamination")
    for name in ("accuracy.csv", "contamination.csv"):
        original, replayed = (folder / "runs" / "study" / "tables" / name for folder in (project, reviewer))
        assert replayed.read_text() == original.read_text()
    assert pd.read_csv(reviewer / "tables" / "accuracy.csv").accuracy.tolist() == [0.5]


def test_the_paper_compiles_alone(planted, tmp_path, need_program):
    shutil.unpack_archive(planted.project / "public.zip", tmp_path / "bundle")
    alone = shutil.move(tmp_path / "bundle" / "paper", tmp_path)
    command = [need_program("pdflatex"), "-interaction=nonstopmode", "-halt-on-error", "paper"]
    subprocess.run(command, cwd=alone, check=True, capture_output=True)
    assert Path(alone, "paper.pdf").stat().st_size > 10_000


@pytest.fixture
def bundle_of(tmp_path, monkeypatch, capsys):
    """Bundles a study whose only notebooks are one of the user's own and the paper's."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LOGNAME", USER)

    def call(source, further_benchmarks=(), then=lambda: None):
        Path("study.yaml").write_text(yaml.safe_dump({"benchmarks": [benchmark(2), *further_benchmarks]}))
        write_notebook(tmp_path, "07_mine", opening("mine"), source)
        assert main(["run", "study.yaml"]) == 0
        then()
        assert main(["bundle", "runs/study", "study.zip"]) == 1
        assert not Path("study.zip").exists()
        return capsys.readouterr().err

    return call


def test_no_bundle_is_written_of_a_notebook_that_quotes_private_text(bundle_of):
    Path("sealed.csv").write_text(f"problem,answer\n{PRIVATE_PROBLEM},4\n")
    sealed = {"name": "sealed", "path": "sealed.csv", "private": True}
    assert "07_mine.ipynb quotes private text" in bundle_of(f"hardest = {PRIVATE_PROBLEM!r}", [sealed])


def test_no_bundle_is_written_of_results_that_do_not_replay(bundle_of):
    source = "import os, pandas\nstudy.save_csv(pandas.DataFrame({'x': [os.getpid()]}), 'chance')"
    assert "differ between runs/study and its replay: chance" in bundle_of(source)


def test_no_bundle_is_written_where_a_name_cannot_be_replaced(bundle_of):
    Path("notes.gz").write_bytes(gzip.compress(f"By {USER}".encode()))
    assert f"notes.gz holds the user name {USER}" in bundle_of("open('notes.gz', 'rb').read()")


def test_no_bundle_is_written_of_outdated_results(bundle_of, tmp_path):
    errors = bundle_of("1", then=lambda: write_notebook(tmp_path, "07_mine", opening("mine"), "2"))
    assert "07_mine.ipynb has changed since it ran" in errors


def test_a_frozen_benchmark_is_the_same_under_a_published_sets_name(tmp_path):
    original = load_benchmark(BenchmarkSpec(name="gsm8k", source="generated", size=5), tmp_path)
    spec = BenchmarkSpec(name="gsm8k", path="b.benchmark.json")
    (tmp_path / spec.path).write_text(freeze(original))
    assert repr(load_benchmark(spec, tmp_path)) == repr(original)
    (tmp_path / spec.path).write_text("[]")
    with pytest.raises(StudyError, match="not as `scratchwork bundle` wrote it"):
        load_benchmark(spec, tmp_path)
