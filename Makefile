PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(if $(shell command -v uv),uv pip install --quiet --python $(BIN)/python,$(BIN)/python -m pip install --quiet --disable-pip-version-check) -c constraints.txt

.PHONY: study test lab record figures
.DEFAULT_GOAL := study

study: .venv/has-base
	$(BIN)/scratchwork run params/default.yaml

test: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -n 2 --dist loadgroup

lab: .venv/has-base
	PATH="$(CURDIR)/$(BIN):$$PATH" jupyter lab

# Takes hours and several GB of memory. It resumes where it stopped; remove runs/record to start afresh.
record: .venv/has-local
	$(BIN)/scratchwork run params/default.yaml --live --out runs/record
	$(BIN)/scratchwork export runs/record data/recording.jsonl.gz

figures: figures-default figures-public-traces

figures-%: .venv/has-base
	$(BIN)/scratchwork run params/$*.yaml
	rm -rf figures/$*
	mkdir -p figures/$*
	cp runs/$*/figures/*.png runs/$*/figures/*.pdf figures/$*/

$(BIN)/python:
	$(if $(shell command -v uv),uv venv --quiet --python $(PYTHON),$(PYTHON) -m venv) .venv

.venv/has-base: EXTRAS :=
.venv/has-local: EXTRAS := [local]
.venv/has-dev: EXTRAS := [local,dask,dev]
.venv/has-base .venv/has-local .venv/has-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e '.$(EXTRAS)'
	touch .venv/has-base $@
