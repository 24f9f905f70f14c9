# Chat models and the line reviewer, against real things that are too large for CI.
.PHONY: chat-check verdict-check bench-context bench-shortcuts

CHAT := .tools/chat
# Any llama.cpp will do: `make chat-check LLAMA_SERVER=$(which llama-server)` installs none.
LLAMA_SERVER ?= .tools/llama/bin/llama-server
CHAT_GGUF := .tools/smollm2-135m.gguf

chat-check: $(DEV) $(LLAMA_SERVER) $(CHAT_GGUF) ## Run the line reviewer against llama.cpp on loopback
	$(BIN)/python -m benchmarks.real_chat $(LLAMA_SERVER) $(CHAT_GGUF)

verdict-check: $(DEV) $(LLAMA_SERVER) $(CHAT_GGUF) ## Judge ten small commits of CLONE with llama.cpp on loopback
	$(BIN)/python -m benchmarks.real_verdicts $(LLAMA_SERVER) $(CHAT_GGUF) $(or $(CLONE),.)

bench-context: $(DEV) $(CHAT)/.ready ## Measure the reviewer's context on the clones in PRGATE_TEST_CLONES
	$(BIN)/python -m benchmarks.review_context --ty $(CHAT)/bin/ty

bench-shortcuts: $(DEV) ## Measure how far a case's shape gives its label away
	$(BIN)/python -m benchmarks.shortcuts benchmarks/reviewer-cases.jsonl \
		"$${PRGATE_TEST_CLONES:?names no folder of clones}"

lock:: $(UV)
	$(PIN) --python-version 3.11 -c requirements/dev.txt requirements/chat.in -o requirements/chat.txt

$(CHAT)/.ready: requirements/chat.txt | $(DEV)
	$(UV) venv --quiet --clear --python $(BIN)/python $(CHAT)
	$(UV) pip install --quiet --python $(CHAT) --require-hashes -r $<
	@touch $@

.tools/llama/bin/llama-server:
	@command -v micromamba >/dev/null || { echo "Install micromamba, or set LLAMA_SERVER." >&2; exit 2; }
	micromamba create --yes --quiet --prefix $(CURDIR)/.tools/llama \
		--override-channels --channel conda-forge 'llama.cpp=*=cpu*'

$(CHAT_GGUF): benchmarks/tiny_chat_model.py | $(CHAT)/.ready
	HF_HUB_DISABLE_TELEMETRY=1 $(CHAT)/bin/python $< $@
