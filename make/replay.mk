.PHONY: bench-replay bench-risk

bench-replay: $(DEV) ## Check replay's bound on simulated histories, and time 5,000 stored pull requests
	$(BIN)/python -m benchmarks.replay

bench-risk: $(DEV) ## Measure approvals on proof and low risk in real clones, under PRGATE_TEST_CLONES
	$(BIN)/python -m benchmarks.risk
