# Each target first installs the system packages that it lacks.

VENV := .build/venv
export PATH := $(CURDIR)/$(VENV)/bin:$(PATH)
export PYTHONDONTWRITEBYTECODE := 1

.PHONY: build demo test test-swift test-acceptance test-browser lint format bench

build:
	@scripts/setup.sh build
	swift build -c release --static-swift-stdlib --product beacond
	swift build -c release --static-swift-stdlib --product beacon

demo: build
	@scripts/demo.sh

test: test-swift test-acceptance test-browser

test-swift:
	@scripts/setup.sh build
	swift test

test-acceptance: test-swift $(VENV)
	pytest -q -p no:cacheprovider Tests/Acceptance

test-browser: test-swift $(VENV)
	scripts/test-browser.sh .build/debug/beacond

lint: $(VENV)
	swift format lint --strict --parallel --recursive Package.swift Sources Tests Benchmarks
	shellcheck scripts/*.sh .ci/run
	ruff check --no-cache .
	ruff format --no-cache --check .
	mypy --strict --cache-dir .build/mypy $(wildcard Benchmarks/*/*.py scripts/*.py)
	scripts/lint-map.sh

format: $(VENV)
	swift format --in-place --parallel --recursive Package.swift Sources Tests Benchmarks
	ruff format --no-cache .

bench: build
	@scripts/setup.sh bench
	python3 Benchmarks/Server/bench.py $(BENCH_FLAGS)

$(VENV): $(wildcard Tests/*/requirements.txt)
	@scripts/setup.sh build test
	python3 -m venv $@
	$@/bin/pip install --quiet --disable-pip-version-check $(addprefix -r ,$^)
	@touch $@
