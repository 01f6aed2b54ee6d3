"""`api: local`: fetch a model, convert it where needed, and serve it with llama.cpp."""
# ruff: noqa: F401

from scratchwork.collect.local.files import check_local, model_file
from scratchwork.collect.local.serving import serve
