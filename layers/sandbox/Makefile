# `sam build` runs this from the repository's root.
include Makefile

build-SandboxLayer: .tools/layers/sandbox/.ready
	cp -R .tools/layers/sandbox/python "$(ARTIFACTS_DIR)/"
	PYTHONPATH=layers/core .tools/builder/bin/python -B layers/sandbox/build.py \
		.tools/sandbox "$(ARTIFACTS_DIR)/python/prgate_sandbox"
