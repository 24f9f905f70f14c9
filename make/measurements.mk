# Speed and cost, each beside its baseline in the same run. Run it on an idle machine.
.PHONY: bench bench-command-line bench-limits bench-referee bench-tokens

CLONES = $${PRGATE_TEST_CLONES:?names no folder of clones}
# The sets of commits: files, or names in PRGATE_TEST_DATA/commits.
FIXES ?= $(if $(PRGATE_TEST_DATA),fixes,benchmarks/held-out-fixes.jsonl)
TOKEN_REPOSITORIES ?= pallets/click spf13/cobra sissbruecker/linkding

bench: ## Measure the delay, the CPU and the bill; with PRGATE_TEST_CLONES, on real commits too
	$(MAKE) bench-worker bench-stack bench-command-line bench-facts bench-limits
	$(if $(PRGATE_TEST_CLONES),$(MAKE) bench-tokens bench-referee,@echo "Without PRGATE_TEST_CLONES, tokens and the referee were not measured.")

bench-command-line: $(DEV) .tools/pr-agent/.ready ## Measure the command line's CPU beside PR-Agent's
	$(BIN)/python -m benchmarks.command_line .tools/pr-agent/bin/pr-agent

bench-limits: $(DEV) ## Judge changes at and past each limit on size
	$(BIN)/python -m benchmarks.limits

bench-tokens: $(DEV) ## Count the tokens and the cost of real commits, for each provider
	$(BIN)/python -m benchmarks.tokens $(addprefix "$(CLONES)"/,$(TOKEN_REPOSITORIES))

bench-referee: $(DEV) .tools/crosshair/.ready ## Measure the referee on real fixes, beside CrossHair
	test -d "$(CLONES)"
	$(BIN)/python -m benchmarks.referee $(FIXES) --python $(abspath .tools/crosshair/bin/python)
	$(BIN)/python -m benchmarks.referee $(FIXES) --python $(abspath .tools/crosshair/bin/python) --crosshair

# The baselines are no part of any build or test, so only their own versions are pinned.
.tools/pr-agent/.ready: | $(UV)
	PYENV_VERSION=3.13 $(UV) venv --quiet --clear --python 3.13 $(@D)
	$(UV) pip install --quiet --python $(@D) pr-agent==0.49.0
	@touch $@

# Witnesses are run again in the sandbox's own version of Python.
.tools/crosshair/.ready: | $(UV)
	$(UV) venv --quiet --clear --python 3.14 $(@D)
	$(UV) pip install --quiet --python $(@D) crosshair-tool==0.0.117 time-machine==3.6.0 'setuptools<81'
	@touch $@
