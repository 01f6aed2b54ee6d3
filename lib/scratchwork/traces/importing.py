"""Import every entry of `traces`, and join the attempts into one frame."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

import pandas as pd

from scratchwork.frames import SHARED_TEXT
from scratchwork.params import TraceSpec
from scratchwork.records import CONDITIONS, OFFERED, StudyError
from scratchwork.traces import checks, misguided
from scratchwork.traces.attempts import Attempt
from scratchwork.traces.files import entry_files, with_source
from scratchwork.traces.gaps import add_gaps
from scratchwork.traces.layouts import read_table
from scratchwork.traces.matching import share_openings
from scratchwork.traces.readings import Reading
from scratchwork.traces.reconciling import reconcile
from scratchwork.traces.rows import read_tables
from scratchwork.traces.samples import join_steps, spread_samples
from scratchwork.traces.statuses import complete_attempts
from scratchwork.traces.tables import Table, column_names, listing
from scratchwork.traces.tool_calls import USUAL_SCRATCHPADS

GROUP = ["benchmark", "model", "condition"]
DTYPES = {
    "benchmark": "str",
    "model": "str",
    "condition": "str",
    "problem_id": "str",
    "category": "str",
    "statement": "str",
    "gold": "str",
    "status": "str",
    "answer": "str",
    "trace": SHARED_TEXT,
    "trace_kind": "str",
    "reply": SHARED_TEXT,
    "detail": "str",
    "conversation": SHARED_TEXT,
    "sample": "Int64",
    "output_tokens": "Int64",
    "reasoning_tokens": "Int64",
    "private": "bool",
    "correct": "boolean",
    "cost_usd": "Float64",
}
# The columns that only an imported attempt has.
BOOKKEEPING = {
    "like": "str",  # the built-in condition that its own is a variant of
    "file": "str",
    "place": "str",  # its file and row
    "reason": "str",  # why its file grades it so
    "further": "object",  # its row's other cells
    "unfinished": "bool",  # it never stops thinking
    "id_in_file": "str",  # its problem's id, before equal statements were given one
    "marked_right": "boolean",  # its file's grade, even where that is overruled
    "gaps": "object",  # what its row holds and it does not report
    "verified": "bool",  # its log shows the calls in which the scratchpad was forced
    "permission": "str",  # the note that its log gives for forcing a closed model
    # What its entry asks for
    "regrade": "bool",
    "answer_named": "bool",
    "by_order": "bool",
    "check": "bool",
}


def read_traces(
    specs: Sequence[TraceSpec],
    params_dir: Path,
    offline: bool = False,
    variants: Mapping[str, str] | None = None,
    scratchpads: Collection[str] = (),
) -> tuple[pd.DataFrame, list[Reading]]:
    """Import the attempts in the files that the entries name.

    Parameters
    ----------
    specs : sequence of TraceSpec
        The entries of `traces`.
    params_dir : Path
        The folder that their paths are relative to.
    offline : bool
        If true, a public set is not downloaded.
    variants : mapping, optional
        For each of the study's own conditions, the built-in one that it is like.
    scratchpads : collection of str, optional
        The names of the study's own scratchpad tools.

    Returns
    -------
    attempts : DataFrame
        One row for each attempt, with the columns of `DTYPES` and `BOOKKEEPING`, `trace_chars`
        and `origin`.
    readings : list of Reading
        How the files were read, for `describe_reading`.

    Examples
    --------
    >>> import json, tempfile
    >>> row = {"question": "What is 2 + 3?", "response": "<think>Add them.</think>It is 5."}
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = Path(folder, "mine.jsonl").write_text(json.dumps(row))
    ...     attempts, readings = read_traces([TraceSpec(path="mine.jsonl")], Path(folder))
    >>> attempts.loc[0, ["model", "condition", "trace", "reply"]].tolist()
    ['mine', 'native', 'Add them.', 'It is 5.']
    """
    base_conditions: dict[str, str] = {name: name for name in CONDITIONS}
    base_conditions.update(OFFERED)
    base_conditions.update(variants or {})

    attempts: list[Attempt] = []
    readings: list[Reading] = []
    for entry_number, given_spec in enumerate(specs):
        spec = with_source(given_spec, params_dir)
        files = entry_files(spec, params_dir, offline)
        entry_attempts, entry_readings = _reconciled_entry(
            spec, files, base_conditions, scratchpads
        )
        for attempt in entry_attempts:
            attempt["entry"] = entry_number
        attempts += entry_attempts
        readings += entry_readings

    checks.check_copies(attempts)
    checks.check_problems(attempts)
    checks.check_samples(attempts)
    share_openings(attempts)
    return _as_frame(attempts), readings


def _reconciled_entry(
    spec: TraceSpec,
    files: list[Path],
    base_conditions: Mapping[str, str],
    own_scratchpads: Collection[str],
) -> tuple[list[Attempt], list[Reading]]:
    """Read one entry, and check that its attempts account for what its files hold."""

    def read_with(changed_spec: TraceSpec) -> list[Attempt]:
        return _read_entry(changed_spec, files, base_conditions, own_scratchpads)[0]

    attempts, readings = _read_entry(spec, files, base_conditions, own_scratchpads)
    readings[-1].mismatches = reconcile(attempts, spec, read_with)
    return attempts, readings


def _read_entry(
    spec: TraceSpec,
    files: list[Path],
    base_conditions: Mapping[str, str],
    own_scratchpads: Collection[str],
) -> tuple[list[Attempt], list[Reading]]:
    """Return the attempts of one entry, and a reading for each layout among its files."""
    checks.check_conditions(spec, base_conditions)
    attempts: list[Attempt] = []
    readings = []
    scratchpads = [spec.tool] if spec.tool else [*USUAL_SCRATCHPADS, *own_scratchpads]
    for tables in _tables_by_layout(spec, files, scratchpads):
        layout_attempts, reading = read_tables(tables, spec, base_conditions)
        attempts += layout_attempts
        readings.append(reading)

    checks.check_tool(attempts, spec)
    models = _chosen_models(attempts, spec)
    dropped = [attempt for attempt in attempts if attempt["model"] not in models]
    attempts = [attempt for attempt in attempts if attempt["model"] in models]
    if spec.model:
        for attempt in attempts:
            attempt["model"] = spec.model

    complete_attempts(attempts, spec, base_conditions, readings[-1])
    add_gaps(attempts, dropped, spec)
    for attempt in attempts:
        del attempt["cells"]  # so that one entry's rows are freed before the next is read
    return attempts, readings


def _tables_by_layout(
    spec: TraceSpec, files: list[Path], scratchpads: Collection[str]
) -> list[list[Table]]:
    """Open the files, and group those that have the same layout and columns."""
    if spec.source:
        folder = files[0].parent
        table = Table(folder, misguided.read_runs(folder), layout="the public runs")
        spread_samples(table)
        return [[table]]

    groups = defaultdict(list)
    for path in files:
        table = read_table(path, spec, scratchpads)
        spread_samples(table)
        if "trace" in spec.columns:
            join_steps(table)
        names = frozenset(column_names(table.rows))
        groups[table.layout, names, tuple(table.columns.items())].append(table)
    return list(groups.values())


def _chosen_models(attempts: list[Attempt], spec: TraceSpec) -> set[str]:
    """Return the models that `keep_models` and `drop_models` leave."""
    present = sorted({attempt["model"] for attempt in attempts})
    kept = _matching_models(spec.keep_models, present, spec) or set(present)
    chosen = kept - _matching_models(spec.drop_models, present, spec)
    if not chosen:
        raise StudyError(
            f"`keep_models` and `drop_models` leave no model of {spec.path or spec.source}."
        )
    return chosen


def _matching_models(patterns: list[str], present: list[str], spec: TraceSpec) -> set[str]:
    """Return the models that match any of the patterns. Each pattern must match one."""
    models = set()
    for pattern in patterns:
        matching = [name for name in present if name == pattern or fnmatchcase(name, pattern)]
        if not matching:
            raise StudyError(
                f"{spec.path or spec.source} has no model '{pattern}'. It has {listing(present)}."
            )
        models.update(matching)
    return models


def _as_frame(attempts: list[Attempt]) -> pd.DataFrame:
    """Return the attempts as a sorted frame, with their samples numbered."""
    columns = {}
    for name, dtype in (DTYPES | BOOKKEEPING).items():
        columns[name] = pd.Series([attempt[name] for attempt in attempts], dtype=dtype)
    frame = pd.DataFrame(columns)
    frame = frame.assign(
        sample=_samples_from_zero(frame),
        trace_chars=frame["trace"].str.len(),
        origin="imported",
    )
    return frame.sort_values([*GROUP, "problem_id", "sample"], ignore_index=True)


def _samples_from_zero(frame: pd.DataFrame) -> pd.Series:
    """Number the samples from zero.

    Given numbers keep their order and their gaps. Rows with none follow in the order of the files.
    """
    given = frame.groupby(GROUP)["sample"].rank(method="dense").astype("float64") - 1
    problem = [frame[name] for name in (*GROUP, "problem_id")]
    last_given = given.groupby(problem).transform("max").fillna(-1)
    unnumbered_so_far = given.isna().groupby(problem).cumsum()
    return given.fillna(last_given + unnumbered_so_far).astype("int64")
