PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo install test check bench

demo: .venv/demo
	$(BIN)/python manage.py demo

install: .venv/dev

# One process more than two cores, since the tests of servers spend much of their time waiting.
test: .venv/dev
	$(BIN)/python -m pytest -n 3 --dist loadfile

check: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run

bench: .venv/dev
	$(BIN)/python -m benchmarks

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/demo: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --constraint constraints.txt --editable ".[demo]"
	touch $@

.venv/dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --constraint constraints.txt --editable ".[demo,dev]"
	touch .venv/demo $@
