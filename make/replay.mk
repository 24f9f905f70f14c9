.PHONY: bench-replay

bench-replay: $(DEV) ## Check replay's bound on simulated histories, and time 5,000 stored pull requests
	$(BIN)/python -m benchmarks.replay
