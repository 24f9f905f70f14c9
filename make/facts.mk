.PHONY: bench-facts

bench-facts: $(DEV) ## Time the facts on diffs of 100,000 lines
	$(BIN)/python -m benchmarks.facts
