# Each target sets up its own environment in .venv. Choose a Python with `make PYTHON=python3.13`.
PYTHON ?= python3
BIN := .venv/bin
# Byte-compiling every module would double the set-up, so each is compiled when first imported.
INSTALL := $(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-lowest test-lowest-all lint docs

demo: .venv/.runs
	$(BIN)/repass demo

# Tests that download a model or run many whole commands are left out unless MARKS is set to nothing.
MARKS ?= not download and not slow
PYTEST := pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile
test: .venv/.develops
	OMP_NUM_THREADS=1 $(BIN)/$(PYTEST) -m "$(MARKS)"

# Tests on another Python, with the lowest wheel of each library that pyproject.toml allows.
# test-lowest is for CI: it does without PyTorch's several GB, and runs the tests that tests/lowest.txt
# lists, chosen to use every other library. test-lowest-all installs everything, and runs the quick tests.
OTHER_PYTHON ?= 3.13
LOWEST := .venv/lowest
UV := $(BIN)/uv --quiet
test-lowest: EXTRAS := chinese,dask,kenlm,serve
test-lowest: TOOLS := test
test-lowest: LEFT_OUT := torch
test-lowest: TESTS := @tests/lowest.txt
test-lowest-all: EXTRAS := all
test-lowest-all: TOOLS := dev
test-lowest-all: TESTS = -m "$(MARKS)"
test-lowest test-lowest-all: | $(BIN)/python
	$(INSTALL) uv
	PYENV_VERSION=$(OTHER_PYTHON) $(UV) venv --clear --python $(OTHER_PYTHON) $(LOWEST)
	echo $(LEFT_OUT) > $(LOWEST)/left-out.txt
	$(UV) pip compile --python $(LOWEST) --excludes $(LOWEST)/left-out.txt --extra $(EXTRAS) \
		--resolution lowest-direct --only-binary :all: --no-binary jieba --output-file $(LOWEST)/versions.txt pyproject.toml
	$(UV) pip install --python $(LOWEST) --excludes $(LOWEST)/left-out.txt \
		--constraint $(LOWEST)/versions.txt --editable '.[$(EXTRAS),$(TOOLS)]'
	NUMBA_CACHE_DIR=$(abspath $(LOWEST))/kernels OMP_NUM_THREADS=1 $(LOWEST)/bin/$(PYTEST) $(TESTS)

lint: .venv/.develops
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The manual as a site, in build/site. `python -m scripts.reference` writes two of its pages.
docs: .venv/.develops
	$(BIN)/mkdocs build --strict

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.runs: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/.develops: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[all,dev]'
	touch $@ .venv/.runs
