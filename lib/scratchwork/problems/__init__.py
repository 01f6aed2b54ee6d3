"""Where problems come from: the generator, users' files and hub sets."""

from scratchwork.problems.generator import generate_problems

__all__ = ["generate_problems"]
