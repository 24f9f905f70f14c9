# The benchmarks of `prgate bench` that need no model. PRGATE_TEST_CLONES holds clones as OWNER/NAME.
.PHONY: bench-cases bench-mutations

bench-cases: $(DEV) ## Score the referee and chance on the reviewer's dev split
	rm -f .tools/bench-referee-dev.jsonl
	$(BIN)/prgate bench run benchmarks/reviewer-cases.jsonl --score referee \
		--clones "$${PRGATE_TEST_CLONES:?names no folder of clones}" --out .tools/bench-referee-dev.jsonl

bench-mutations: $(DEV) ## Score the referee on mutations and rewrites of toolz
	$(BIN)/prgate bench referee "$${PRGATE_TEST_CLONES:?names no folder of clones}/pytoolz/toolz"
