UV := $(or $(shell command -v uv),.tools/bin/uv)
BIN := .venv/bin
# `make test SELECT=` adds the slow acceptance tests.
SELECT ?= not slow

.PHONY: demo test lint install

demo: $(UV)
	$(UV) sync --quiet --frozen --inexact --no-dev
	$(BIN)/python -m examples.demo

test: install
	$(BIN)/pytest -q -m "$(SELECT)" --numprocesses auto --maxprocesses 4 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(UV)
	$(UV) sync --quiet --frozen --inexact --all-extras

.tools/bin/uv:
	python3 -m venv .tools
	.tools/bin/pip install --quiet uv
