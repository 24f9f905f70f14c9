# The worker and the sweeper under strain, against the fake GitHub and model.
.PHONY: histories soak bench-worker bench-load

MINUTES ?= 30

histories: $(DEV) ## Run the service's state machine for MINUTES (30)
	$(BIN)/python -m benchmarks.histories $(MINUTES)

soak: $(DEV) ## Send 2,000 deliveries while a fifth of all calls fail
	$(BIN)/python -m benchmarks.soak

bench-worker: $(DEV) ## Measure the warm worker's delay, requests and growth
	$(BIN)/python -m benchmarks.worker

bench-load: $(DEV) ## Count what one pull request asks of GitHub, the provider and the table
	$(BIN)/python -m benchmarks.load
