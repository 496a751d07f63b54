# Each target sets up its own environment in .venv. Choose a Python with `make PYTHON=python3.13`.
PYTHON ?= python3
BIN := .venv/bin
# Byte-compiling every module would double the set-up, so each is compiled when first imported.
INSTALL := $(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint

demo: .venv/.runs
	$(BIN)/repass demo

# Tests that download a model or run many whole commands are left out unless MARKS is set to nothing.
MARKS ?= not download and not slow
test: .venv/.develops
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile -m "$(MARKS)"

lint: .venv/.develops
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.runs: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/.develops: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[all,dev]'
	touch $@ .venv/.runs
