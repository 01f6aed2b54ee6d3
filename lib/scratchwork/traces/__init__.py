"""Traces that were collected elsewhere, read into the same frame as the study's own attempts."""
# ruff: noqa: F401

from scratchwork.traces.importing import describe_reading, read_traces, trace_files
