# Each target installs what it needs, into .venv/ and .agents/.

PYTHON ?= python3
BIN := .venv/bin

.PHONY: store-format run test check docs snapshots screenshots test-agents test-install test-terminals agents offline soak endurance fuzz bench

# A mistake in config.toml gives no count, and is left for peon to explain.
COUNT_AGENTS := from peon_tui.config import Paths, load_config; \
	from peon_tui.providers.presets import installed_agents; \
	print(len(installed_agents(load_config(Paths.of_user()))))

run: .venv/.installed
	@if [ "$$($(BIN)/python -c '$(COUNT_AGENTS)' 2>/dev/null)" = 0 ]; then \
		echo 'No agent is installed, so this opens the scripted demo. `$(BIN)/peon doctor` says more.'; \
		exec $(BIN)/peon demo; \
	fi; \
	exec $(BIN)/peon

test: .venv/.installed-dev
	$(BIN)/pytest -n auto $(ARGS)

.PHONY: test-matrix
test-matrix:
	tests/matrix $(ENDS)

check: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.installed-dev
	$(BIN)/python -m peon_tui.ui.actions.key_docs > docs/keys.md
	$(BIN)/python -m tests.providers.agent_docs

store-format: .venv/.installed-dev
	$(BIN)/python -m tests.store.format_record

snapshots: .venv/.installed-dev $(if $(PICTURES),.venv/.installed-screenshots)
	REWRITE_SNAPSHOTS=1 $(BIN)/pytest tests/ui/snapshots $(ARGS)

screenshots: .venv/.installed-screenshots
	$(BIN)/python -m tests.screenshots screenshots

test-agents: offline agents gh
	tests/agents/offline $(BIN)/pytest tests/agents -n 2 --timeout 300 $(ARGS)

# Not part of CI: a release that peon has never seen may fail here on any day.
.PHONY: test-agents-latest
test-agents-latest: offline .venv/.installed-dev
	@mkdir -p .agents-latest
	sed -E 's/: "[0-9][^"]*"/: "*"/' tests/agents/package.json > .agents-latest/package.json
	npm update --prefix .agents-latest --no-package-lock --no-audit --no-fund
	@npm list --prefix .agents-latest --depth 0
	AGENTS_FOLDER=.agents-latest tests/agents/offline $(BIN)/python -m pytest tests/agents/contract \
		-p tests.agents.unused_frames -n 2 --timeout 300 $(ARGS)

# The presets that CI leaves out. Their install scripts are not run, and they need none.
.PHONY: test-more-agents
test-more-agents: offline agents .more-agents/.installed
	tests/agents/offline $(BIN)/pytest tests/agents/more/sample.py --timeout 300 $(ARGS)

.more-agents/.installed: tests/agents/more/package.json tests/agents/more/requirements.txt | .venv/.installed-dev
	@command -v micromamba >/dev/null || { echo 'These agents need micromamba. Install it.' >&2; exit 1; }
	@mkdir -p .more-agents
	cp tests/agents/more/package.json .more-agents/
	npm install --prefix .more-agents --ignore-scripts --no-package-lock --no-audit --no-fund
	micromamba create --quiet --yes --prefix $(CURDIR)/.more-agents/conda -c conda-forge nodejs=24 python=3.13
	$(BIN)/uv pip install --quiet --python .more-agents/conda/bin/python -r tests/agents/more/requirements.txt
	@touch $@

test-install: offline agents
	$(BIN)/pytest tests/install -n 2 --timeout 900 $(ARGS)

test-terminals: .venv/.installed-dev
	$(BIN)/pytest tests/terminals --timeout 300 $(ARGS)

soak: .venv/.installed-dev
	$(BIN)/python -m tests.soak.kills $(ARGS)
	$(BIN)/python -m tests.soak.changes $(ARGS)

# Ten minutes for each wire translator, and for the transcript's layout.
fuzz: .venv/.installed-dev
	$(BIN)/python -m tests.providers.claude.test_fuzz 600
	FUZZ_SECONDS=120 $(BIN)/pytest --timeout 300 -k mutat tests/providers/codex/test_conversation.py
	FUZZ_SECONDS=120 $(BIN)/pytest --timeout 300 -k mutat tests/providers/acp/test_recordings.py
	$(BIN)/python -m tests.ui.transcript.fuzz 600

endurance: .venv/.installed-dev
	$(BIN)/python -m tests.soak.endurance $(ARGS)

bench: .venv/.installed-dev
	@$(BIN)/python -m tests.bench $(ARGS)

agents: .agents/.installed .venv/.installed-dev

.PHONY: gh
gh: .agents/gh/bin/gh

.agents/gh/bin/gh:
	@command -v micromamba >/dev/null || \
		{ echo 'gh comes from conda-forge, which needs micromamba. Install it on PATH.' >&2; exit 1; }
	micromamba create --quiet --yes --prefix "$(CURDIR)/.agents/gh" --override-channels --channel conda-forge gh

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

.venv/.installed-screenshots: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[screenshots]'
	@touch $@ .venv/.installed

.agents/.installed: tests/agents/package.json
	@command -v npm >/dev/null && node -e 'process.exit(+(parseInt(process.versions.node) < 20))' || \
		{ echo 'The agents need Node.js 20 or later, with npm. Install both.' >&2; exit 1; }
	@mkdir -p .agents
	cp $< .agents/
	npm install --prefix .agents --no-package-lock --no-audit --no-fund
	@touch $@
