# Needs only Python and make. Without uv on the PATH, a private copy goes into .tools. uv finds or fetches Python 3.14.
PYTHON ?= python3
UV := $(or $(shell command -v uv),.tools/bin/uv)
RUN := $(UV) run --locked

.PHONY: demo test lint manual lowest

demo: $(UV)
	$(RUN) flawline demo

test: $(UV)
	$(RUN) pytest

lint: $(UV)
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) mypy
	$(RUN) lint-imports

# The site, in site/.
manual: $(UV)
	$(RUN) --group docs mkdocs build

# The oldest libraries that pyproject.toml allows must work too.
lowest: $(UV)
	$(UV) venv --quiet --clear .tools/lowest
	$(UV) pip install --quiet --python .tools/lowest --resolution lowest-direct --editable .
	$(UV) pip install --quiet --python .tools/lowest pytest pytest-xdist hypothesis
	.tools/lowest/bin/pytest -q tests/sources/test_files.py tests/sources/test_devices.py tests/core

.tools/bin/uv:
	$(PYTHON) -m venv .tools && .tools/bin/python -m pip install --quiet uv \
		|| $(PYTHON) -m pip install --quiet --upgrade --target .tools uv
