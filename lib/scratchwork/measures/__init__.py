"""Measures of one trace (length, density, episodes, tree) and of a pair of traces (overlap)."""

from scratchwork.measures.coverage import describe_coverage, measurable
from scratchwork.measures.episode_agreement import agreement
from scratchwork.measures.episode_judge import DEFINITIONS
from scratchwork.measures.episodes import OFFLINE_LABELLER, label_episodes
from scratchwork.measures.labelling import assign_steps, has_known_steps, label_traces
from scratchwork.measures.language import looks_english
from scratchwork.measures.length import count_tokens, density, measure_lengths, window_density
from scratchwork.measures.mix import LABELS, episode_marks, episode_units
from scratchwork.measures.overlap import rouge
from scratchwork.measures.pair_scores import METRICS, rouge1_of_openings, score_pairs
from scratchwork.measures.pairs import other_problem, same_problem
from scratchwork.measures.trees import build_tree, saved_tree, thoughts_from, tree_shape
from scratchwork.measures.unit_sample import export_units, read_unit_labels
from scratchwork.measures.units import split_at, split_units

__all__ = [
    "DEFINITIONS",
    "LABELS",
    "METRICS",
    "OFFLINE_LABELLER",
    "agreement",
    "assign_steps",
    "build_tree",
    "count_tokens",
    "density",
    "describe_coverage",
    "episode_marks",
    "episode_units",
    "export_units",
    "has_known_steps",
    "label_episodes",
    "label_traces",
    "looks_english",
    "measurable",
    "measure_lengths",
    "other_problem",
    "read_unit_labels",
    "rouge",
    "rouge1_of_openings",
    "same_problem",
    "saved_tree",
    "score_pairs",
    "split_at",
    "split_units",
    "thoughts_from",
    "tree_shape",
    "window_density",
]
