"""Read what earlier notebooks left, and record that it was read.

Reading outdated results raises a `StudyError`, which names the notebook to run first.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from scratchwork.frames import read_frame
from scratchwork.paths import EXTRACTION, PAPER, code_cells, stage_notebooks
from scratchwork.publish.files import read_table
from scratchwork.records import ATTEMPT_KEY, StudyError
from scratchwork.results.reply_ids import REPLY_ID, attempt_ids
from scratchwork.run_folder.declarations import declaration_of
from scratchwork.run_folder.notebook_code import opens_a_study, other_study
from scratchwork.run_folder.stages import StageRecord, run_order
from scratchwork.run_folder.staleness import RunStatus, lost_files

if TYPE_CHECKING:
    from scratchwork.study.notebook import Study


def load_attempts(study: "Study") -> pd.DataFrame:
    """Return the extraction's attempts, with the columns that earlier releases did not save."""
    attempts = study.load_frame("attempts", EXTRACTION)
    if "like" not in attempts and "condition" in attempts:
        model_ids = {model.name: model.model for model in study.params.models}
        attempts["like"] = attempts.condition
        attempts["base_model"] = attempts.model.replace(model_ids)
    if REPLY_ID not in attempts and set(ATTEMPT_KEY) <= set(attempts):
        attempts[REPLY_ID] = attempt_ids(attempts)
    return attempts


def load_frame(study: "Study", name: str, stage: str, without: Sequence[str]) -> pd.DataFrame:
    """Return a frame that a stage saved."""
    file = f"frames/{name}.parquet"
    record = _read(study, stage, file)
    if name not in record.frames or not (study.out / file).exists():
        reason = record.skipped or "Run it first."
        raise StudyError(f"The {stage} notebook left no {name} in {study.out}. {reason}")
    if stage == EXTRACTION:
        study.record.basis = record.basis
    return read_frame(study.out / file, without)


def load_table(study: "Study", name: str, stage: str) -> pd.DataFrame | None:
    """Return a table that a stage saved, or None where params gave it nothing to put there."""
    file = f"tables/{name}.csv"
    notebook = stage_notebooks(study.params_dir).get(stage)
    if not _takes_part(study, stage, notebook, _status(study)):
        return None
    if name not in _read(study, stage, file).tables:
        return None
    check_files(study, stage, [file])
    return read_table(study.out / file)


def check_files(study: "Study", stage: str, files: Iterable[str]) -> None:
    """Raise a `StudyError` if one of a stage's files is not as the stage left it."""
    status = _status(study)
    record = study.record if stage == study.stage else status.records[stage]
    for file, exists in lost_files(study.out, record, files).items():
        fate = "was edited by hand in" if exists else "is gone from"
        raise StudyError(f"Run {status.name(stage)} first: {file} {fate} {study.out}.")


def earlier_records(study: "Study") -> list[StageRecord]:
    """Return the records of the stages before this one, and warn of those that are left out."""
    status = _status(study)
    notebooks = stage_notebooks(study.params_dir)
    records = []
    for stage in _stages_before(study, notebooks, status):
        notebook = notebooks.get(stage)
        if notebook is None and status.fault(stage):  # only its author can run it again
            study.warn(
                f"The results of '{stage}' are left out: "
                "unfinished, outdated, or their notebook is gone."
            )
        elif _takes_part(study, stage, notebook, status):
            records.append(_read(study, stage, status=status))
        elif notebook and _would_take_part(study, stage, notebook):
            study.warn(f"{notebook.stem} has not been run, so it is left out.")
    return records


def _status(study: "Study") -> RunStatus:
    return RunStatus(study.out, study.file_params, study.params_dir, study.record.by_hand)


def _stages_before(study: "Study", notebooks: dict[str, Path], status: RunStatus) -> list[str]:
    """Return the earlier stages in order, with those that ran from a script or a scratch file."""
    places = {stage: each.place for stage, each in status.records.items() if not each.notebook}
    for stage, notebook in notebooks.items():
        places[stage] = run_order(stage, notebook.stem)
    earlier = [stage for stage in places if places[stage] < study.record.place]
    return sorted(earlier, key=lambda stage: places[stage])


def _takes_part(study: "Study", stage: str, notebook: Path | None, status: RunStatus) -> bool:
    """Return whether a stage's results belong to the study. An optional stage must have run."""
    declaration = declaration_of(stage, notebook)
    if stage == PAPER or not declaration.has_work(study.params):
        return False
    return stage in status.records or not declaration.optional


def _would_take_part(study: "Study", stage: str, notebook: Path) -> bool:
    """Return whether a notebook would take part in this study if it were run."""
    if not declaration_of(stage, notebook).has_work(study.params):
        return False
    try:
        cells = code_cells(notebook)
    except StudyError:  # a damaged notebook that has never run must not hold up the paper
        return False
    return opens_a_study(cells) and not other_study(stage, notebook, study.params_file)


def _read(
    study: "Study", stage: str, file: str = "", status: RunStatus | None = None
) -> StageRecord:
    """Return a stage's record if it is current, and note that this notebook rests on the file."""
    if stage == study.stage and file in study.recorder.gather().files:
        return study.record
    status = status or _status(study)
    fault = status.fault(stage)
    if fault:
        raise StudyError(fault)
    record = status.records[stage]
    if stage != study.stage:
        study.recorder.rest_on(file, record.hash_of(file))
        study.recorder.results.add("read", (stage, file), record.hash_of(file))
    return record
