# `sam build` runs this from the repository's root.
include Makefile

build-CoreLayer: .tools/builder/.ready
	mkdir -p "$(ARTIFACTS_DIR)/python"
	tar -C layers/core --exclude __pycache__ -chf - prgate | tar -C "$(ARTIFACTS_DIR)/python" -xf -
	cd "$(ARTIFACTS_DIR)/python/prgate" && rm -r action bench cli deployment replay ui
	$(COMPILE_FOR_LAMBDA) -d /opt/python "$(ARTIFACTS_DIR)/python"
