# Needs only Python 3.11+ and make. Each target sets up what it uses in .venv.
PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint requirements.lock $(PIP_OPTIONS)
PYTEST := $(BIN)/python -m pytest

.PHONY: run dev serve test lint docs test-ollama test-browser test-slow test-local test-desk test-fleet benchmark lock

run: .venv/.core  ## Build the demo brands and print their scorecards
	$(BIN)/supportgate run

dev: .venv/.core  ## Dagster's UI
	$(BIN)/supportgate dev

serve: .venv/.core  ## The console and the API
	$(BIN)/supportgate serve

test: .venv/.dev
	$(PYTEST) -n 2 --dist loadfile

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

docs: .venv/.core  ## Write docs/reference.md from the code
	$(BIN)/python -m scripts.reference

test-ollama: .venv/.dev  ## Needs OLLAMA_HOST: see scripts/local-ollama
	$(PYTEST) -m ollama

test-browser: .venv/.dev  ## Needs chromium on PATH
	$(PYTEST) -m browser

test-slow: .venv/.dev
	$(PYTEST) -m slow -n 2

test-local: .venv/.local  ## Installs PyTorch, for `local:` encoders
	$(PYTEST) -m local

test-desk: export LOCAL_MAIL_DIR ?= $(or $(TMPDIR),/tmp)/supportgate-test-mail
test-desk: export LOCAL_MAIL_PORT ?= 17700
test-desk: .venv/.dev  ## Starts and stops Dovecot and Postfix: see scripts/local-mail
	trap 'scripts/local-mail down' EXIT; servers=$$(scripts/local-mail up) && eval "$$servers" && $(PYTEST) -m desk

test-fleet: export LOCAL_FLEET_DIR ?= $(or $(TMPDIR),/tmp)/supportgate-test-fleet-$(shell id -u)
test-fleet: export LOCAL_FLEET_PORT ?= 17500
test-fleet: .venv/.dev  ## Starts and stops PostgreSQL, Redis and SeaweedFS
	trap 'scripts/local-fleet down' EXIT; servers=$$(scripts/local-fleet up) && eval "$$servers" && $(PYTEST) -m fleet

benchmark: .venv/.local  ## make benchmark DATA=DIR; see docs/benchmarks.md
	$(PIP) --group benchmark
	for name in runs reviewing ingest exports logs embedding mail triage label_growth growth; do \
		$(BIN)/python -m benchmarks.$$name --data $(DATA) || exit; \
	done

lock: .venv/.dev
	$(BIN)/uv pip compile pyproject.toml --all-extras --group dev --group benchmark --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock

.venv/.core: pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(PIP) --editable .
	touch $@

.venv/.dev: .venv/.core
	$(PIP) --upgrade 'pip>=25.1'
	$(PIP) --editable '.[openai,anthropic,fleet]' --group dev
	touch $@

.venv/.local: .venv/.dev
	$(PIP) --no-compile --editable '.[local]'
	touch $@
