"""Measures kept on disk by the hash of their input, so that a second run computes only what is new."""

import hashlib
import json
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from scratchwork.storage import write_whole

T = TypeVar("T")


def text_key(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:24]


def remember(folder: Path | None, name: str, jobs: Iterable[tuple[str, T]], compute: Callable[[T], Any]) -> list[Any]:
    """`compute(job)` for each (key, job), unless that key is stored. Results must be what JSON gives back unchanged."""
    path = folder / f"{name}.json" if folder else None
    stored = _read(path) if path else {}
    known, results = len(stored), []
    try:
        for key, job in jobs:
            if key not in stored:
                stored[key] = compute(job)
            results.append(stored[key])
    finally:  # an interrupted run keeps what it has done
        if path and len(stored) > known:
            write_whole(path, json.dumps([_code_version(), stored], separators=(",", ":")).encode())
    return results


def _read(path: Path) -> dict[str, Any]:
    try:
        version, stored = json.loads(path.read_bytes())
    except (OSError, ValueError, TypeError):
        return {}
    return stored if version == _code_version() else {}


@cache
def _code_version() -> str:
    """Any edit to the measures, or to the classifier's weights, retires what was stored."""
    files = sorted(path for path in Path(__file__).parent.iterdir() if path.suffix in (".py", ".npz"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
