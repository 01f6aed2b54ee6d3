"""Collect, check and characterize the reasoning traces of language models."""

from importlib import import_module
from typing import Any

# Each is imported on first use, so that the command answers at once.
_HOMES = {
    "open_study": "study",
    "estimate": "estimates",
    "compare": "estimates",
    "load_run": "explore",
    "with_interval": "publish.answers",
    "spelt": "publish.numbers",
}


def __getattr__(name: str) -> Any:
    if name == "charts":
        return import_module("scratchwork.publish.charts")
    if name not in _HOMES:
        raise AttributeError(f"module 'scratchwork' has no attribute '{name}'")
    return getattr(import_module(f"scratchwork.{_HOMES[name]}"), name)
