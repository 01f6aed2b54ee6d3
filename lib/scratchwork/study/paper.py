"""Gather a finished run into numbers.tex, paper.tex and report.html."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd
import yaml

from scratchwork.collect.budget import spent
from scratchwork.collect.journal import journal_path, read_entries
from scratchwork.publish import latex
from scratchwork.publish.latex import Table
from scratchwork.publish.report import render_report
from scratchwork.records import ATTEMPT_KEY
from scratchwork.stages import StageRecord, finished_record, wanted_stages
from scratchwork.storage import write_whole
from scratchwork.study.manifest import read_manifest
from scratchwork.study.notebook import Study

LABELLING = ["units", "labels", "labeller"]


def stage_records(study: Study) -> list[StageRecord]:
    """Raises StudyError, naming the notebook to run first, if one has not finished with these params."""
    return [finished_record(study.out, stage, study.params) for stage in wanted_stages(study.params)]


def calls_by_stage(study: Study) -> pd.DataFrame:
    """The calls that the results rest on, with their tokens and cost, for each stage and model."""
    stages = read_manifest(study.out).get("stages", {})
    rows = [
        {"stage": stage, "model": model, **about}
        for stage in wanted_stages(study.params)
        for model, about in stages.get(stage, {}).get("served", {}).items()
    ]
    return pd.DataFrame(rows)


def total_spent(study: Study) -> float:
    """Also counts failed tries, and calls that params no longer ask for. A recording's calls cost nothing here."""
    path = journal_path(study.out)
    return spent(read_entries(path), study.params.models) if path.exists() else 0


def write_latex(study: Study, ours: Sequence[Table], published: Sequence[Table]) -> int:
    """Returns the number of headline numbers."""
    records = stage_records(study)
    for table in (*ours, *published):
        write_whole(study.out / "tables" / f"{table.name}.tex", latex.tabular(table).encode())
    study.record.latex = [table.name for table in (*ours, *published)]
    numbers = {name: parts for record in records for name, parts in record.numbers.items()}
    figures = {name: caption for record in records for name, caption in record.figures.items()}
    sections = {"This run": (figures, ours), "Published figures, for comparison": (study.record.figures, published)}
    findings = [text for record in records for text in (*record.findings, *record.warnings)]
    write_whole(study.out / "numbers.tex", latex.numbers_file(numbers).encode())
    write_whole(study.out / "paper.tex", latex.document(findings, numbers, sections).encode())
    return len(numbers)


def write_report(study: Study, ours: Sequence[Table], accounts: Sequence[Table], published: Sequence[Table]) -> None:
    records = stage_records(study)
    page = render_report(
        study.out,
        _labelled_attempts(study, records),
        study.style,
        title=study.out.name,
        records=records,
        warnings=[text for record in records for text in record.warnings],
        tables=ours,
        accounts=accounts,
        provenance=list(_provenance(study, read_manifest(study.out))),
        params=yaml.safe_dump(
            study.params.model_dump(mode="json", exclude_defaults=True), sort_keys=False, allow_unicode=True
        ),
        published_figures=study.record.figures,
        published_tables=published,
    )
    write_whole(study.out / "report.html", page.encode())


def _labelled_attempts(study: Study, records: Sequence[StageRecord]) -> pd.DataFrame | None:
    frames = {name for record in records for name in record.frames}
    if "attempts" not in frames:
        return None
    if "episodes" not in frames:
        return study.attempts().assign(**dict.fromkeys(LABELLING))
    labelled = study.load_frame("episodes", "characterization")[ATTEMPT_KEY + LABELLING]
    return study.attempts().merge(labelled, "left", ATTEMPT_KEY)


def _provenance(study: Study, manifest: dict[str, Any]) -> Iterator[tuple[str, str]]:
    yield "Run", f"begun {manifest['created']}, last changed {manifest['updated']}"
    yield "Commit of scratchwork", manifest["commit"] or "unknown (installed from a wheel)"
    yield "Versions", ", ".join(f"{name} {version}" for name, version in manifest["versions"].items())
    stages = [manifest["stages"].get(stage, {}) for stage in wanted_stages(study.params)]
    for name, about in {name: about for stage in stages for name, about in stage.get("inputs", {}).items()}.items():
        yield f"Input: {name}", f"{about['origin']}; SHA-256 {about['sha256']}"
    for model in study.params.models:
        calls = [stage["served"][model.name] for stage in stages if model.name in stage.get("served", {})]
        facts = [f"{model.model} through {model.api}, {'closed' if model.closed else 'open'} weights"]
        for kind, verb in (("served_models", "served as"), ("providers", "by")):
            if names := sorted({name for about in calls for name in about[kind]}):
                facts.append(f"{verb} {', '.join(names)}")
        if calls:
            facts.append(f"called {min(c['first_call'] for c in calls)} to {max(c['last_call'] for c in calls)}")
        yield f"Model: {model.name}", "; ".join(facts)
        if model.permission:
            yield f"Permission: {model.name}", model.permission
        if model.tool_description:
            yield f"Tool description: {model.name}", model.tool_description
