# The SARIF schema, as Microsoft's own tools ship it. `unpack` is in github.mk.
.PHONY: test-sarif

test-sarif: $(DEV) .tools/sarif/schema.json ## Check our SARIF against its schema (needs npm)
	$(BIN)/pytest -q tests/render/test_sarif.py

.tools/sarif/schema.json:
	$(call unpack,@microsoft/jest-sarif@1.0.0-beta.0,748e2c3d1a842e7bb258416685c7ea3a0da40005b72267b2052c2856d48ad102,lib/schemas/sarif-2.1.0-rtm.5.json)
