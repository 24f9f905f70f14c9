# `sam build` runs this from the repository's root.
include Makefile

build-DepsLayer: .tools/layers/deps/.ready
	cp -R .tools/layers/deps/python "$(ARTIFACTS_DIR)/"
