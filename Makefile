PYTHON ?= python3
BIN := .venv/bin
# The pinned versions are for Python 3.11. Some have no wheels for newer ones, which get the newest releases.
PINS = $(if $(findstring 3.11.,$(shell $(BIN)/python --version)),--constraint constraints.txt)

.PHONY: demo test lint

demo: .venv/installed-detectors
	$(BIN)/python -m harness run --detector context_crf --dataset demo --overlays overlays

test: .venv/installed-dev
	$(BIN)/python -m pytest -n 2

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/bin/python:
	$(PYTHON) -m venv .venv

# The stem names an extra in pyproject.toml.
.venv/installed-%: pyproject.toml constraints.txt | .venv/bin/python
	$(BIN)/python -m pip install --quiet $(PINS) --editable ".[$*]"
	touch $@
