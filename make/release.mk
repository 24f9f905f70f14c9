# The Action, the workflows and releases.
.PHONY: test-action lint-workflows release-dry

ACTIONLINT := .tools/actionlint/bin/actionlint
ZIZMOR := .tools/zizmor/bin/zizmor
STARTERS := layers/core/prgate/action/templates
# The Action talks neither to AWS nor as an App, and has no command line.
NOT_IN_THE_ACTION := awscrt boto3 botocore jmespath s3transfer urllib3 python-dateutil six pyjwt cryptography cffi \
	pycparser typer shellingham

test-action: $(DEV) ## Run the Action's steps, its install by hashes too, against the fake GitHub
	PRGATE_TEST_INSTALL=1 $(BIN)/pytest -q tests/action/test_steps.py

# actionlint reads an action.yml only through a workflow that uses it.
lint-workflows: $(DEV) $(ACTIONLINT) $(ZIZMOR) ## Run actionlint and zizmor (needs micromamba, Go or actionlint)
	PATH="$(abspath $(dir $(ACTIONLINT))):$$PATH" actionlint .github/workflows/*.yml $(STARTERS)/*.yml tests/action/uses-action.yml
	$(ZIZMOR) --offline --quiet --persona pedantic --strict-collection action.yml .github/workflows/*.yml $(STARTERS)/*.yml

release-dry: $(DEV) ## Build a release's files in dist/, check them, and publish nothing
	rm -rf dist
	$(BIN)/python .github/release.py dist
	cd dist && shasum -a 256 --check SHA256SUMS

lock:: $(UV)
	$(PIN) --python-version 3.11 -c requirements/dev.txt pyproject.toml -o requirements/action.txt \
		$(addprefix --no-emit-package=,$(NOT_IN_THE_ACTION))
	echo zizmor | $(PIN) --python-version 3.11 - -o requirements/zizmor.txt

$(ZIZMOR): requirements/zizmor.txt | $(UV)
	$(UV) venv --quiet --clear --python .tools/uv/bin/python .tools/zizmor
	$(UV) pip install --quiet --python .tools/zizmor --require-hashes -r $<
	@touch $@

$(ACTIONLINT):
	if command -v micromamba >/dev/null; then \
		micromamba create --quiet --yes --prefix $(abspath .tools/actionlint) -c conda-forge actionlint=1.7.12 shellcheck=0.11.0; \
	elif command -v go >/dev/null; then \
		GOBIN=$(abspath $(@D)) go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12; \
	else \
		mkdir -p $(@D) && ln -s "$$(command -v actionlint)" $@; \
	fi
