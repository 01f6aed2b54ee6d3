"""The tutorial, run from its first cell to its last in a fresh project."""

import re

import nbformat
import pytest
import yaml
from executed_copies import ROOT, TUTORIAL, make_project, read, run_tutorial

from mock_server import MockServer, calls, delta, is_forced, says, streamed
from scratchwork import load_run
from scratchwork.cli import main

pytestmark = pytest.mark.xdist_group("tutorial")
CELLS = read(ROOT / TUTORIAL).cells
PROSE = "\n".join(cell.source for cell in CELLS if cell.cell_type == "markdown")


def block(language):
    (text,) = re.findall(rf"```{language}\n(.*?)\n```", PROSE, re.DOTALL)
    return text


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    """Return the folder of runs, and what each cell printed, by its id."""
    project = tmp_path_factory.mktemp("tutorial")
    make_project(project)
    printed = {}
    for cell in run_tutorial(project).cells:
        outputs = cell.get("outputs", [])
        printed[cell.id] = "".join(each.get("text") or each["data"]["text/plain"] for each in outputs)
    return project / "runs", printed


def test_the_source_has_no_outputs():
    assert not any(cell.get("outputs") for cell in CELLS)


def test_the_new_measure_reaches_the_paper(ran):
    runs, printed = ran
    native = load_run(runs / "default").attempts.query("condition == 'native'")
    asking = native.trace.str.contains("?", regex=False)
    share = asking.groupby(native.problem_id).mean().mean()  # problems weigh alike
    macros = (runs / "tutorial" / "numbers.tex").read_text()
    for text in (macros, printed["macros"]):
        assert rf"\swQuestioningNativeAsks}}{{{100 * share:.1f}}}" in text
        assert rf"\swQuestioningTraces}}{{{asking.sum()}}}" in text  # so no other condition asks, as the prose says
    assert set(re.findall(r"\\sw\w+", block("latex"))) <= set(re.findall(r"\\sw\w+", macros))

    paper = (runs / "tutorial" / "paper.tex").read_text()
    assert "figures/questioning" in paper and "tables/questioning" in paper
    assert "outdated" not in macros.lower()
    assert "Questioning" not in (runs / "default" / "numbers.tex").read_text()


def test_the_prose_agrees_with_the_outputs(ran):
    _, printed = ran
    assert "lower" in printed["compare"]
    assert re.search(r"native.*True", printed["load"]) and re.search(r"forced.*False", printed["load"])


def test_every_call_is_replayed(ran):
    calls = load_run(ran[0] / "tutorial").tables["calls"]
    assert calls.calls.sum() == calls.replayed.sum() > 0


def respond(body):
    if is_forced(body):
        return calls("It is seven.")
    if body["chat_template_kwargs"]["enable_thinking"]:
        return streamed(delta(reasoning="Is it seven?"), delta(content=r"\boxed{7}"))
    return says(r"I add them up, and get \boxed{7}")


def test_the_last_part_works_on_a_server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["init", "."]) == 0
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(block("python"))])
    nbformat.write(notebook, tmp_path / "notebooks" / "07_questioning.ipynb")
    params = yaml.safe_load(block("yaml"))
    with MockServer(respond) as server:
        params["models"][0]["base_url"] = server.url
        (tmp_path / "params" / "mine.yaml").write_text(yaml.safe_dump(params))
        assert main(["run", "params/mine.yaml", "--only", "extraction", "questioning"]) == 0
    asks = load_run("runs/mine").tables["questioning"].set_index("condition").estimate
    assert asks.to_dict() == {"forced": 0, "native": 1}
