"""Run a study's notebooks in this process, with stand-in replies and a run folder that is thrown away."""

import io
import json
import os
import re
import sys
import tempfile
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from unittest.mock import Mock, patch

from IPython.core.inputtransformer2 import TransformerManager

from scratchwork.collect.locks import DRIVER_VARIABLE
from scratchwork.params import Params
from scratchwork.places import code_cells, stage_notebooks
from scratchwork.plan.rehearsal import Rehearsal
from scratchwork.records import StudyError
from scratchwork.stages import NOTEBOOKS, wanted_stages
from scratchwork.storage import write_whole
from scratchwork.study.cells import NothingToDo, settings_in
from scratchwork.study.notebook import STAND_IN, Study
from scratchwork.study.opening import driver_params_path

CALLS = re.compile(r"(?:\.ask|\.judge|\bgather_attempts|\bread_arms|\bintervene)\([\w.]*")


def rehearse(rehearsal: Rehearsal) -> list[str]:
    """Returns a warning for each notebook that could not be followed to its end."""
    caller, warnings = rehearsal.caller, []
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder).resolve()
        values = caller.params.model_dump(mode="json", exclude_unset=True)
        write_whole(driver_params_path(out), json.dumps(values).encode())
        where = {"params_file": None, "params_dir": str(caller.params_dir), "out": str(out), "offline": caller.offline}
        for stage, file in _needed(caller.params, caller.params_dir).items():
            try:
                with (
                    redirect_stdout(io.StringIO()),
                    redirect_stderr(io.StringIO()),
                    patch.dict(os.environ, {DRIVER_VARIABLE: str(out)}),
                    patch.object(sys, "path", [str(file.parent), *sys.path]),
                ):
                    _run(file, where | {STAND_IN: rehearsal.answer})
            except Exception as error:
                if isinstance(error, StudyError) and stage in NOTEBOOKS:
                    raise StudyError(str(error).replace(str(out), str(caller.out))) from None
                cause = f"{type(error).__name__}: {(str(error).splitlines() or [''])[0]}"
                warnings.append(f"{file.name} fails on stand-in replies, so its later calls are not counted. {cause}")
    return warnings


def _needed(params: Params, params_dir: Path) -> dict[str, Path]:
    """Those that may make a call, which any of the user's own may, and those whose results they name.

    The others are passed over, since measuring every trace or scanning a corpus can take hours.
    """
    needed: dict[str, Path] = {}
    later = ""
    for stage, file in reversed(stage_notebooks(params_dir).items()):
        code = "\n".join(code_cells(file))
        calls = [call for call in CALLS.findall(code) if params.labeller or "params.labeller" not in call]
        is_named = re.search(rf"""["']{stage}["']""", later)
        if "open_study" in code and (stage not in NOTEBOOKS or is_named or calls and stage in wanted_stages(params)):
            needed[stage], later = file, later + code
    return dict(reversed(needed.items()))


def _run(file: Path, settings: dict[str, object]) -> None:
    variables = {"__name__": "__main__", "get_ipython": Mock(), "display": Mock(), **settings}  # magics do nothing
    try:
        for source in code_cells(file):
            exec(TransformerManager().transform_cell(source), variables)
            if settings_in(source):
                variables |= settings
    except NothingToDo:
        return
    for study in (value for value in variables.values() if isinstance(value, Study)):
        study.finish()
