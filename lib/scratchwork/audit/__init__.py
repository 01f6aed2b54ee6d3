"""The contamination audit: what benchmarks share with corpora, and whether it shows in the results."""
# ruff: noqa: F401

from importlib import import_module
from typing import Any

from scratchwork.audit.shards import corpus_files
from scratchwork.audit.tokens import SHORTEST_RUN, tokenize

# A scan's worker processes import this package, so the parts that need pandas are imported on first use.
_HOMES = {
    "audit_corpora": "scan",
    **dict.fromkeys(["contaminated", "evidence_html", "flagged", "write_clean_subset"], "verdicts"),
    **dict.fromkeys(["Gap", "attempts_on", "gap_between"], "gaps"),
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
