"""Run a notebook's cells in this process, on attempts made by hand. That is far quicker than a kernel."""

import json
from pathlib import Path
from unittest.mock import patch

import pandas as pd
import yaml

from scratchwork.study.cells import NothingToDo
from scratchwork.study.notebook import Study

NOTEBOOKS = Path(__file__).parent.parent / "notebooks"


def attempts_of(rows):
    usual = {"benchmark": "b", "model": "m", "status": "complete", "statement": "", "trace": "", "correct": None}
    frame = pd.DataFrame([usual | {"private": False, "trace_kind": "raw"} | row for row in rows])
    frame["sample"] = frame.groupby(["benchmark", "model", "condition", "problem_id"]).cumcount()
    for column, otherwise in (("like", "condition"), ("base_model", "model")):
        frame[column] = frame.get(column, frame[otherwise]).fillna(frame[otherwise])
    return frame.astype({"correct": "boolean", "problem_id": "str"})


def run_cells(name, folder, params, attempts=None, offline=True):
    """Returns the notebook's variables. Figures are laid out, but not written."""
    (folder / "study.yaml").write_text(
        yaml.safe_dump(params | ({} if attempts is None else {"traces": [{"path": "t"}]}))
    )
    variables = {}
    with patch.object(Study, "attempts", lambda _: attempts), patch.object(Study, "save_figure", lambda *_: None):
        for cell in json.loads((NOTEBOOKS / f"{name}.ipynb").read_text())["cells"]:
            try:
                exec("".join(cell["source"]) * (cell["cell_type"] == "code"), variables)
            except NothingToDo:
                break
            if "parameters" in cell["metadata"].get("tags", []):
                variables.update(params_file=str(folder / "study.yaml"), out=str(folder / "run"), offline=offline)
    assert variables["study"].record.finished
    return variables
