"""Measures of one trace (length, density, episodes, tree) and of a pair of traces (overlap)."""
# ruff: noqa: F401

from scratchwork.measures.coverage import describe_coverage, measurable
from scratchwork.measures.episode_agreement import agreement
from scratchwork.measures.episode_judge import DEFINITIONS
from scratchwork.measures.episodes import OFFLINE_LABELLER, label_episodes
from scratchwork.measures.labelling import label_traces, trace_trees
from scratchwork.measures.length import billed_tokens, density, measure_lengths, window_density
from scratchwork.measures.mix import LABELS, episode_chars, episode_units, position_profile, transition_counts
from scratchwork.measures.overlap import rouge
from scratchwork.measures.pairs import METRICS, other_problem, pair_table, same_problem, score_pairs
from scratchwork.measures.tree_solution import solution_working
from scratchwork.measures.tree_steps import ESTIMATE_SHOWN_BY_DEFAULT, known_steps
from scratchwork.measures.trees import build_tree, split_thoughts, tree_shape
from scratchwork.measures.unit_sample import export_units, read_unit_labels
from scratchwork.measures.units import looks_english, split_units
