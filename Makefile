# Each target installs what it needs, into .venv/ and .agents/.

PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test check test-agents agents offline

run: .venv/.installed
	@$(BIN)/peon

test: .venv/.installed-dev
	$(BIN)/pytest -n auto $(ARGS)

check: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-agents: offline agents .venv/.installed-dev
	tests/agents/offline $(BIN)/pytest tests/agents -n 2 $(ARGS)

agents: .agents/.installed

# Says what is missing before the long download, rather than after it.
offline:
	@tests/agents/offline true

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo 'peon needs Python 3.11 or later. Name one: make PYTHON=python3.12' >&2; exit 1; }
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@ .venv/.installed

.agents/.installed: tests/agents/package.json
	@command -v npm >/dev/null && node -e 'process.exit(+(parseInt(process.versions.node) < 20))' || \
		{ echo 'The agents need Node.js 20 or later, with npm. Install both.' >&2; exit 1; }
	@mkdir -p .agents
	cp $< .agents/
	npm install --prefix .agents --no-package-lock --no-audit --no-fund
	@touch $@
