# Each target sets up its own environment in .venv. Choose a Python with `make PYTHON=python3.13`.
PYTHON ?= python3
BIN := .venv/bin
# Byte-compiling every module would double the set-up, so each is compiled when first imported.
INSTALL := $(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-lowest lint docs

demo: .venv/.runs
	$(BIN)/repass demo

# Tests that download a model or run many whole commands are left out unless MARKS is set to nothing.
MARKS ?= not download and not slow
test: .venv/.develops
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile -m "$(MARKS)"

# The quick tests on another Python, with the lowest wheel of each library that pyproject.toml allows.
OTHER_PYTHON ?= python3.13
LOWEST := .venv/lowest
test-lowest: | $(BIN)/python
	$(INSTALL) uv
	$(BIN)/uv venv --quiet --clear --python $(OTHER_PYTHON) $(LOWEST)
	$(BIN)/uv pip compile --quiet --python $(LOWEST) --resolution lowest-direct --only-binary :all: --no-binary jieba \
		--extra all --output-file $(LOWEST)/versions.txt pyproject.toml >/dev/null
	$(BIN)/uv pip install --quiet --python $(LOWEST) --constraint $(LOWEST)/versions.txt --editable '.[all,dev]'
	OMP_NUM_THREADS=1 $(LOWEST)/bin/pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile -m "$(MARKS)"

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
