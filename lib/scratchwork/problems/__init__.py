"""Where problems come from: the generator, users' files and hub sets."""
# ruff: noqa: F401

from scratchwork.problems.benchmarks import load_benchmark
from scratchwork.problems.files import read_problems
from scratchwork.problems.generator import generate_problems
