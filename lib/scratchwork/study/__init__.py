"""What a notebook works with: its params, its run folder, and the frames that the notebooks before it left."""

from scratchwork.study.notebook import Study, open_study

__all__ = ["Study", "open_study"]
