"""Collect, check and characterize the reasoning traces of language models."""
