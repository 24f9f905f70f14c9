# The guest of the JavaScript referee is TypeScript. These targets need npm.
.PHONY: lint-guest format-guest bench-referee-javascript

GUEST := layers/core/prgate/referee/javascript/guest
NODE_TOOLS := .tools/node/node_modules/.bin

lint-guest: .tools/node/.ready ## Check the types and the style of the JavaScript referee's guest (needs npm)
	$(NODE_TOOLS)/tsc --project $(GUEST)
	cd $(GUEST) && $(CURDIR)/$(NODE_TOOLS)/biome ci --error-on-warnings

format-guest: .tools/node/.ready
	cd $(GUEST) && $(CURDIR)/$(NODE_TOOLS)/biome check --write

bench-referee-javascript: $(DEV) .tools/node/.ready ## Measure the referee on JavaScript commits, and check its witnesses in Node
	$(BIN)/python -m benchmarks.referee_javascript --node .tools/node --warm \
		benchmarks/js-held-out-*.jsonl benchmarks/js-more-*.jsonl js-fixes js-refactors

# These versions pin everything: each depends only on its own binary, at the same exact version.
.tools/node/.ready: make/javascript.mk
	npm install --silent --prefix $(@D) --ignore-scripts --no-package-lock --no-save \
		typescript@5.9.3 @biomejs/biome@2.3.8 esbuild@0.27.2
	@touch $@
