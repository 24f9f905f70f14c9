# The stack: building it, and proving that it deploys. Nothing here needs Docker or an AWS account.
.PHONY: validate build e2e bench-stack

SAM := __SAM_CLI_APP_DIR=.tools/sam/settings .tools/sam/bin/sam
# A wheel for Lambda is picked by its tags, so that a Mac builds the same layers as Linux.
INSTALL_FOR_LAMBDA := $(UV) pip install --quiet --python .tools/builder --require-hashes --no-deps \
	--only-binary :all: --python-version 3.13 --python-platform x86_64-manylinux_2_34 --link-mode copy
# Lambda's layers are read-only, so without bytecode every cold start compiles them again.
COMPILE_FOR_LAMBDA := .tools/builder/bin/python -m compileall -q -j 0 --invalidation-mode unchecked-hash
# The builder signs nothing, and cryptography has no wheel for Intel Macs.
NOT_IN_THE_BUILDER := awscrt cffi cryptography pycparser pyjwt

# The last release, from which `make e2e` upgrades a stack.
RELEASED := 25bcfae

validate: .tools/sam/settings ## Lint the SAM template
	$(SAM) validate --lint --region us-east-1

build: .aws-sam/build/template.yaml ## Build the functions and layers, as `sam build` does

e2e: build $(DEV) .tools/ministack/.ready .tools/released/.$(RELEASED) ## Deploy the stack to a local stand-in for AWS, and use it
	$(BIN)/pytest -q -p no:randomly -m e2e tests/e2e

bench-stack: build $(DEV) .tools/ministack/.ready ## Measure the functions, and work out the bill
	$(BIN)/python benchmarks/webhook.py
	$(BIN)/python -m benchmarks.bill

lock:: $(UV)
	$(PIN) --python-version 3.13 requirements/sam.in -o requirements/sam.txt
	$(PIN) --python-version 3.13 requirements/ministack.in -o requirements/ministack.txt
	$(PIN) --python-version 3.13 -c requirements/dev.txt pyproject.toml -o requirements/builder.txt \
		$(addprefix --no-emit-package=,$(NOT_IN_THE_BUILDER))
	$(PIN) --python-version 3.13 -c requirements/dev.txt layers/deps/requirements.in -o layers/deps/requirements.txt
	$(PIN) --python-version 3.13 -c requirements/dev.txt layers/sandbox/requirements.in -o layers/sandbox/requirements.txt

DEPLOYED := $(shell find functions layers -type f ! -path '*/__pycache__/*')

.aws-sam/build/template.yaml: template.yaml make/aws.mk $(DEPLOYED) | .tools/sam/settings
	$(SAM) build

# A shallow clone lacks that commit, and the test of the upgrade is then skipped.
.tools/released/.$(RELEASED): | .tools/sam/settings
	rm -rf $(@D) && mkdir -p $(@D)
	if git cat-file -e $(RELEASED); then \
		git archive $(RELEASED) | tar -x -C $(@D) && cd $(@D) && \
		__SAM_CLI_APP_DIR=../sam/settings ../sam/bin/sam build && touch $(@F); fi

# Each of these runs on Lambda's Python. uv takes the 3.13 that is installed, pyenv's too, or fetches one.
.tools/sam/.ready .tools/ministack/.ready .tools/builder/.ready: .tools/%/.ready: requirements/%.txt | $(UV)
	PYENV_VERSION=3.13 $(UV) venv --quiet --clear --python 3.13 $(@D)
	$(UV) pip install --quiet --python $(@D) --require-hashes -r $<
	@touch $@

# The version is pinned, so sam need not go and look for a newer one.
.tools/sam/settings: .tools/sam/.ready
	mkdir -p $@
	echo '{"lastVersionCheck": 4102444800}' > $@/metadata.json

# A layer's packages are installed once, and copied into each build.
.tools/layers/%/.ready: layers/%/requirements.txt | .tools/builder/.ready
	rm -rf $(@D)
	$(INSTALL_FOR_LAMBDA) --target $(@D)/python -r $<
	rm -rf $(@D)/python/bin $(@D)/python/.lock
	$(COMPILE_FOR_LAMBDA) -d /opt/python $(@D)/python
	@touch $@
