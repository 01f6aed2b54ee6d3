"""Find the files that `traces` names and join their attempts into one frame."""

import glob
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import pandas as pd

from scratchwork.params import TraceSpec, locate
from scratchwork.records import CONDITIONS, StudyError
from scratchwork.traces import misguided
from scratchwork.traces.layouts import read_table
from scratchwork.traces.matching import same_problem
from scratchwork.traces.rows import Reading, chosen_models, read_tables
from scratchwork.traces.samples import spread_samples
from scratchwork.traces.statuses import Attempt, settle
from scratchwork.traces.tables import Table, column_names

TABLE_NAME = re.compile(r"(?i)[^.~].*\.(jsonl|ndjson|json|csv|tsv|parquet|xlsx|eval)(\.(gz|zstd?|bz2|xz))?")
# What lm-evaluation-harness, lighteval and Inspect write beside their samples.
SUMMARY_NAME = re.compile(r"results_\d{4}-\d\d-\d\dT[\d.-]+\.json|logs\.json|listing\.json|eval-set\.json")
GROUP = ["benchmark", "model", "condition"]
DTYPES = {
    **dict.fromkeys([*GROUP, "problem_id", "category", "statement", "gold"], "str"),
    **dict.fromkeys(["status", "answer", "trace", "trace_kind", "reply"], "str"),
    **dict.fromkeys(["sample", "output_tokens", "reasoning_tokens"], "Int64"),
    "private": "bool",
    "correct": "boolean",
    "cost_usd": "Float64",
}
# Where a row came from, why its file grades it so, its further cells, and what its entry asks for.
BOOKKEEPING = {"like": "str", "place": "str", "reason": "str", "further": "object"}
BOOKKEEPING |= dict.fromkeys(["unfinished", "regrade", "answer_named", "by_order", "check"], "bool")


def trace_files(specs: Sequence[TraceSpec], params_dir: Path, offline: bool = False) -> list[Path]:
    """Every file that the entries stand for. A public set is downloaded if it is not at hand."""
    return [path for spec in specs for path in _files(_recognize(spec, params_dir), params_dir, offline)]


def read_traces(
    specs: Sequence[TraceSpec], params_dir: Path, offline: bool = False, variants: Mapping[str, str] | None = None
) -> tuple[pd.DataFrame, list[Reading]]:
    """The attempts, and what was made of each file. `variants` gives the built-in condition of each named one."""
    likes = {name: name for name in CONDITIONS} | dict(variants or {})
    attempts: list[Attempt] = []
    readings: list[Reading] = []
    for entry, spec in enumerate(_recognize(spec, params_dir) for spec in specs):
        found, read = _read_entry(spec, _files(spec, params_dir, offline), likes)
        attempts += [attempt | {"file": (entry, attempt["file"])} for attempt in found]
        readings += read
    _check_copies(attempts)
    _check_problems(attempts)
    _check_samples(attempts)
    types = DTYPES | BOOKKEEPING
    frame = pd.DataFrame({name: pd.Series([a[name] for a in attempts], dtype=dtype) for name, dtype in types.items()})
    frame = frame.assign(sample=_samples_from_zero(frame), trace_chars=frame.trace.str.len(), origin="imported")
    return frame.sort_values([*GROUP, "problem_id", "sample"], ignore_index=True), readings


def describe_reading(reading: Reading) -> str:
    """Which column became what, which have no part, and what was guessed, a line each. It quotes no cell."""
    first, *others = reading.files
    columns = ", ".join(f"{' or '.join(names)} as {field}" for field, names in reading.columns.items())
    more = f" and {len(others)} more like it" if others else ""
    lines = [f"{first.name}{more}: read as {reading.layout}.", f"Columns: {columns}."]
    if reading.unused:
        lines.append(f"Other columns: {', '.join(reading.unused)}.")
    return "\n  ".join([*lines, *reading.notes])


def _read_entry(spec: TraceSpec, files: list[Path], likes: Mapping[str, str]) -> tuple[list[Attempt], list[Reading]]:
    for name in (spec.condition, *spec.condition_names.values()):
        if name and name not in likes:
            raise StudyError(
                f"`traces` names the condition '{name}', which is not one of {', '.join(likes)}.\n"
                f"To add it, list `{{name: {name}, like: native}}` under `conditions`."
            )
    alike = defaultdict(list)
    for path in [files[0].parent] if spec.source else files:
        table = Table(path, misguided.read_runs(path), "the public runs") if spec.source else read_table(path, spec)
        spread_samples(table)
        alike[table.layout, frozenset(column_names(table.rows)), *table.columns.items()].append(table)
    found = [read_tables(tables, spec, likes) for tables in alike.values()]
    attempts = chosen_models([attempt for attempts, _ in found for attempt in attempts], spec)
    readings = [reading for _, reading in found]
    readings[-1].notes += settle(attempts, likes)
    return attempts, readings


def _recognize(spec: TraceSpec, params_dir: Path) -> TraceSpec:
    if spec.path and not spec.source and misguided.is_in(locate(spec.path, params_dir)):
        return spec.model_copy(update={"source": "misguided-attention"})
    return spec


def _files(spec: TraceSpec, params_dir: Path, offline: bool) -> list[Path]:
    if spec.source or not spec.path:
        return misguided.pinned_files(locate(spec.path, params_dir) if spec.path else None, offline)
    path = locate(spec.path, params_dir)
    if path.is_dir():
        # The harnesses write into a folder for each model or date.
        found = _tables(path.iterdir()) or _tables(path.rglob("*"))
    elif path.exists():
        found = [path]
    else:
        pattern = str(Path(spec.path).expanduser())
        found = [params_dir / name for name in glob.glob(pattern, root_dir=params_dir, recursive=True)]
    if not (files := sorted(file for file in found if file.is_file())):
        raise StudyError(f"Found no file of traces at {path}. Paths are relative to the params file.")
    return files


def _tables(files: Iterable[Path]) -> list[Path]:
    return [file for file in files if TABLE_NAME.fullmatch(file.name) and not SUMMARY_NAME.fullmatch(file.name)]


def _check_copies(attempts: list[Attempt]) -> None:
    """A log beside its packed copy, its shards or an earlier save of it would double the samples."""
    held: dict[tuple[int, Path], set[int]] = defaultdict(set)
    holders = defaultdict(set)
    for attempt in (attempt for attempt in attempts if attempt["check"]):
        said = hash(tuple(attempt[name] for name in (*GROUP, "problem_id", "sample", "trace", "reply", "correct")))
        held[attempt["file"]].add(said)
        holders[said].add(attempt["file"])
    for file, own in held.items():
        for other in sorted(min((holders[said] for said in own), key=len) - {file}):
            if own <= held[other] and (len(own) > 1 or other[1] == file[1]):  # two single attempts may well agree
                raise StudyError(
                    f"Every attempt of {file[1]} is in {other[1]} too, and would count twice.\n"
                    "Name only one of the two, or set `check: false` if two runs came out the same."
                )


def _check_problems(attempts: list[Attempt]) -> None:
    """Files that both count from 1 would pair unrelated problems. An added instruction leaves a problem the same."""
    first: dict[tuple[str, str], Attempt] = {}
    for attempt in attempts:
        if attempt["by_order"] and attempt["gold"]:
            other = first.setdefault((attempt["benchmark"], f"key {attempt['problem_id']}"), attempt)
            if attempt["gold"] != other["gold"]:
                raise StudyError(
                    f"{attempt['place']} has another key than {other['place']}, so `by_order` cannot hold."
                )
        if attempt["statement"]:
            other = first.setdefault((attempt["benchmark"], attempt["problem_id"]), attempt)
            if not same_problem(attempt["statement"], other["statement"]):
                raise StudyError(
                    f"{attempt['place']}: problem '{attempt['problem_id']}' has another statement at "
                    f"{other['place']}.\nGive each set its own `benchmark`, or each problem its own id."
                )


def _check_samples(attempts: list[Attempt]) -> None:
    first: dict[tuple[object, ...], Attempt] = {}
    for attempt in attempts:
        key = tuple(attempt[name] for name in (*GROUP, "problem_id", "sample"))
        if attempt["sample"] is not None and (other := first.setdefault(key, attempt)) is not attempt:
            raise StudyError(
                f"{attempt['place']}: sample {attempt['sample']} of problem '{attempt['problem_id']}' by "
                f"{attempt['model']} ({attempt['condition']}) is also at {other['place']}.\n"
                "Keep one of the two, or set `pool_runs: true` if they are repeats of one experiment."
            )


def _samples_from_zero(frame: pd.DataFrame) -> pd.Series:
    """Given numbers keep their order and their gaps; rows with none follow in the order of the files."""
    given = frame.groupby(GROUP)["sample"].rank(method="dense").astype("float64") - 1
    problem = [frame[name] for name in (*GROUP, "problem_id")]
    following = given.groupby(problem).transform("max").fillna(-1) + given.isna().groupby(problem).cumsum()
    return given.fillna(following).astype("int64")
