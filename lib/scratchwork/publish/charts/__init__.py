"""Figures for a study of any size. A notebook says which numbers are shown, and these lay them out.

Each takes the style and a tidy frame, and returns the pages of one figure, for `study.save_figure`. That is one page
as a rule, more if one would be too tall to print, and none if there is nothing to show.
"""
# ruff: noqa: F401

from scratchwork.publish.charts.branches import trace_and_tree, trees
from scratchwork.publish.charts.matrices import matrix
from scratchwork.publish.charts.planes import curves, scatter
from scratchwork.publish.charts.rows import distributions, intervals, shares
from scratchwork.publish.charts.scales import Axis
from scratchwork.publish.style import EPISODE_COLOURS
from scratchwork.publish.trace_views import trace_html
