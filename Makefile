PYTHON ?= python3
BIN = .venv/bin
TEST_EXTRAS = dask,demo,explore,gpu,model2vec,pandas,parquet,plots,spacy,teacher

.PHONY: demo test lint

demo: .venv/demo.installed
	$(BIN)/synwalk demo

test: .venv/dev.installed
	$(BIN)/pytest -q --numprocesses 2 --dist loadfile

lint: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/demo.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-compile --editable ".[demo]"
	touch $@

.venv/dev.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-compile --editable ".[$(TEST_EXTRAS)]" --group dev
	touch $@
