"""The contamination audit: what benchmarks share with corpora, and whether it shows in the results.

A scan's worker processes import this package, so the parts that need pandas are imported from their own modules:
`scan`, `verdicts`, `gaps` and `evidence`.
"""
# ruff: noqa: F401

from scratchwork.audit.shards import corpus_files
from scratchwork.audit.tokens import SHORTEST_RUN, tokenize
