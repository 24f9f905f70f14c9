# Every target sets up what it needs. Only python3 (3.11 or later), git and make are assumed.
.DEFAULT_GOAL := help
.DELETE_ON_ERROR:

export AWS_EC2_METADATA_DISABLED := true
export SAM_CLI_TELEMETRY := 0
# Containers often set this. Each process that a test starts would then compile all its imports again.
unexport PYTHONDONTWRITEBYTECODE

PYTHON ?= python3
UV := .tools/uv/bin/uv
BIN := .venv/bin
DEV := .venv/.ready
PIN := $(UV) pip compile --quiet --universal --generate-hashes --no-header --no-annotate

.PHONY: help demo test test-fast lint format live lock

help: ## List the targets
	@grep -hE '^[a-z0-9-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | expand -t 20

demo: $(DEV) ## Judge the sample changes, with no key and no account
	@$(BIN)/prgate demo

test: $(DEV) ## Run the tests
	$(BIN)/pytest -q -n auto

test-fast: $(DEV) ## Run the tests that take no more than a moment each
	$(BIN)/pytest -q -n auto -m 'not slow and not e2e'

lint: $(DEV) ## Check style, types and the layering
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	for handler in functions/*/app.py; do $(BIN)/mypy $$handler || exit; done
	$(BIN)/lint-imports

format: $(DEV) ## Format the code
	$(BIN)/ruff check --fix-only --quiet .
	$(BIN)/ruff format --quiet .

live: $(DEV) ## Check that your provider works and its model is fit, for a few cents
	$(BIN)/python -m benchmarks.live

lock:: $(UV) ## Pin the requirements files after a change to pyproject.toml
	$(PIN) --python-version 3.11 pyproject.toml --extra eval --group dev -o requirements/dev.txt

$(UV): requirements/uv.txt
	$(PYTHON) -m venv .tools/uv
	.tools/uv/bin/pip install --quiet --disable-pip-version-check --require-hashes -r $<
	@touch $@

$(DEV): requirements/dev.txt pyproject.toml | $(UV)
	@test -d .venv || $(UV) venv --quiet --python .tools/uv/bin/python .venv
	$(UV) pip install --quiet --python .venv --require-hashes -r $<
	$(UV) pip install --quiet --python .venv --no-deps --no-build-isolation --editable .
	@touch $@

include $(wildcard make/*.mk)
