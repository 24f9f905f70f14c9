# The tests that need other projects' programs. `make test` skips them where those are missing.
.PHONY: test-tools

PRETTIER := .tools/prettier/node_modules/.bin
GO := .tools/go/bin

test-tools: $(DEV) .tools/prettier/.ready .tools/django/.ready $(GO)/gofmt ## Test with Prettier, gofmt and Django (needs npm, and Go or micromamba)
	PATH="$(abspath $(PRETTIER)):$(abspath $(GO)):$$PATH" PYTHONPATH=$(abspath .tools/django) \
		$(BIN)/pytest -q -rs tests/proofs/test_formatters.py \
		tests/verify/test_runners.py::test_django_keeps_the_projects_own_runner

lock:: $(UV)
	echo 'django<6' | $(PIN) --python-version 3.11 - -o requirements/django.txt

# Prettier has no dependencies, so its version pins everything.
.tools/prettier/.ready: make/tools.mk
	npm install --silent --prefix $(@D) --ignore-scripts --no-package-lock --no-save prettier@3.10.3
	@touch $@

.tools/django/.ready: requirements/django.txt | $(DEV)
	rm -rf $(@D)
	$(UV) pip install --quiet --python .venv --target $(@D) --require-hashes -r $<
	@touch $@

$(GO)/gofmt:
	if command -v micromamba >/dev/null; then \
		micromamba create --quiet --yes --prefix $(abspath .tools/go) --override-channels -c conda-forge go-nocgo=1.26.3; \
	else \
		root=$$(go env GOROOT) && mkdir -p $(@D) && ln -s "$$root/bin/go" "$$root/bin/gofmt" $(@D); \
	fi
