"""manifest.json: what was run, with what, on what, when, and who answered."""

import json
import platform
import subprocess
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import astuple
from datetime import UTC, datetime
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from scratchwork.collect.asked import PRIVATE, add_marks, list_name, read_marks
from scratchwork.collect.conversation import Attempt
from scratchwork.collect.prompts import SCRATCHPAD
from scratchwork.params import ModelSpec, Params
from scratchwork.paths import shipped
from scratchwork.records import Benchmark, digest
from scratchwork.run_folder.stages import StageRecord, narrowed
from scratchwork.storage import read_manifest, write_whole
from scratchwork.study.calls_used import totals_of

PACKAGES = (
    "scratchwork",
    "openai",
    "papermill",
    "pandas",
    "numpy",
    "scipy",
    "matplotlib",
    "seaborn",
    "networkx",
    "rouge-score",
    "rapidfuzz",
    "mpmath",
    "numba",
    "xllamacpp",
)
DESCRIBE_COMMIT = ("describe", "--always", "--dirty", "--abbrev=40", "--exclude=*")


def update_manifest(
    out: Path,
    params: Params,
    record: StageRecord,
    *,
    opened: dict[str, Any] | None = None,
    about: dict[str, Any] | None = None,
) -> None:
    """Write the manifest anew. Without `about`, what it said of the record's stage stays."""
    earlier = read_manifest(out)
    now = datetime.now(UTC).isoformat(timespec="seconds")
    stages = dict(earlier.get("stages", {}))
    if about or record.stage not in stages:
        stages[record.stage] = {"date": now} | (about or {})
    stages[record.stage].pop("shaped_by", None)
    if record.shaped_by is not None:
        stages[record.stage]["shaped_by"] = record.shaped_by

    wordings = {}
    asked = []
    for stage, entry in stages.items():
        wordings.update(entry.get("wordings", {}))
        asked.append(asked_list_name(stage, params, entry.get("shaped_by")))
    permissions = {model.name: model.permission for model in params.models if model.permission}
    for entry in stages.values():
        for about_input in entry.get("inputs", {}).values():
            permissions = about_input.get("permissions", {}) | permissions  # an imported log's
    tool_descriptions = {
        model.name: model.tool_description or SCRATCHPAD.description for model in params.models
    }
    manifest = {
        "format": "scratchwork-manifest",
        "version": 1,
        "created": earlier.get("created", now),
        "updated": now,
        "commit": installed_commit(),
        "versions": {"python": platform.python_version(), **_versions()},
        "params": params.model_dump(mode="json"),
        "permissions": permissions,
        "tool_descriptions": tool_descriptions,
        "wordings": wordings,
        "opened": opened or earlier.get("opened"),
        "asked": asked,
        "stages": stages,
    }
    ever_private = private_in(earlier) | private_in(manifest)
    add_marks(out / PRIVATE, ever_private - read_marks(out / PRIVATE))
    write_whole(out / "manifest.json", json.dumps(manifest, indent=1).encode())


def asked_list_name(stage: str, params: Params, shaped_by: Collection[str] | None) -> str:
    """Return the name of a stage's list of calls. It changes just when its fingerprint does."""
    return list_name(stage, narrowed(params, shaped_by))


def private_in(manifest: dict[str, Any]) -> set[str]:
    """Return a hash of the name of each private benchmark and file of traces."""
    params = manifest.get("params", {})
    entries = [*params.get("benchmarks", []), *params.get("traces", [])]
    for stage in manifest.get("stages", {}).values():
        for name, about in stage.get("inputs", {}).items():
            entries.append(about | {"name": name})
    private = [entry for entry in entries if entry.get("private")]
    return {digest(entry.get("name") or entry.get("path")) for entry in private}


def served(history: Sequence[tuple[ModelSpec, Attempt]]) -> dict[str, dict[str, Any]]:
    """Return for each model who answered, when, and how much.

    A call that several attempts share was paid for once, and counts once.
    """
    by_model: dict[str, list[Attempt]] = {}
    for model, attempt in history:
        if attempt.turns:
            by_model.setdefault(model.name, []).append(attempt)
    return {name: _summary(attempts) for name, attempts in by_model.items()}


def describe_benchmark(benchmark: Benchmark) -> dict[str, Any]:
    """Return what the manifest says of a benchmark."""
    hashes = []
    for problem in benchmark.problems:
        steps = [astuple(step) for step in problem.steps]
        content = [problem.id, problem.statement, problem.answer, problem.category]
        hashes.append(digest([*content, steps, problem.further]))
    return {
        "origin": benchmark.origin,
        "problems": len(benchmark.problems),
        "private": benchmark.private,
        "sha256": digest(hashes),
    }


def _summary(attempts: list[Attempt]) -> dict[str, Any]:
    return {
        **totals_of(attempts),
        "served_models": _names(attempt.served_model for attempt in attempts),
        "providers": _names(attempt.provider for attempt in attempts),
        "first_call": min(attempt.answered_at for attempt in attempts),
        "last_call": max(attempt.answered_at for attempt in attempts),
    }


def _names(texts: Iterable[str]) -> list[str]:
    """Return the distinct names. An attempt of several calls may have several, as "a + b"."""
    names: set[str] = set()
    for text in texts:
        names.update(text.split(" + "))
    return sorted(names - {""})


@cache
def _versions() -> dict[str, str]:
    versions = {}
    for package in PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions


@cache
def installed_commit() -> str | None:
    """Return scratchwork's commit: a checkout's, or that of pip's git URL. A wheel has none."""
    if (shipped() / ".git").exists():
        command = ["git", "-C", str(shipped()), *DESCRIBE_COMMIT]
        try:
            process = subprocess.run(command, capture_output=True, text=True, check=True)
        except (OSError, subprocess.CalledProcessError):
            return None
        return process.stdout.strip()
    direct_url = metadata.distribution("scratchwork").read_text("direct_url.json")
    source = json.loads(direct_url or "{}")
    return source.get("vcs_info", {}).get("commit_id")
