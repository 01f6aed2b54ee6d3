PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(if $(shell command -v uv),uv pip install --quiet --python $(BIN)/python,$(BIN)/python -m pip install --quiet --disable-pip-version-check) -c constraints.txt

# Each notebook is a process of its own, and would compile the library anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: study test test-vllm lab record export figures docs executed
.DEFAULT_GOAL := study

study: .venv/has-base
	$(BIN)/scratchwork run params/default.yaml

# Two workers keep both cores busy, and further threads would only wait for each other.
test: .venv/has-dev docs
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy & types=$$!; \
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadgroup --no-loadscope-reorder; \
	tests=$$?; wait $$types && exit $$tests

# Tests against vLLM's real front end, over a scripted engine. With RECORD=1, it also saves the replies that `make test` replays.
test-vllm: .venv/has-dev .venv-vllm/has-vllm
	VLLM_PYTHON="$(CURDIR)/.venv-vllm/bin/python" $(BIN)/pytest tests/collect/test_vllm.py tests/real_vllm

.venv-vllm/has-vllm: tests/real_vllm/requirements.txt
	$(PYTHON) -m venv --clear .venv-vllm
	.venv-vllm/bin/pip install --quiet --no-compile torch==2.13.0
	.venv-vllm/bin/pip install --quiet --no-compile --no-deps -r $<
	touch $@

lab: .venv/has-base
	PATH="$(CURDIR)/$(BIN):$$PATH" jupyter lab

# Makes the calls that a study's recording lacks, which takes hours and several GB of memory. It resumes where it
# stopped, also on another machine after `make export`. To start afresh, add LIVE=--live.
STUDY ?= default
RECORDING_default := smollm3
RECORDING_smollm2 := recording
RECORDING := data/$(or $(RECORDING_$(STUDY)),$(STUDY)).jsonl.gz
RECORD_RUN := runs/record-$(STUDY)
record: .venv/has-local
	$(BIN)/scratchwork run params/$(STUDY).yaml $(LIVE) --out $(RECORD_RUN)
	$(MAKE) export

# Saves what has been recorded so far. It is safe while `make record` runs.
export: .venv/has-base
	$(BIN)/scratchwork export $(RECORD_RUN) $(RECORDING) $(if $(LIVE),,--add)

figures: figures-default figures-smollm2 figures-public-traces

figures-%: .venv/has-base
	$(BIN)/scratchwork run params/$*.yaml
	rm -rf figures/$*
	mkdir -p figures/$*
	cp runs/$*/figures/*.png runs/$*/figures/*.pdf figures/$*/

# Builds the manual as a site, with no network and without running a notebook. A broken link fails it.
docs: .venv/has-docs
	rm -rf build/site build/doctrees
	$(BIN)/sphinx-build --quiet --fail-on-warning --conf-dir docs --doctree-dir build/doctrees . build/site
	@echo "Open build/site/index.html."

# Replays the default study and runs the tutorial, and saves the notebooks with their outputs in docs/executed/.
executed: .venv/has-docs
	$(BIN)/python docs/executed_copies.py

# --seed adds pip, for a later shell that has no uv.
$(BIN)/python:
	$(if $(shell command -v uv),uv venv --quiet --seed --python $(PYTHON),$(PYTHON) -m venv) .venv

.venv/has-base: EXTRAS :=
.venv/has-local: EXTRAS := [local]
.venv/has-docs: EXTRAS := [docs]
.venv/has-dev: EXTRAS := [local,dask,inspect,docs,dev]
.venv/has-base .venv/has-local .venv/has-docs .venv/has-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) $(INSTALL_FLAGS) -e '.$(EXTRAS)'
	touch .venv/has-base $@ $(if $(findstring docs,$(EXTRAS)),.venv/has-docs)
