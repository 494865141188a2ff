PYTHON ?= $(shell command -v python3.11 || command -v python3)
INSTALLED := .venv/.installed
ACTIVATE := . .venv/bin/activate &&

.PHONY: install repro test test-slow test-all lint

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	@test -x .venv/bin/python || $(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit(\
		"stylecap needs Python 3.11. Name one: make PYTHON=/path/to/python3.11 $(MAKECMDGOALS)")'
	test -x .venv/bin/pip || $(PYTHON) -m venv .venv
	.venv/bin/pip install --constraint constraints.txt --editable '.[dev]'
	@touch $@

repro: $(INSTALLED)
	$(ACTIVATE) dvc repro
	@$(ACTIVATE) python -m stylecap.cli.summary

lint: $(INSTALLED)
	$(ACTIVATE) ruff check . && ruff format --check . && mypy && lint-imports

test: lint
	$(ACTIVATE) pytest

test-slow: $(INSTALLED)
	$(ACTIVATE) pytest -m slow

test-all: test test-slow
