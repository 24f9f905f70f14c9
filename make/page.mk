.PHONY: screenshot

screenshot: $(DEV) ## Take docs/page.png again, after a change to the page
	$(BIN)/python -m benchmarks.screenshot
