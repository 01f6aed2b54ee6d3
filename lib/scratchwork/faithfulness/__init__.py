"""Interventions on a trace: where to cut it, which slip to plant, and what answer the slip implies."""
# ruff: noqa: F401

from scratchwork.faithfulness.calculations import numbers_in
from scratchwork.faithfulness.probes import Probe, Trace, first_units
from scratchwork.faithfulness.slips import Slip, plant_slip
