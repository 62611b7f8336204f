# Every target sets up what it needs, given Python 3.11 to 3.14 and git.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready
EXTRAS := site,mcp,server,postgres,poster,articles,dev

.DEFAULT_GOAL := help
.PHONY: help demo test test-services lint format validate bundles decay site serve references post bench lock

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  make %-14s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

# An existing .venv keeps its Python: under cron, python3 may be another one.
$(READY): pyproject.toml requirements.lock
	@echo "Setting up .venv (once) ..."
	@test -x $(BIN)/pip -a -x $(BIN)/python || $(PYTHON) -m venv .venv
	@$(BIN)/python -m pip install --quiet --constraint requirements.lock --editable .
	@$(BIN)/python -m compileall -q scripts
	@touch $@

$(READY)-dev: $(READY)
	$(BIN)/python -m pip install --quiet --constraint requirements.lock --editable '.[$(EXTRAS)]'
	@touch $@

$(READY)-judge: $(READY)-dev
	$(BIN)/python -m pip install --quiet --constraint requirements.lock --editable '.[judge]'
	@touch $@

$(READY)-poster: $(READY)
	$(BIN)/python -m pip install --quiet --constraint requirements.lock --editable '.[poster]'
	@touch $@

demo: $(READY) ## Show the product on a throwaway store
	@$(BIN)/knowledge demo

test: $(READY)-dev ## Run the tests that need only git
	$(BIN)/python -m pytest -q -n auto

test-services: $(READY)-judge ## Run the tests that need Gitea, PostgreSQL, Chromium, real agents or the judge
	$(BIN)/python -m pytest -q tests/services

lint: $(READY)-dev ## Check style, types, the direction of imports, and this repository's own facts
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/knowledge validate
	$(BIN)/knowledge sweep --check

format: $(READY)-dev ## Mend what ruff can
	$(BIN)/ruff check --fix-only --quiet .
	$(BIN)/ruff format .

validate: $(READY) ## Check this repository's store
	$(BIN)/knowledge validate

bundles: $(READY) ## Render every bundle into build/bundles/
	$(BIN)/knowledge bundle --all

decay: $(READY) ## Commit a snapshot of the lake; KNOWLEDGE_STORE names another store
	$(BIN)/knowledge lake decay

site: $(READY)-dev ## Build the manual and this repository's facts into build/site/
	$(BIN)/knowledge site

serve: $(READY)-dev ## Preview that site on this machine
	$(BIN)/knowledge site --serve

references: $(READY) ## Write site/cli.md and site/schemas.md from the commands and the schemas
	$(BIN)/python scripts/references.py

post: $(READY)-poster ## Run the posting agent once on KNOWLEDGE_STORE: make post [ARGS="--channel x"]
	@$(BIN)/python -m poster $(ARGS)

bench: $(READY)-judge ## Measure speed, memory and quality: make bench [AREAS="features agents"] [SIZES="300 10000"] [EVAL=DIR] [LARGE=1]
	@$(BIN)/python -m tests.bench $(AREAS) $(if $(EVAL),--eval '$(EVAL)') $(if $(LARGE),--large) $(if $(SIZES),--sizes $(SIZES))

lock: $(READY)-dev ## Bring requirements.lock in line with pyproject.toml, keeping the pins that still fit
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-header --no-annotate pyproject.toml -o requirements.lock
