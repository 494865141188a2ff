PYTHON ?= $(shell command -v python3.11 || command -v python3)
INSTALLED := .venv/.installed
# All but the test tools, which an environment that has them does not need again.
RUNTIME := .venv/.runtime
RUNNABLE := $(or $(wildcard $(INSTALLED)),$(RUNTIME))
ACTIVATE := . .venv/bin/activate &&

# Two processes of one thread: most of the tests' time goes to work that threads cannot share.
PYTEST := OMP_NUM_THREADS=1 pytest -n 2 --dist loadgroup
WORKSPACE ?= .

.PHONY: install install-gpu repro test test-slow test-all lint bench

install: $(INSTALLED)

$(INSTALLED): EXTRAS := dev
$(RUNTIME): EXTRAS := browse,stanza

# An environment that `install-gpu` built is left alone: pip would put faiss-cpu back into it.
$(INSTALLED) $(RUNTIME): $(if $(wildcard .venv/.gpu),,pyproject.toml constraints.txt)
	@test -x .venv/bin/python || $(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit(\
		"stylecap needs Python 3.11 or later. Name one: make PYTHON=/path/to/python3.11 $(MAKECMDGOALS)")'
	test -x .venv/bin/pip || $(PYTHON) -m venv .venv
	.venv/bin/python -P pipeline/stylecap/ui/cli/install_cpu.py
	.venv/bin/pip install --constraint constraints.txt --editable '.[$(EXTRAS)]'
	@touch $@

install-gpu:
	test -x .venv/bin/pip || $(PYTHON) -m venv .venv
	.venv/bin/python -P pipeline/stylecap/ui/cli/install_gpu.py

repro: $(RUNNABLE)
	$(ACTIVATE) dvc repro
	@$(ACTIVATE) python -m stylecap.ui.cli.summary

lint: $(INSTALLED)
	$(ACTIVATE) ruff check . && ruff format --check . && mypy && lint-imports

test: lint
	$(ACTIVATE) $(PYTEST)

test-slow: $(INSTALLED)
	$(ACTIVATE) $(PYTEST) -m slow

test-all: test test-slow

bench: $(INSTALLED)
	$(ACTIVATE) python -m benchmarks.speed --workspace "$(WORKSPACE)"
